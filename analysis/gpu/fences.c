#include "analysis/gpu/fences.h"

enum {
    REMEMBERED_NS = 1000 * 1000 * 1000,
    FURTHEST_BACK = 4096 /* signals of one fence that may lie between a wait and its own */
};

struct wanted {
    uint64_t fence, value;
};

static int compare_signals(const void *first, const void *second) {
    const struct tk_gpu_signal *a = first, *b = second;
    if (a->fence != b->fence)
        return TK_COMPARE(a->fence, b->fence);
    return a->time != b->time ? TK_COMPARE(a->time, b->time) : TK_COMPARE(a->value, b->value);
}

bool tk_gpu_add_signals(struct tk_gpu_fences *fences, const struct tk_gpu_signal *signals,
                        size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!tk_push(&fences->signals, signals[i]))
            return false;
    fences->sorted &= !count;
    return true;
}

void tk_gpu_trim_signals(struct tk_gpu_fences *fences, uint64_t time) {
    if (fences->signals.count <= fences->kept + fences->kept / 4)
        return;
    fences->kept = 0;
    TK_EACH (signal, &fences->signals)
        if (signal->time + REMEMBERED_NS >= time)
            fences->signals.items[fences->kept++] = *signal;
    fences->signals.count = fences->kept;
}

/* How many signals sort no later than one of this fence at this time. */
static size_t count_until(const struct tk_gpu_fences *fences, uint64_t fence, uint64_t time) {
    const struct tk_gpu_signal key = {time, fence, UINT64_MAX, 0};
    size_t low = 0, high = fences->signals.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_signals(&fences->signals.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A wait for a value ends with the first signal to reach it. A binary fence has the value 0, and
 * its wait ends with the signal nearest to that end. */
static const struct tk_gpu_signal *find_signal(const struct tk_gpu_fences *fences,
                                               struct wanted wanted, uint64_t end) {
    const struct tk_gpu_signal *found = NULL;
    size_t at = count_until(fences, wanted.fence, end + TK_GPU_SKEW_NS);
    for (unsigned steps = 0; at-- && steps < FURTHEST_BACK; steps++) {
        const struct tk_gpu_signal *signal = &fences->signals.items[at];
        if (signal->fence != wanted.fence || signal->value < wanted.value)
            break;
        if (!wanted.value && signal->value)
            break;
        /* A value that falls means that the fence's id has been given to a new one. */
        if (found && wanted.value && signal->value >= found->value)
            break;
        if (found && !wanted.value && found->time + signal->time <= 2 * end)
            break;
        found = signal;
    }
    return found;
}

static const struct tk_gpu_signal *signal_for(const struct tk_gpu_fences *fences,
                                              const struct tk_gpu_item *wait, size_t index) {
    struct wanted wanted;
    memcpy(&wanted, wait->text + index * sizeof wanted, sizeof wanted);
    return find_signal(fences, wanted, wait->end);
}

/* A fence without a known signal, such as a swapchain's, takes the blame unless the known ones
 * explain most of the wait. */
static const struct tk_gpu_signal *blame(const struct tk_gpu_fences *fences,
                                         struct tk_gpu_item *wait, size_t count) {
    const struct tk_gpu_signal *last = NULL;
    bool all_known = true;
    for (size_t i = 0; i < count; i++) {
        const struct tk_gpu_signal *signal = signal_for(fences, wait, i);
        all_known &= signal != NULL;
        if (signal && (!last || signal->time > last->time))
            last = signal;
    }
    uint64_t length = wait->end - wait->begin;
    wait->stall_ns =
        last && last->time > wait->begin ? TK_MIN(last->time - wait->begin, length) : 0;
    if (last && (all_known || wait->stall_ns >= length / 2))
        return last;
    wait->stall_ns = length;
    return NULL;
}

bool tk_gpu_link_wait(struct tk_gpu_fences *fences, const struct tk_gpu_sweep *sweep,
                      struct tk_gpu_item *wait) {
    if (!fences->sorted)
        tk_sort(&fences->signals, compare_signals);
    fences->sorted = true;
    const tracekit_gpu_queue_info *queues = sweep->queues->items;
    size_t count = wait->text_size / sizeof(struct wanted);
    const struct tk_gpu_signal *blamed = blame(fences, wait, count);
    for (size_t i = 0; sweep->link && i < count; i++) {
        const struct tk_gpu_signal *signal = signal_for(fences, wait, i);
        if (signal &&
            !sweep->link(sweep->context, &(tracekit_gpu_link){
                                             .from_queue = queues[signal->queue].id,
                                             .to_queue = queues[wait->queue].id,
                                             .from_ns = TK_MIN(signal->time, wait->end),
                                             .to_ns = wait->end,
                                             .fence = signal->fence,
                                             .value = signal->value,
                                             .stall_ns = signal == blamed ? wait->stall_ns : 0,
                                         }))
            return false;
    }
    wait->blamed_queue = blamed ? queues[blamed->queue].id : 0;
    wait->text = (const uint8_t *)(blamed ? queues[blamed->queue].name : "");
    wait->text_size = 0;
    return true;
}
