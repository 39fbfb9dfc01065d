#include "runtime/gpu/list.h"

/* A begin and every end, so that an end never fails. */
enum { MARGIN = sizeof(tracekit_gpu_name) + (TK_GPU_MAX_DEPTH + 3) * sizeof(struct tk_gpu_edge) };

static bool grow(struct tk_gpu_list *list) {
    return tk_gpu_reserve(&list->edges, list->edges.count + MARGIN + 1);
}

static bool make_room(struct tk_gpu_list *list) {
    bool made = !list->dropping && list->edges.count < list->limit && grow(list);
    list->room = made ? TK_MIN(list->edges.capacity - MARGIN, list->limit) : 0;
    return made;
}

static void drop(struct tk_gpu_list *list) {
    list->head.active_ = 1;
    list->room = 0;
    list->dropping++;
    list->dropped++;
}

bool tk_gpu_admit(struct tk_gpu_list *list) {
    if (list->depth < TK_GPU_MAX_DEPTH && make_room(list))
        return true;
    drop(list);
    return false;
}

void tk_gpu_end_nothing(struct tk_gpu_list *list) {
    if (list->dropping)
        list->dropping--;
    else
        list->stray_ends++;
}

void tk_gpu_read_origin(struct tk_gpu_origin *origin) {
    *origin = (struct tk_gpu_origin){NULL, 0, tk_thread_id(), tk_ticks()};
}

struct tk_gpu_edge *tk_gpu_add_edge(struct tk_gpu_list *list, unsigned kind) {
    return grow(list) ? tk_gpu_append(list, kind, sizeof(struct tk_gpu_edge)) : NULL;
}

void tracekit_gpu_push_format(tracekit_gpu_list *head, void *site, ...) {
    struct tk_gpu_list *list = (struct tk_gpu_list *)head;
    if (!TRACEKIT_LIKELY_(list->edges.count < list->room) && !make_room(list)) {
        drop(list);
        return;
    }
    va_list arguments;
    va_start(arguments, site);
    uint32_t size = tk_gpu_store_arguments(
        (tracekit_gpu_name *)(tk_gpu_edge_at(list, list->edges.count) + 1), site, arguments);
    va_end(arguments);
    head->push_(head, site, size);
}

void tk_gpu_end_all(struct tk_gpu_list *list) {
    list->dropping = 0;
    while (list->depth) {
        size_t offset = list->edges.count;
        list->head.pop_(&list->head);
        tk_gpu_edge_at(list, offset)->kind = TK_GPU_EDGE_UNENDED;
    }
}
