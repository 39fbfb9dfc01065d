#include "analysis/gpu/summary.h"

#include "base/text.h"

enum { MAX_WARNINGS = 10 };

static const char *const fault_names[TRACEKIT_GPU_FAULT_KINDS] = {
    "interleaved", "interleaved and reversed", "mismatched", "negative length", "untimed"};

struct queue {
    struct tk_gpu_cover busy, occupied; /* the second with waits */
    struct tk_histogram latency, frames, draws, primitives;
    struct tk_gpu_breadcrumbs breadcrumbs;
    TK_ARRAY(tracekit_gpu_stall) stalls;
};

struct summariser {
    const struct tk_selection *selection;
    tracekit_gpu *result;
    struct tk_gpu_queues list;
    struct queue *queues;
    tracekit_gpu_queue_summary *summaries;
    struct tk_gpu_load load;
    const char **warnings;
};

static bool warn(struct summariser *all, const struct tk_gpu_item *item) {
    static const char *const complaints[] = {
        "overlaps the span reported before it by", "lies before the span reported before it by",
        "has no end, and was given a length of", "ends before it begins by"};
    if (all->result->warning_count == MAX_WARNINGS) {
        all->result->more_warnings++;
        return true;
    }
    char name[TK_GPU_NAME_SIZE];
    const char *warning = tk_arena_format(
        tk_result_arena(all->result), "On %s at %s, \"%s\" %s %s.",
        all->list.items[item->queue].name, tk_duration_text((double)item->begin).text,
        tk_gpu_item_name(all->selection, item, name), complaints[item->fault],
        tk_duration_text((double)item->error_ns).text);
    all->warnings[all->result->warning_count++] = warning;
    return warning != NULL;
}

static bool add_fault(struct summariser *all, const struct tk_gpu_item *item) {
    tracekit_gpu_fault *fault = &all->summaries[item->queue].faults[item->fault];
    if (item->kind == TK_GPU_ITEM_LOSS) {
        fault->count += item->count;
        return true;
    }
    fault->count++;
    fault->largest_ns = TK_MAX(fault->largest_ns, item->error_ns);
    return warn(all, item);
}

static bool add_stall(struct summariser *all, struct queue *queue, const struct tk_gpu_item *wait) {
    uint64_t inside = tk_selected_ns(all->selection, wait->begin, wait->begin + wait->stall_ns);
    if (!inside)
        return true;
    size_t at = 0;
    while (at < queue->stalls.count && queue->stalls.items[at].queue != wait->blamed_queue)
        at++;
    if (!tk_extend(&queue->stalls, at + 1))
        return false;
    tracekit_gpu_stall *stall = &queue->stalls.items[at];
    stall->queue = wait->blamed_queue;
    stall->name = wait->blamed_queue ? (const char *)wait->text : "(outside the profile)";
    stall->count++;
    stall->total_ns += inside;
    stall->max_ns = TK_MAX(stall->max_ns, wait->stall_ns);
    return true;
}

static bool add_work(struct summariser *all, struct queue *queue, const struct tk_gpu_item *work) {
    all->summaries[work->queue].submissions++;
    /* Calibration can put a start a little before its submission. */
    return !work->cpu_thread ||
           tk_histogram_add(&queue->latency,
                            (double)(work->begin - TK_MIN(work->begin, work->cpu_time)));
}

static bool add_frame(struct queue *queue, const struct tk_gpu_item *frame) {
    return tk_histogram_add(&queue->frames, (double)(frame->end - frame->begin)) &&
           tk_histogram_add(&queue->draws, (double)frame->draws) &&
           tk_histogram_add(&queue->primitives, (double)frame->primitives);
}

static bool add_item(void *context, const struct tk_gpu_item *item) {
    struct summariser *all = context;
    tk_gpu_load_add(&all->load, all->selection, item);
    if (item->kind == TK_GPU_ITEM_HOST_WAIT)
        return true;
    struct queue *queue = &all->queues[item->queue];
    bool counted = tk_gpu_ends_in(all->selection, item);
    if (item->fault != TRACEKIT_GPU_FAULT_KINDS && counted && !add_fault(all, item))
        return false;
    if (item->kind <= TK_GPU_ITEM_WORK)
        tk_gpu_cover(&queue->busy, all->selection, item);
    if (item->kind <= TK_GPU_ITEM_WAIT)
        tk_gpu_cover(&queue->occupied, all->selection, item);
    switch (item->kind) {
    case TK_GPU_ITEM_BREADCRUMB:
        return tk_gpu_add_breadcrumb(&queue->breadcrumbs, all->selection, item);
    case TK_GPU_ITEM_WORK:
        return !counted || add_work(all, queue, item);
    case TK_GPU_ITEM_WAIT:
        return add_stall(all, queue, item);
    case TK_GPU_ITEM_FRAME:
        return !counted || add_frame(queue, item);
    default:
        return true;
    }
}

