/* What each planted hitch should be put down to. */
#include "planted_game.h"

#include <math.h>
#include <string.h>

const char *const plant_names[] = {"nothing",         "longer scope", "more calls",
                                   "new scope",       "self time",    "outside scopes",
                                   "spread",          "slow job",     "more jobs",
                                   "all jobs slower", "new job",      "render thread",
                                   "GPU pass",        "lock",         "blocking call",
                                   "blocking job",    "preemption",   "preempted job",
                                   "allocation burst"};

static const struct truth {
    const char *scope, *function;
    tracekit_cause_change change;
    tracekit_cause_kind kind;
} truths[] = {
    [PLANT_LONGER_SCOPE] = {"scripts", "culprit"},
    [PLANT_MORE_CALLS] = {"think", "think", TRACEKIT_RAN_MORE_OFTEN},
    [PLANT_NEW_SCOPE] = {"collect garbage", "culprit", TRACEKIT_RAN_UNUSUALLY},
    [PLANT_SELF_TIME] = {"update", "culprit"},
    [PLANT_OUTSIDE_SCOPES] = {"", "culprit"},
    [PLANT_SPREAD] = {"systems", NULL, TRACEKIT_RAN_SPREAD},
    [PLANT_SLOW_JOB] = {"solve island", "culprit"},
    [PLANT_MORE_JOBS] = {"solve island", "solve island", TRACEKIT_RAN_MORE_OFTEN},
    [PLANT_ALL_JOBS_SLOWER] = {"solve island", "solve island"},
    [PLANT_NEW_JOB] = {"build navmesh", "culprit", TRACEKIT_RAN_UNUSUALLY},
    [PLANT_RENDER_THREAD] = {"record commands", "culprit"},
    [PLANT_GPU_PASS] = {"shadows", .kind = TRACEKIT_CAUSE_GPU},
    [PLANT_LOCK] = {"look up assets", .kind = TRACEKIT_CAUSE_LOCK},
    [PLANT_BLOCKING_CALL] = {"save", .kind = TRACEKIT_CAUSE_BLOCKED},
    [PLANT_BLOCKING_JOB] = {"solve island", .kind = TRACEKIT_CAUSE_BLOCKED},
    [PLANT_PREEMPTION] = {"input", .kind = TRACEKIT_CAUSE_PREEMPTED},
    [PLANT_PREEMPTED_JOB] = {"solve island", .kind = TRACEKIT_CAUSE_PREEMPTED},
    [PLANT_ALLOCATION_BURST] = {"spawn", "culprit", .kind = TRACEKIT_CAUSE_ALLOCATION},
};

static bool is_right_kind(const struct game_plan *plan, tracekit_cause_kind truth,
                          tracekit_cause_kind kind) {
    if (plan->switches || (truth != TRACEKIT_CAUSE_BLOCKED && truth != TRACEKIT_CAUSE_PREEMPTED))
        return kind == truth;
    /* Without switches the two look alike, and without a few samples' time they look like work. */
    bool shows = plan->sample_interval_ns && plan->hitch_ns > 8 * (double)plan->sample_interval_ns;
    return kind == TRACEKIT_CAUSE_OFF_CPU || (kind == TRACEKIT_CAUSE_WORK && !shows);
}

const char *judge_hitches(const struct game_plan *plan, const tracekit_hitches *found) {
    if (!plan->plant)
        return found->total ? "a steady run has a hitch" : NULL;
    if (found->total != 1 || found->hitches[0].frame != plan->hitch_frame)
        return "not just the planted frame";
    if (!found->hitches[0].cause_count)
        return "no cause";
    const tracekit_cause *cause = &found->hitches[0].causes[0];
    const struct truth *truth = &truths[plan->plant];
    if (strcmp(cause->scope, truth->scope) != 0)
        return "the wrong scope";
    if (plan->sample_interval_ns && truth->function &&
        strcmp(cause->function, truth->function) != 0)
        return "the wrong function";
    if (cause->change != truth->change)
        return "the wrong change";
    if (!is_right_kind(plan, truth->kind, cause->kind))
        return "the wrong kind";
    if (truth->kind == TRACEKIT_CAUSE_LOCK &&
        (strcmp(cause->lock, "asset table") != 0 || strcmp(cause->holder, "streamer") != 0 ||
         strcmp(cause->holder_scope, "register assets") != 0))
        return "the wrong lock or holder";
    return fabs((double)cause->extra_ns - plan->hitch_ns) > 0.25 * plan->hitch_ns + 3e6
               ? "the wrong amount"
               : NULL;
}
