/* Links each wait to the signals that ended it. */
#ifndef TK_ANALYSIS_GPU_FENCES_H
#define TK_ANALYSIS_GPU_FENCES_H

#include "analysis/gpu/sweep.h"

/* A signal may seem to follow the wait that it ended by this much: queues' clocks differ a little,
 * and a signal is dated by the end of its work. */
enum { TK_GPU_SKEW_NS = 200 * 1000 };

struct tk_gpu_signal {
    uint64_t time, fence, value;
    uint16_t queue;
};

/* Recent signals. A zeroed one is empty. */
struct tk_gpu_fences {
    TK_ARRAY(struct tk_gpu_signal) signals; /* by fence, then time, when `sorted` */
    bool sorted;
    size_t kept; /* by the last trim */
};

bool tk_gpu_add_signals(struct tk_gpu_fences *fences, const struct tk_gpu_signal *signals,
                        size_t count);
/* No wait that begins before `time` is still to come, so older signals may go. */
void tk_gpu_trim_signals(struct tk_gpu_fences *fences, uint64_t time);
/* Reports the wait's links, and fills in whom it is laid to. */
bool tk_gpu_link_wait(struct tk_gpu_fences *fences, const struct tk_gpu_sweep *sweep,
                      struct tk_gpu_item *wait);

#endif