static int longest_first(const void *first, const void *second) {
    const tracekit_gpu_stall *a = first, *b = second;
    return a->total_ns != b->total_ns ? TK_COMPARE(b->total_ns, a->total_ns)
                                      : TK_COMPARE(a->queue, b->queue);
}

static bool publish_queue(struct summariser *all, size_t index, uint64_t observed_ns) {
    struct queue *queue = &all->queues[index];
    tracekit_gpu_queue_summary *summary = &all->summaries[index];
    uint64_t occupied_ns = TK_MAX(queue->occupied.total_ns, queue->busy.total_ns);
    summary->info = all->list.items[index];
    summary->busy_ns = queue->busy.total_ns;
    summary->waiting_ns = occupied_ns - summary->busy_ns;
    summary->idle_ns = observed_ns - TK_MIN(observed_ns, occupied_ns);
    summary->latency = tk_histogram_summary(&queue->latency);
    summary->frames = tk_histogram_summary(&queue->frames);
    summary->draws = tk_histogram_summary(&queue->draws);
    summary->primitives = tk_histogram_summary(&queue->primitives);
    for (size_t kind = 0; kind < TRACEKIT_GPU_FAULT_KINDS; kind++)
        summary->faults[kind].name = fault_names[kind];
    tk_sort(&queue->stalls, longest_first);
    tracekit_gpu_stall *stalls = queue->stalls.items;
    queue->stalls.items = NULL;
    summary->stalls = stalls;
    summary->stall_count = queue->stalls.count;
    return tk_result_adopt(all->result, stalls) &&
           tk_gpu_publish_breadcrumbs(&queue->breadcrumbs, all->selection, all->result, summary);
}

static bool summarise(struct summariser *all) {
    tracekit_gpu *result = all->result;
    tk_selected_range(all->selection, &result->begin_ns, &result->end_ns);
    if (!tk_gpu_list_queues(all->selection, &all->list))
        return false;
    result->queue_count = all->list.count;
    result->queues = all->summaries =
        tk_result_array(result, all->list.count + 1, sizeof *all->summaries);
    result->warnings = all->warnings = tk_result_array(result, MAX_WARNINGS, sizeof *all->warnings);
    all->queues = calloc(all->list.count + 1, sizeof *all->queues);
    if (!all->summaries || !all->warnings || !all->queues)
        return false;
    const struct tk_gpu_sweep sweep = {&all->list, ~0u, all, add_item, NULL};
    bool ok = tk_gpu_load_begin(&all->load, all->selection, &all->list) &&
              tk_gpu_sweep(all->selection, &sweep);
    uint64_t observed_ns = 0;
    ok = tk_gpu_load_finish(&all->load, all->selection, result, &observed_ns) && ok;
    for (size_t i = 0; ok && i < all->list.count; i++)
        ok = publish_queue(all, i, observed_ns);
    return ok && tk_gpu_find_hangs(all->selection, &all->list, result, all->summaries);
}

static void free_queue(struct queue *queue) {
    tk_histogram_free(&queue->latency);
    tk_histogram_free(&queue->frames);
    tk_histogram_free(&queue->draws);
    tk_histogram_free(&queue->primitives);
    tk_gpu_breadcrumbs_free(&queue->breadcrumbs);
    tk_array_free(&queue->stalls);
}

const tracekit_gpu *tracekit_get_gpu(tracekit_profile *profile, const tracekit_query *query,
                                     tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct summariser all = {.selection = &selection, .result = tk_result_new(sizeof *all.result)};
    bool ok = all.result && summarise(&all);
    for (size_t i = 0; all.queues && i < all.list.count; i++)
        free_queue(&all.queues[i]);
    free(all.queues);
    tk_array_free(&all.list);
    return tk_answer(&selection, all.result, ok);
}
