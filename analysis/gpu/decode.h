/* One chunk's GPU records as repaired items. */
#ifndef TK_ANALYSIS_GPU_DECODE_H
#define TK_ANALYSIS_GPU_DECODE_H

#include "analysis/gpu/fences.h"
#include "analysis/scan.h"

struct tk_gpu_items {
    struct tk_gpu_item *items;
    size_t count, capacity;
};

struct tk_gpu_decoded {
    struct tk_gpu_items items; /* in order; their text lies in the worker's section */
    struct tk_gpu_items scratch;
    TK_ARRAY(struct tk_gpu_signal) signals; /* all of the chunk's, if waits are wanted */
};

/* Replaces `out` with the items that the sweep wants from `selection`'s range. */
bool tk_gpu_decode(struct tk_worker *worker, const struct tk_selection *selection,
                   const struct tk_gpu_sweep *sweep, struct tk_gpu_decoded *out);
void tk_gpu_decoded_free(struct tk_gpu_decoded *decoded);

/* Merges the sorted runs before and from `middle`. `scratch` has room for the second. */
void tk_gpu_merge(struct tk_gpu_item *items, size_t middle, size_t count,
                  struct tk_gpu_item *scratch);

/* A time from a field, as nanoseconds since the start. Sums of two cannot overflow. */
static inline uint64_t tk_gpu_time(const struct tk_selection *selection, uint64_t monotonic) {
    uint64_t start = selection->store->header.start_monotonic;
    return monotonic > start ? TK_MIN(monotonic - start, UINT64_C(1) << 60) : 0;
}

#endif
