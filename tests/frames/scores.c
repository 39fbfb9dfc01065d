#include "scores.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RUNS = 20 };

static tracekit_error error;

static void *need(const void *result) {
    if (!result) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return (void *)result;
}

bool explains_hitch(uint64_t seed, enum plant plant) {
    struct game_plan plan = plan_hitch(seed, plant);
    write_game("planted.tracekit", &plan);
    tracekit_profile *profile = need(tracekit_profile_open("planted.tracekit", &error));
    const tracekit_hitches *found = need(tracekit_get_hitches(profile, NULL, NULL, &error));
    const char *fault = judge_hitches(&plan, found);
    if (fault)
        printf("seed %llu, %s of %.1f ms in frame %u: %s. %s\n", (unsigned long long)seed,
               plant_names[plant], plan.hitch_ns / 1e6, plan.hitch_frame, fault,
               found->count ? found->hitches[0].sentence : "");
    tracekit_release(found);
    tracekit_profile_close(profile);
    return !fault;
}

const tracekit_comparison *compare_games(const struct contest *contest) {
    tracekit_run runs[MAX_RUNS] = {0};
    unsigned count = 2 * contest->runs;
    uint64_t random = contest->seed;
    for (unsigned run = 0; run < count; run++) {
        struct game_plan plan = plan_game(contest->seed);
        plan.seed = contest->seed * MAX_RUNS + run;
        plan.switches = false;
        plan.frames = 150;
        plan.slowness = contest->run_noise * random_normal(&random) +
                        (contest->disturbed && run == contest->seed % count ? 0.4 : 0);
        plan.scope_noise = contest->scope_noise;
        plan.changed_scope = run < contest->runs ? NULL : contest->changed_scope;
        plan.change = contest->change;
        /* Nothing can tell a wait with a plain name from work, when the two trade time. */
        plan.plain_waits = false;
        char path[32];
        snprintf(path, sizeof path, "run%u.tracekit", run);
        write_game(path, &plan);
        runs[run].profile = need(tracekit_profile_open(path, &error));
    }
    const tracekit_comparison *comparison = need(
        tracekit_compare(runs, contest->runs, runs + contest->runs, contest->runs, NULL, &error));
    for (unsigned run = 0; run < count; run++)
        tracekit_profile_close(runs[run].profile);
    return comparison;
}

const tracekit_change *find_change(const tracekit_comparison *comparison, tracekit_subject subject,
                                   const char *name) {
    for (size_t i = 0; i < comparison->change_count; i++)
        if (comparison->changes[i].subject == subject &&
            strcmp(comparison->changes[i].name, name) == 0)
            return &comparison->changes[i];
    return NULL;
}

const tracekit_hitch *hitch_in(const tracekit_hitches *found, uint64_t frame) {
    for (size_t i = 0; i < found->count; i++)
        if (found->hitches[i].frame == frame && found->hitches[i].cause_count)
            return &found->hitches[i];
    return NULL;
}

/* Preemption may outweigh any planted kind of work; a lock or a sleep stays what it is. */
static bool is_right(const tracekit_cause *cause, const char *kind, const char *scope,
                     const char *function) {
    if (strcmp(cause->scope, strcmp(scope, "-") == 0 ? "" : scope) != 0)
        return false;
    if (strcmp(kind, "lock") == 0)
        return strcmp(cause->lock, "table") == 0 && strcmp(cause->holder, "streamer") == 0 &&
               strcmp(cause->holder_scope, "rebuild") == 0;
    if (strcmp(kind, "blocked") == 0)
        return cause->kind == TRACEKIT_CAUSE_BLOCKED || cause->kind == TRACEKIT_CAUSE_OFF_CPU;
    if (strcmp(kind, "allocation") == 0)
        return cause->allocations > 1000;
    return strcmp(function, "-") == 0 || cause->kind == TRACEKIT_CAUSE_PREEMPTED ||
           strcmp(cause->function, function) == 0;
}

unsigned score_recorded_hitches(const tracekit_hitches *found, char *plan, unsigned *planted) {
    unsigned right = 0;
    *planted = 0;
    for (char *line; (line = strsep(&plan, "\n")) && *line; ++*planted) {
        const tracekit_hitch *hitch = hitch_in(found, strtoul(strsep(&line, " "), NULL, 10));
        const char *kind = strsep(&line, " "), *scope = strsep(&line, " ");
        if (hitch && is_right(hitch->causes, kind, scope, line))
            right++;
        else
            printf("not %s in %s: %s\n", kind, scope, hitch ? hitch->sentence : "no hitch");
    }
    return right;
}
