/* Where a timeline's pieces come from. Each function adds the worker's chunk to empty lanes. */
#ifndef TK_ANALYSIS_TIMELINE_SOURCES_H
#define TK_ANALYSIS_TIMELINE_SOURCES_H

#include "analysis/functions.h"
#include "analysis/samples.h"
#include "analysis/time_order.h"
#include "analysis/timeline/lanes.h"

/* Labels of scopes are their sites. A fiber's run has its thread's id and this bit. */
#define TK_THREAD_LABEL UINT32_C(0x80000000)

/* The resolution that divides a length into so many steps. */
static inline uint64_t tk_step_of(uint64_t length, uint64_t steps) {
    return length / steps + (length % steps != 0 || !length);
}

void tk_scope_pieces(struct tk_worker *worker, struct tk_lanes *lanes);
/* False, with nothing added, if the chunk has no outline that is fine enough. */
bool tk_outline_pieces(struct tk_worker *worker, struct tk_lanes *lanes);

/* Working space. Zero it once. */
struct tk_piece_scratch {
    struct tk_timed_list order, spare;
    TK_ARRAY(struct tk_held_run {
        uint64_t fiber;
        size_t first, count; /* in `pieces` */
    })
    runs;
    struct tk_outline pieces;

    struct tk_functions functions;
    TK_ARRAY(struct tk_held_sample {
        uint64_t begin;
        uint32_t thread, stack;
        bool cut;
    })
    samples;
    TK_ARRAY(struct tk_open_stack) stacks; /* by lane */
    TK_ARRAY(uint32_t) climbed;
};

void tk_fiber_pieces(struct tk_worker *worker, struct tk_piece_scratch *scratch,
                     struct tk_lanes *lanes);
/* A sample lasts for its weight, up to this. */
static inline uint64_t tk_longest_sample_ns(const struct tk_sampling *sampling, bool blocked) {
    const uint64_t unknown_interval = 10000000;
    uint64_t interval = sampling->interval_ns ? sampling->interval_ns : unknown_interval;
    return blocked ? TK_MAX(sampling->reach_ns, interval) : interval;
}

/* Labels are one more than the functions' ids. The totals count the samples in `sampling->range`.
 */
void tk_sample_pieces(struct tk_worker *worker, const struct tk_sampling *sampling,
                      struct tk_piece_scratch *scratch, struct tk_lanes *lanes);
void tk_piece_scratch_free(struct tk_piece_scratch *scratch);

#endif
