/* Placeholders until the GPU and wait analyses are in the tree. */
#include "analysis/gpu/sweep.h"
#include "analysis/waits/delays.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

__attribute__((weak)) bool tk_gpu_list_queues(const struct tk_selection *selection,
                                              struct tk_gpu_queues *queues) {
    return true;
}

__attribute__((weak)) bool tk_gpu_sweep(const struct tk_selection *selection,
                                        const struct tk_gpu_sweep *sweep) {
    return true;
}

__attribute__((weak)) bool tk_delays_between(const struct tk_selection *selection, uint64_t begin,
                                             uint64_t end, struct tk_delays *delays) {
    return true;
}
