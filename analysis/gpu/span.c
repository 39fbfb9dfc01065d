/* One breadcrumb, and the CPU scope that recorded it. */
#include "analysis/gpu/summary.h"

#include "base/log.h"

#include <tracekit/analysis/scopes.h>

struct search {
    const struct tk_selection *selection;
    size_t queue;
    uint32_t depth;
    tracekit_gpu_span *span;
    char name[TK_GPU_NAME_SIZE];
};

const char *tk_gpu_cpu_scope(const struct tk_selection *selection, uint32_t thread, uint64_t time) {
    const tracekit_call *call =
        thread ? tracekit_get_call(selection->profile, thread, time, TRACEKIT_INNERMOST, NULL)
               : NULL;
    const char *name = call && call->found ? tk_site_name(selection, call->site.id) : "";
    tracekit_release(call);
    return name;
}

static bool consider(void *context, const struct tk_gpu_item *item) {
    struct search *search = context;
    if (item->queue != search->queue ||
        (search->depth != TRACEKIT_INNERMOST && item->depth != search->depth))
        return true;
    *search->span = (tracekit_gpu_span){.found = true,
                                        .site = tk_public_site(search->selection, item->site),
                                        .depth = item->depth,
                                        .begin_ns = item->begin,
                                        .end_ns = item->end,
                                        .cpu_thread = item->cpu_thread,
                                        .cpu_ns = item->cpu_time};
    tk_gpu_item_name(search->selection, item, search->name);
    return true;
}

static bool find(const struct tk_selection *selection, uint32_t queue, uint32_t depth,
                 tracekit_gpu_span *span) {
    struct tk_gpu_queues queues;
    bool ok = tk_gpu_list_queues(selection, &queues);
    struct search search = {selection, tk_gpu_find_queue(&queues, queue), depth, span, ""};
    if (ok && search.queue == queues.count)
        ok = tk_fail(selection->error, "the profile has no GPU queue with the id %u", queue);
    span->site = (tracekit_site){.name = "", .function = "", .file = "", .group = ""};
    ok = ok && tk_gpu_sweep(selection,
                            &(struct tk_gpu_sweep){&queues, TK_GPU_KIND_BIT(TK_GPU_ITEM_BREADCRUMB),
                                                   &search, consider, NULL});
    tk_array_free(&queues);
    span->name = tk_arena_copy(tk_result_arena(span), search.name, strlen(search.name));
    span->cpu_scope = tk_gpu_cpu_scope(selection, span->cpu_thread, span->cpu_ns);
    return ok && span->name;
}

const tracekit_gpu_span *tracekit_get_gpu_span(tracekit_profile *profile, uint32_t queue,
                                               uint64_t time_ns, uint32_t depth,
                                               tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, NULL, error))
        return NULL;
    selection.begin = TK_MIN(time_ns, UINT64_MAX - 1);
    selection.end = selection.begin + 1;
    tracekit_gpu_span *span = tk_result_new(sizeof *span);
    return tk_answer(&selection, span, span && find(&selection, queue, depth, span));
}
