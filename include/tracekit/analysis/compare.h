/* Comparing two builds, from one or more runs of each, and checking budgets. */
#ifndef TRACEKIT_ANALYSIS_COMPARE_H
#define TRACEKIT_ANALYSIS_COMPARE_H

#include "frames.h"

typedef enum tracekit_verdict {
    TRACEKIT_UNCHANGED, /* by less than the threshold, or by no more than noise might give */
    TRACEKIT_SLOWER,    /* a regression */
    TRACEKIT_FASTER,
    TRACEKIT_WAITS_LONGER, /* a scope that waits took longer, because of some other change */
    TRACEKIT_ADDED,
    TRACEKIT_REMOVED
} tracekit_verdict;

/* "unchanged", "slower", "faster", "waits longer", "added" or "removed". */
TRACEKIT_API const char *tracekit_verdict_name(tracekit_verdict verdict);

/* A subject, by the measure that shows its change most clearly. */
typedef struct tracekit_change {
    tracekit_subject subject;
    const char *name;
    const char *measure; /* such as "median self time a frame" */
    tracekit_verdict verdict;
    double base_ns, new_ns;       /* geometric means over the runs; 0 on a side that lacks it */
    double change;                /* 0.1 for 10% slower */
    double noise;                 /* the largest change that would have been put down to chance */
    double base_calls, new_calls; /* a frame, or without frames a run */
} tracekit_change;

typedef struct tracekit_budget_result {
    const char *budget; /* as it was given */
    tracekit_series_unit unit;
    double limit, value; /* the value is the median over the new runs */
    bool met;
} tracekit_budget_result;

typedef struct tracekit_comparison {
    bool regressed; /* something is slower, or a budget is not met */
    size_t base_runs, new_runs;
    bool per_frame; /* false when a run has no frames: whole runs are then compared */
    double threshold;
    /* Regressions first and the unchanged last. Within a verdict: scopes and breadcrumbs by how
     * much their self time changed, then functions, then the frame. */
    const tracekit_change *changes;
    size_t change_count;
    const tracekit_budget_result *budgets;
    size_t budget_count;
    const char *const *notes; /* sentences on how far to trust it */
    size_t note_count;
} tracekit_comparison;

typedef struct tracekit_compare_options {
    double threshold; /* the smallest change that counts, as a fraction; by default 0.05 */
    /* Each is "NAME STATISTIC < LIMIT", such as "frame p99 < 16.6ms" or "physics mean < 2ms". */
    const char *const *budgets;
    size_t budget_count;
} tracekit_compare_options;

/* There may be no base runs if there are budgets. It fails when the sides have nothing in common,
 * or a budget names something that a new run lacks. The result owns its strings. */
TRACEKIT_API const tracekit_comparison *
tracekit_compare(const tracekit_run *base_runs, size_t base_count, const tracekit_run *new_runs,
                 size_t new_count, const tracekit_compare_options *options, tracekit_error *error);

#endif
