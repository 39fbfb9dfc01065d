/* A list: the edges that an adapter has put among its commands, kept until their results are in. */
#ifndef TK_RUNTIME_GPU_LIST_H
#define TK_RUNTIME_GPU_LIST_H

#include "runtime/gpu/queue.h"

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

struct tk_gpu_list;

struct tk_gpu_list_hooks {
    /* Writes the commands for a begin or an end. */
    void (*write_edge)(struct tk_gpu_list *list, struct tk_gpu_edge *edge);
    void (*push_label)(struct tk_gpu_list *list, const char *label);
    void (*pop_label)(struct tk_gpu_list *list);
};

/* An adapter's own struct begins with one. */
struct tk_gpu_list {
    tracekit_gpu_list head;
    const struct tk_gpu_list_hooks *hooks;
    struct tk_buffer edges;
    size_t limit;         /* on their bytes; past it, breadcrumbs are dropped */
    uint32_t depth;       /* of those that were taken */
    uint32_t label_depth; /* those nested deeper get no label */
    uint32_t dropping;    /* how many dropped ones are open */
    bool always_active;
    uint64_t dropped, stray_ends;
};

static inline const tracekit_gpu_name *tk_gpu_edge_name(const struct tk_gpu_edge *edge) {
    return (const tracekit_gpu_name *)(edge + 1);
}

static inline struct tk_gpu_edge *tk_gpu_edge_at(const struct tk_gpu_list *list, size_t offset) {
    return (struct tk_gpu_edge *)(list->edges.items + offset);
}

/* Adds an edge of the adapter's own. NULL when memory is short. */
struct tk_gpu_edge *tk_gpu_add_edge(struct tk_gpu_list *list, unsigned kind);
/* Ends every open breadcrumb, as one that has lost its end. */
void tk_gpu_end_all(struct tk_gpu_list *list);

/* Reports a begin or an end. */
static inline void tk_gpu_report_edge(tracekit_gpu_queue *queue, const struct tk_gpu_edge *edge,
                                      uint64_t time, bool shown) {
    if (edge->kind == TK_GPU_EDGE_BEGIN)
        tk_gpu_begin(queue, tk_gpu_edge_name(edge), time, shown);
    else
        tk_gpu_end(queue, &queue->breadcrumbs, time, edge->kind == TK_GPU_EDGE_UNENDED);
}

#endif
