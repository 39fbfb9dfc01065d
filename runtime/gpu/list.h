/* A list: the edges that an adapter has put among its commands, kept until their results are in.
 *
 * The macros call straight into the adapter, which builds its two functions from the inline parts
 * here. Budget: at most one clock read and a 40-byte store for a begin, and an 8-byte store for an
 * end, with no lock and no atomic read-modify-write. */
#ifndef TK_RUNTIME_GPU_LIST_H
#define TK_RUNTIME_GPU_LIST_H

#include "runtime/gpu/queue.h"
#include "runtime/lane.h"

#define TK_GPU_INLINE static inline __attribute__((always_inline))

enum tk_gpu_edge_kind {
    TK_GPU_EDGE_BEGIN, /* a tracekit_gpu_name follows, less the arguments that it does not use */
    TK_GPU_EDGE_END,
    TK_GPU_EDGE_UNENDED, /* an end that tracekit supplied */
    TK_GPU_EDGE_OWN      /* this and higher ones are the adapter's */
};

#define TK_GPU_NO_SLOT UINT32_MAX

struct tk_gpu_edge {
    uint32_t slot; /* the adapter's: which query has its time */
    uint16_t size; /* from here to the next edge */
    uint8_t kind;
    bool marked; /* Vulkan: the GPU writes a marker for it. OpenGL: it is to be shown. */
};

/* An adapter's own struct begins with one. */
struct tk_gpu_list {
    tracekit_gpu_list head;
    struct tk_buffer edges;
    size_t room;          /* below this many bytes, a begin and every end will fit */
    uint32_t depth;       /* of the breadcrumbs that were taken */
    uint32_t label_depth; /* those nested deeper get no label */
    uint32_t dropping;    /* how many dropped ones are open */
    /* Where its last breadcrumb was recorded, and how far that thread had written by then. */
    struct tk_gpu_origin {
        const uint64_t *cursor;
        uint32_t block, thread;
        uint64_t when;
    } origin;
    size_t limit; /* on the edges' bytes; past it, breadcrumbs are dropped */
    uint64_t dropped, stray_ends;
};

static inline const tracekit_gpu_name *tk_gpu_edge_name(const struct tk_gpu_edge *edge) {
    return (const tracekit_gpu_name *)(edge + 1);
}

static inline struct tk_gpu_edge *tk_gpu_edge_at(const struct tk_gpu_list *list, size_t offset) {
    return (struct tk_gpu_edge *)(list->edges.items + offset);
}

/* The slow paths. The first is false if the breadcrumb has been dropped instead. */
bool tk_gpu_admit(struct tk_gpu_list *list) __attribute__((cold));
void tk_gpu_end_nothing(struct tk_gpu_list *list) __attribute__((cold));
void tk_gpu_read_origin(struct tk_gpu_origin *origin);

/* Adds an edge of the adapter's own. NULL when memory is short. */
struct tk_gpu_edge *tk_gpu_add_edge(struct tk_gpu_list *list, unsigned kind);
/* Ends every open breadcrumb, as one that has lost its end. */
void tk_gpu_end_all(struct tk_gpu_list *list);

TK_GPU_INLINE struct tk_gpu_edge *tk_gpu_append(struct tk_gpu_list *list, unsigned kind,
                                                size_t size) {
    struct tk_gpu_edge *edge = tk_gpu_edge_at(list, list->edges.count);
    list->edges.count += size;
    *edge = (struct tk_gpu_edge){TK_GPU_NO_SLOT, (uint16_t)size, (uint8_t)kind, false};
    return edge;
}

/* Adds a begin, whose `size` bytes of arguments are in place already. NULL if it is dropped. */
TK_GPU_INLINE struct tk_gpu_edge *tk_gpu_add_begin(struct tk_gpu_list *list, void *site,
                                                   uint32_t size) {
    if (!TRACEKIT_LIKELY_(list->edges.count < list->room && list->depth < TK_GPU_MAX_DEPTH) &&
        !tk_gpu_admit(list))
        return NULL;
    list->depth++;
    size_t kept = offsetof(tracekit_gpu_name, arguments_) + (size | 7) + 1;
    struct tk_gpu_edge *edge = tk_gpu_append(list, TK_GPU_EDGE_BEGIN, sizeof *edge + kept);
    ((tracekit_gpu_name *)(edge + 1))->site_ = site;
    ((tracekit_gpu_name *)(edge + 1))->size_ = size;
    return edge;
}

/* Notes the time, which serves to find the CPU's scope. While the thread writes no event, that is
 * the same as for the last breadcrumb, and the clock need not be read. */
TK_GPU_INLINE void tk_gpu_note_origin(struct tk_gpu_list *list, struct tk_gpu_edge *edge) {
    struct tk_gpu_origin *origin = &list->origin;
    const struct tk_lane *lane = (const struct tk_lane *)tracekit_lane_();
    const uint64_t *cursor = lane->fast.cursor;
    /* A thread that has no buffer has a bare tracekit_lane. */
    if (!TRACEKIT_LIKELY_(__atomic_load_n(&lane->fast.limit, __ATOMIC_RELAXED)))
        tk_gpu_read_origin(origin);
    else if (cursor != origin->cursor || lane->sequence != origin->block ||
             lane->thread != origin->thread)
        *origin = (struct tk_gpu_origin){cursor, lane->sequence, lane->thread, tracekit_ticks_()};
    ((tracekit_gpu_name *)(edge + 1))->thread_ = origin->thread;
    ((tracekit_gpu_name *)(edge + 1))->when_ = origin->when;
}

/* NULL if there is nothing to end. */
TK_GPU_INLINE struct tk_gpu_edge *tk_gpu_add_end(struct tk_gpu_list *list) {
    if (!TRACEKIT_LIKELY_(!list->dropping && list->depth)) {
        tk_gpu_end_nothing(list);
        return NULL;
    }
    list->depth--;
    return tk_gpu_append(list, TK_GPU_EDGE_END, sizeof(struct tk_gpu_edge));
}

#endif
