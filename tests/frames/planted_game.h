/* A made-up game, written straight to a profile, with hitches and regressions planted in it. It has
 * a main thread, workers, a render thread one frame behind, a GPU, a mixer and a streamer. */
#ifndef TK_TESTS_PLANTED_GAME_H
#define TK_TESTS_PLANTED_GAME_H

#include <tracekit/analysis.h>

enum plant {
    PLANT_NOTHING,
    PLANT_LONGER_SCOPE,
    PLANT_MORE_CALLS,
    PLANT_NEW_SCOPE,
    PLANT_SELF_TIME,
    PLANT_OUTSIDE_SCOPES,
    PLANT_SPREAD,
    PLANT_SLOW_JOB,
    PLANT_MORE_JOBS,
    PLANT_ALL_JOBS_SLOWER,
    PLANT_NEW_JOB,
    PLANT_RENDER_THREAD,
    PLANT_GPU_PASS,
    PLANT_LOCK,
    PLANT_BLOCKING_CALL,
    PLANT_BLOCKING_JOB,
    PLANT_PREEMPTION,
    PLANT_PREEMPTED_JOB,
    PLANT_ALLOCATION_BURST,
    PLANT_COUNT
};

extern const char *const plant_names[PLANT_COUNT];

struct game_plan {
    uint64_t seed;
    unsigned frames, workers;
    uint64_t sample_interval_ns; /* 0 for no samples */
    bool switches, vsync, warm_up, idle_scopes, background;
    bool plain_waits; /* the names of waits do not say that they wait */
    double jitter;    /* the standard deviation of each piece of work, as a fraction */

    enum plant plant;
    unsigned hitch_frame;
    double hitch_ns;

    double slowness, scope_noise; /* of the whole run, and of each scope through it; fractions */
    const char *changed_scope;    /* takes `change` longer throughout; "" for all */
    double change;
};

/* A steady game, of a seeded shape. */
struct game_plan plan_game(uint64_t seed);
/* The same with one hitch, of a seeded place and size. */
struct game_plan plan_hitch(uint64_t seed, enum plant plant);
void write_game(const char *path, const struct game_plan *plan);

/* NULL if the worst hitch and its first cause are the plan's; else what is wrong. */
const char *judge_hitches(const struct game_plan *plan, const tracekit_hitches *found);

double random_normal(uint64_t *state);

#endif
