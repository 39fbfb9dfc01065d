#include "planted_game.h"

#include "format/gpu_records.h"
#include "format/memory_records.h"
#include "format/sample_records.h"
#include "format/wait_records.h"
#include "synth.h"

#include <math.h>
#include <stdio.h>

#define MS 1e6
enum {
    MAX_WORKERS = 4,
    MAX_NAMES = 128,
    REFRESH_NS = 16666667,
    CHUNK_NS = 70000000,
    LOCK = 0x1000
};

struct actor {
    uint32_t thread;
    uint64_t time, unsampled_ns;
    double scale; /* of the scope that it entered last */
};

struct game {
    const struct game_plan *plan;
    struct synth *synth;
    uint64_t random;
    enum plant plant; /* of the frame in hand */
    struct actor main, workers[MAX_WORKERS], renderer, mixer, streamer;
    struct actor driver; /* keeps the GPU's time */
    uint64_t gpu_serial;
    struct name {
        char text[32];
        uint32_t site;
        uint64_t function;
        double scale;
    } names[MAX_NAMES];
};

static double random_fraction(uint64_t *state) {
    uint64_t bits = (*state += 0x9e3779b97f4a7c15u);
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

double random_normal(uint64_t *state) {
    double radius = sqrt(-2 * log(1 - random_fraction(state)));
    return radius * cos(2 * M_PI * random_fraction(state));
}

/* Each name is a site and a function. */
static const struct name *name_of(struct game *game, const char *text) {
    struct name *name = game->names;
    while (name->site && strcmp(name->text, text) != 0)
        name++;
    if (name->site)
        return name;
    const char *changed = game->plan->changed_scope;
    snprintf(name->text, sizeof name->text, "%s", text);
    name->site = synth_site(game->synth, text, "");
    name->function = synth_function(game->synth, text);
    name->scale =
        exp(game->plan->slowness + game->plan->scope_noise * random_normal(&game->random));
    if (changed && (!*changed || strcmp(changed, text) == 0))
        name->scale *= 1 + game->plan->change;
    return name;
}

#define RECORD(game, actor, ...) \
    synth_record((game)->synth, (actor)->thread, (actor)->time, &(struct tk_record){__VA_ARGS__})

static void enter(struct game *game, struct actor *actor, const char *scope) {
    synth_begin(game->synth, actor->thread, actor->time += 50, name_of(game, scope)->site);
    actor->scale = name_of(game, scope)->scale;
}

static void leave(struct game *game, struct actor *actor) {
    synth_end(game->synth, actor->thread, actor->time += 50);
}

static void spend(struct game *game, struct actor *actor, double ns, const char *function) {
    uint64_t left = (uint64_t)ns, interval = game->plan->sample_interval_ns;
    while (interval && actor->unsampled_ns + left >= interval) {
        actor->time += interval - actor->unsampled_ns;
        left -= interval - actor->unsampled_ns;
        actor->unsampled_ns = 0;
        uint64_t stack[] = {name_of(game, function)->function,
                            name_of(game, "thread_main")->function};
        RECORD(game, actor, .kind = TK_RECORD_SAMPLE, TK_FIELDS(interval), .frames = stack,
               .frame_count = 2);
    }
    actor->unsampled_ns += left;
    actor->time += left;
}

static double jittered(struct game *game, double ms) {
    return ms * MS * exp(game->plan->jitter * random_normal(&game->random));
}

static void pause_until(struct game *game, struct actor *actor, uint64_t time,
                        enum tk_switch_type why) {
    if (time <= actor->time)
        return;
    if (game->plan->switches)
        RECORD(game, actor, .kind = TK_RECORD_SWITCH, TK_FIELDS(why));
    actor->time = time;
    if (game->plan->switches)
        RECORD(game, actor, .kind = TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_IN));
}

/* A thread takes 20 to 200 microseconds to wake. */
static void wake_at(struct game *game, struct actor *actor, uint64_t time) {
    if (time > actor->time)
        pause_until(game, actor, time + (uint64_t)(20000 + 180000 * random_fraction(&game->random)),
                    TK_SWITCH_BLOCKED);
}

