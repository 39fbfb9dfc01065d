/* The GPU's spans, repaired and in the order that they began. Time and memory follow the range. */
#ifndef TK_ANALYSIS_GPU_SWEEP_H
#define TK_ANALYSIS_GPU_SWEEP_H

#include "analysis/selection.h"
#include "format/gpu_name.h"

#include <tracekit/analysis/gpu.h>

/* Enough for any machine; further definitions are ignored, with their records. */
enum { TK_GPU_MAX_QUEUES = 1024 };

/* By id. Strings last as long as the profile. */
struct tk_gpu_queues {
    tracekit_gpu_queue_info *items;
    size_t count, capacity;
};

/* Free the list with tk_array_free(). */
bool tk_gpu_list_queues(const struct tk_selection *selection, struct tk_gpu_queues *queues);
/* The index of the queue with an id; the count if there is none. */
size_t tk_gpu_find_queue(const struct tk_gpu_queues *queues, uint64_t id);

/* The first four are the tracekit_gpu_lane_kinds. */
enum tk_gpu_item_kind {
    TK_GPU_ITEM_BREADCRUMB,
    TK_GPU_ITEM_WORK,
    TK_GPU_ITEM_WAIT,
    TK_GPU_ITEM_FRAME,
    TK_GPU_ITEM_LOSS,     /* an instant: `count` spans that had this `fault` */
    TK_GPU_ITEM_HOST_WAIT /* of `cpu_thread`; it has no queue */
};

#define TK_GPU_KIND_BIT(kind) (1u << (kind))

/* Those of one queue and kind are well nested; waits and frames all have depth 0. */
struct tk_gpu_item {
    uint64_t begin, end; /* nanoseconds since the start; not cut to the range */
    uint64_t serial;     /* orders spans that begin together; a frame's number */
    union {
        struct {
            uint64_t cpu_time; /* when it was recorded or submitted, if `cpu_thread` is not 0 */
            uint64_t error_ns; /* with `fault` */
        };
        struct {
            uint64_t draws, primitives;
        };
        struct {
            uint64_t stall_ns;     /* the part of a wait that is laid to this queue's id, */
            uint32_t blamed_queue; /* or with 0, to something outside the profile */
        };
        uint64_t count;
    };
    const uint8_t *text; /* for tk_gpu_item_name(); it lasts for the visit */
    uint32_t site, cpu_thread;
    uint16_t queue; /* an index into the list of queues */
    uint16_t text_size, depth;
    uint8_t kind;
    uint8_t fault; /* a tracekit_gpu_fault_kind; TRACEKIT_GPU_FAULT_KINDS for none */
};

static inline bool tk_gpu_overlaps(const struct tk_selection *selection, uint64_t begin,
                                   uint64_t end) {
    return begin < selection->end && (end > selection->begin || begin >= selection->begin);
}

struct tk_gpu_sweep {
    const struct tk_gpu_queues *queues;
    unsigned kinds; /* TK_GPU_KIND_BIT of each */
    void *context;
    /* For each item that overlaps the range, parents first. One call at a time, on any thread.
     * False stops the sweep, which then fails. */
    bool (*visit)(void *context, const struct tk_gpu_item *item);
    /* Optional: before a wait's visit, for each of its fences whose signal was found. */
    bool (*link)(void *context, const tracekit_gpu_link *link);
};

bool tk_gpu_sweep(const struct tk_selection *selection, const struct tk_gpu_sweep *sweep);

/* Fills in and returns an instance's own name, such as "Shadow cascade 2", "work" or "frame 7". */
const char *tk_gpu_item_name(const struct tk_selection *selection, const struct tk_gpu_item *item,
                             char name[TK_GPU_NAME_SIZE]);

#endif
