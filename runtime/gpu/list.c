/* What the macros call. Budget: one clock read and a 40-byte store for a begin, and an 8-byte store
 * for an end, with no lock and no atomic read-modify-write. */
#include "runtime/gpu/list.h"

/* Room for a begin and for every end, so that an end never fails. */
static inline struct tk_gpu_edge *make_room(struct tk_gpu_list *list) {
    size_t wanted = list->edges.count + sizeof(tracekit_gpu_name) +
                    (list->depth + 2) * sizeof(struct tk_gpu_edge);
    return tk_gpu_reserve(&list->edges, wanted) ? tk_gpu_edge_at(list, list->edges.count) : NULL;
}

static inline struct tk_gpu_edge *append(struct tk_gpu_list *list, unsigned kind, size_t size) {
    struct tk_gpu_edge *edge = tk_gpu_edge_at(list, list->edges.count);
    *edge = (struct tk_gpu_edge){TK_GPU_NO_SLOT, (uint16_t)size, (uint8_t)kind, false};
    list->edges.count += size;
    return edge;
}

struct tk_gpu_edge *tk_gpu_add_edge(struct tk_gpu_list *list, unsigned kind) {
    return make_room(list) ? append(list, kind, sizeof(struct tk_gpu_edge)) : NULL;
}

static inline __attribute__((always_inline)) void push(struct tk_gpu_list *list, void *site,
                                                       va_list *arguments) {
    list->head.active_ = 1;
    bool fits =
        !list->dropping && list->edges.count < list->limit && list->depth < TK_GPU_MAX_DEPTH;
    struct tk_gpu_edge *edge = fits ? make_room(list) : NULL;
    if (!edge) {
        list->dropping++;
        list->dropped++;
        return;
    }
    tracekit_gpu_name *name = (tracekit_gpu_name *)(edge + 1);
    tk_gpu_fill_name(name, site, arguments);
    size_t kept = (name->size_ + !name->size_ + 7) & ~7u;
    append(list, TK_GPU_EDGE_BEGIN, sizeof *edge + offsetof(tracekit_gpu_name, arguments_) + kept);
    if (list->depth++ < list->label_depth) {
        char label[TK_GPU_NAME_SIZE];
        list->hooks->push_label(list, tk_gpu_name_text(name, label));
    }
    /* Between the driver's calls, this is furthest from the edges of the CPU's scopes. */
    name->when_ = tk_ticks();
    list->hooks->write_edge(list, edge);
}

void tracekit_gpu_push(tracekit_gpu_list *list, void *site) {
    push((struct tk_gpu_list *)list, site, NULL);
}

void tracekit_gpu_push_format(tracekit_gpu_list *list, void *site, ...) {
    va_list arguments;
    va_start(arguments, site);
    push((struct tk_gpu_list *)list, site, &arguments);
    va_end(arguments);
}

static inline void pop(struct tk_gpu_list *list, enum tk_gpu_edge_kind kind) {
    if (list->dropping) {
        list->dropping--;
    } else if (list->depth) {
        list->hooks->write_edge(list, append(list, kind, sizeof(struct tk_gpu_edge)));
        if (--list->depth < list->label_depth)
            list->hooks->pop_label(list);
    } else {
        list->stray_ends++;
    }
    list->head.active_ = list->always_active || list->depth || list->dropping;
}

void tracekit_gpu_pop(tracekit_gpu_list *list) {
    pop((struct tk_gpu_list *)list, TK_GPU_EDGE_END);
}

void tk_gpu_end_all(struct tk_gpu_list *list) {
    while (list->depth || list->dropping)
        pop(list, TK_GPU_EDGE_UNENDED);
}