static void wait_in(struct game *game, struct actor *actor, const char *clear, const char *plain,
                    uint64_t time) {
    enter(game, actor, game->plan->plain_waits ? plain : clear);
    wake_at(game, actor, time);
    leave(game, actor);
}

static void overrun(struct game *game, struct actor *actor, enum plant plant) {
    if (game->plant != plant)
        return;
    uint64_t until = actor->time + (uint64_t)game->plan->hitch_ns;
    if (plant == PLANT_BLOCKING_CALL || plant == PLANT_BLOCKING_JOB)
        pause_until(game, actor, until, TK_SWITCH_BLOCKED);
    else if (plant == PLANT_PREEMPTION || plant == PLANT_PREEMPTED_JOB)
        pause_until(game, actor, until, TK_SWITCH_PREEMPTED);
    else
        spend(game, actor, game->plan->hitch_ns, "culprit");
}

static void step(struct game *game, struct actor *actor, const char *scope, double ms,
                 enum plant plant) {
    enter(game, actor, scope);
    spend(game, actor, jittered(game, ms) * actor->scale, scope);
    if (plant)
        overrun(game, actor, plant);
    leave(game, actor);
}

static struct actor *free_worker(struct game *game) {
    struct actor *first = game->workers;
    for (unsigned i = 1; i < game->plan->workers; i++)
        first = game->workers[i].time < first->time ? &game->workers[i] : first;
    return first;
}

/* The worker has been idle since its last job. */
static void rouse(struct game *game, struct actor *worker, uint64_t time) {
    if (game->plan->idle_scopes)
        wait_in(game, worker, "idle", "next task", time);
    else
        wake_at(game, worker, time);
}

static void run_jobs(struct game *game) {
    const struct game_plan *plan = game->plan;
    unsigned jobs = 6 * plan->workers, odd_one = (unsigned)(random_fraction(&game->random) * jobs);
    if (game->plant == PLANT_MORE_JOBS)
        jobs += (unsigned)(plan->hitch_ns / (0.3 * MS)) * plan->workers;
    for (unsigned i = 0; i < plan->workers; i++)
        rouse(game, &game->workers[i], game->main.time);
    for (unsigned job = 0; job < jobs; job++) {
        enum plant plant = game->plant;
        bool odd = job == odd_one && (plant == PLANT_SLOW_JOB || plant == PLANT_BLOCKING_JOB ||
                                      plant == PLANT_PREEMPTED_JOB);
        if (job == odd_one && plant == PLANT_NEW_JOB)
            step(game, free_worker(game), "build navmesh", 0.1, plant);
        step(game, free_worker(game), "solve island",
             0.3 + (plant == PLANT_ALL_JOBS_SLOWER ? plan->hitch_ns / MS / 6 : 0), odd ? plant : 0);
    }
    uint64_t done = 0;
    for (unsigned i = 0; i < plan->workers; i++)
        done = TK_MAX(done, game->workers[i].time);
    wait_in(game, &game->main, "WaitForJobs", "gather", done);
}

static void take_lock(struct game *game, struct actor *actor) {
    RECORD(game, actor, .kind = TK_RECORD_LOCK_ACQUIRED,
           TK_FIELDS(LOCK, name_of(game, "asset table")->site));
}

static void release_lock(struct game *game, struct actor *actor) {
    RECORD(game, actor, .kind = TK_RECORD_LOCK_RELEASE, TK_FIELDS(LOCK));
}

static void look_up_assets(struct game *game) {
    struct actor *main = &game->main, *streamer = &game->streamer;
    enter(game, main, "look up assets");
    if (game->plant == PLANT_LOCK) {
        wake_at(game, streamer, main->time);
        pause_until(game, main, streamer->time + 1000, TK_SWITCH_BLOCKED);
        enter(game, streamer, "register assets");
        take_lock(game, streamer);
        overrun(game, streamer, PLANT_LOCK);
        release_lock(game, streamer);
        leave(game, streamer);
        RECORD(game, main, .kind = TK_RECORD_LOCK_WAIT,
               TK_FIELDS(LOCK, name_of(game, "asset table")->site));
        wake_at(game, main, streamer->time);
    }
    take_lock(game, main);
    spend(game, main, jittered(game, 0.1), "look up assets");
    release_lock(game, main);
    leave(game, main);
}

static void spawn(struct game *game) {
    unsigned count =
        game->plant == PLANT_ALLOCATION_BURST ? (unsigned)(game->plan->hitch_ns / 900) : 3;
    enter(game, &game->main, "spawn");
    for (uint64_t i = 1; i <= count; i++) {
        spend(game, &game->main, 900, count > 3 ? "culprit" : "spawn");
        RECORD(game, &game->main, .kind = TK_RECORD_ALLOC, TK_FIELDS(0, 256 * i, 200));
    }
    leave(game, &game->main);
}

static void update(struct game *game) {
    struct actor *main = &game->main;
    enter(game, main, "update");
    unsigned thinkers =
        8 + (game->plant == PLANT_MORE_CALLS ? (unsigned)(game->plan->hitch_ns / (0.15 * MS)) : 0);
    for (unsigned i = 0; i < thinkers; i++)
        step(game, main, "think", 0.15, 0);
    step(game, main, "scripts", 1.2, PLANT_LONGER_SCOPE);
    if (game->plant == PLANT_NEW_SCOPE)
        step(game, main, "collect garbage", 0.1, PLANT_NEW_SCOPE);
    spend(game, main, jittered(game, 0.3), "update");
    overrun(game, main, PLANT_SELF_TIME);
    enter(game, main, "systems");
    for (int i = 0; i < 30; i++) {
        char name[16];
        snprintf(name, sizeof name, "system %d", i);
        step(game, main, name,
             0.04 + (game->plant == PLANT_SPREAD ? game->plan->hitch_ns / MS / 30 : 0), 0);
    }
    leave(game, main);
    spawn(game);
    look_up_assets(game);
    step(game, main, "save", 0.1, PLANT_BLOCKING_CALL);
    leave(game, main);
}

static void run_on_gpu(struct game *game, const char *pass, double ms, enum plant plant) {
    const struct name *name = name_of(game, pass);
    uint64_t length = (uint64_t)(jittered(game, ms) * name->scale +
                                 (plant && game->plant == plant ? game->plan->hitch_ns : 0));
    uint64_t begin = SYNTH_START_MONOTONIC + game->driver.time;
    game->driver.time += length;
    RECORD(game, &game->driver, .kind = TK_RECORD_GPU_BREADCRUMB, .time = begin,
           TK_FIELDS(1, begin, length, name->site, game->gpu_serial));
    game->gpu_serial++;
}

/* The render thread draws a frame while the main thread works on the next. */
static void render(struct game *game) {
    struct actor *renderer = &game->renderer;
    rouse(game, renderer, game->main.time);
    step(game, renderer, "record commands", 2.5, PLANT_RENDER_THREAD);
    game->driver.time = TK_MAX(game->driver.time, renderer->time) + 1000;
    run_on_gpu(game, "shadows", 1.2, PLANT_GPU_PASS);
    run_on_gpu(game, "lighting", 1.6, 0);
    wait_in(game, renderer, "wait for GPU", "end pass", game->driver.time);
    step(game, renderer, "recycle buffers", 0.3, 0);
}

/* Neither holds up a frame. The streamer's bursts are as long as hitches, and often beside them. */
static void run_background(struct game *game, bool in_hitch) {
    if (!game->plan->background)
        return;
    if (game->streamer.time < game->main.time && game->plant != PLANT_LOCK &&
        random_fraction(&game->random) < (in_hitch ? 0.5 : 0.03)) {
        wake_at(game, &game->streamer,
                game->main.time + (uint64_t)(8 * MS * random_fraction(&game->random)));
        step(game, &game->streamer, "decompress", 5 + 60 * random_fraction(&game->random), 0);
    }
    while (game->mixer.time < game->main.time) {
        step(game, &game->mixer, "mix audio", 1.5, 0);
        wait_in(game, &game->mixer, "sleep", "write audio",
                game->mixer.time + (uint64_t)(3.5 * MS));
    }
}

static void run_frame(struct game *game, unsigned number) {
    const struct game_plan *plan = game->plan;
    struct actor *main = &game->main;
    game->plant = number == plan->hitch_frame ? plan->plant : PLANT_NOTHING;
    run_background(game, game->plant);
    render(game);
    step(game, main, "input", number == 1 && plan->warm_up ? 90 : 0.2, PLANT_PREEMPTION);
    update(game);
    spend(game, main, jittered(game, 0.1), "main loop");
    overrun(game, main, PLANT_OUTSIDE_SCOPES);
    enter(game, main, "physics");
    run_jobs(game);
    leave(game, main);
    step(game, main, "animation", 1.0, 0);
    wait_in(game, main, "sync with renderer", "hand over", game->renderer.time);
    if (plan->vsync)
        wait_in(game, main, "vsync", "flip", (main->time / REFRESH_NS + 1) * REFRESH_NS);
    RECORD(game, main, .kind = TK_RECORD_FRAME, TK_FIELDS(name_of(game, "frame")->site, number));
}

static void start_threads(struct game *game) {
    static const char *const workers[] = {"worker 1", "worker 2", "worker 3", "worker 4"};
    game->main = (struct actor){.thread = synth_thread(game->synth, "main"), .time = REFRESH_NS};
    for (unsigned i = 0; i < game->plan->workers; i++)
        game->workers[i].thread = synth_thread(game->synth, workers[i]);
    game->renderer.thread = synth_thread(game->synth, "renderer");
    game->mixer.thread = synth_thread(game->synth, "mixer");
    game->streamer.thread = synth_thread(game->synth, "streamer");
    game->driver.thread = synth_thread(game->synth, "driver");
    static const char names[] = "graphics\0Planted GPU";
    synth_define(game->synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                                  TK_FIELDS(1, 0, 0, 0),
                                                  .text = names,
                                                  .text_size = sizeof names});
    if (game->plan->switches)
        synth_define(game->synth,
                     tk_encode_property(&(struct tk_definition){0}, TK_PROPERTY_SWITCHES, "exact"));
}

void write_game(const char *path, const struct game_plan *plan) {
    struct game game = {.plan = plan, .synth = synth_open(path), .random = plan->seed};
    start_threads(&game);
    RECORD(&game, &game.main, .kind = TK_RECORD_FRAME, TK_FIELDS(name_of(&game, "frame")->site, 0));
    for (unsigned number = 1; number <= plan->frames; number++)
        run_frame(&game, number);
    /* An idle thread's events are written when it wakes, so no chunk can be cut before the end. */
    uint64_t end = TK_MAX(game.main.time, game.streamer.time) + REFRESH_NS;
    for (uint64_t time = CHUNK_NS; time < end; time += CHUNK_NS)
        synth_cut(game.synth, time);
    synth_close(game.synth, end);
}

struct game_plan plan_game(uint64_t seed) {
    static const uint64_t intervals[] = {0, 1000000, 4000000};
    uint64_t random = seed * 7919;
    struct game_plan plan = {.seed = seed, .frames = 48};
    plan.workers = 1 + (unsigned)(random_fraction(&random) * MAX_WORKERS);
    plan.sample_interval_ns = intervals[(size_t)(random_fraction(&random) * 3)];
    plan.jitter = 0.02 + 0.18 * random_fraction(&random);
    bool *const choices[] = {&plan.switches,    &plan.vsync,      &plan.warm_up,
                             &plan.idle_scopes, &plan.background, &plan.plain_waits};
    for (size_t i = 0; i < TK_LENGTH(choices); i++)
        *choices[i] = random_fraction(&random) < 0.5;
    return plan;
}

struct game_plan plan_hitch(uint64_t seed, enum plant plant) {
    struct game_plan plan = plan_game(seed);
    uint64_t random = seed * 104729;
    plan.plant = plant;
    plan.hitch_frame = 4 + (unsigned)(random_fraction(&random) * (plan.frames - 4));
    /* From just enough to miss a refresh, or to stand out, to several times that. */
    double least = plant == PLANT_RENDER_THREAD || plant == PLANT_GPU_PASS ? 13
                   : plan.vsync                                            ? 12
                                                                           : 8;
    plan.hitch_ns = least * MS * pow(8, random_fraction(&random));
    return plan;
}
