/* Each GPU queue's breadcrumbs, work, waits and frames, with an arrow for each fence. */
#include "analysis/export/lanes.h"
#include "analysis/gpu/sweep.h"

struct sweep {
    struct tk_lanes *lanes;
    struct tk_gpu_queues queues;
    struct tk_buffer name;
};

static const struct {
    const char *ending, *category;
} kinds[] = {[TK_GPU_ITEM_BREADCRUMB] = {"", "gpu"},
             [TK_GPU_ITEM_WORK] = {": work", "gpu work"},
             [TK_GPU_ITEM_WAIT] = {": waits", "gpu wait"},
             [TK_GPU_ITEM_FRAME] = {": frames", "gpu frame"}};

static struct tk_lane_state *queue_lane(struct sweep *sweep, size_t queue, unsigned kind) {
    sweep->name.count = 0;
    tk_put_literal(&sweep->name, "GPU ");
    tk_put_literal(&sweep->name, sweep->queues.items[queue].name);
    return tk_process_lane(sweep->lanes, TK_LANE_GPU, (uint32_t)(queue * TK_LENGTH(kinds) + kind),
                           tk_buffer_text(&sweep->name), kinds[kind].ending);
}

static bool add_item(void *context, const struct tk_gpu_item *item) {
    struct sweep *sweep = context;
    char name[TK_GPU_NAME_SIZE];
    return tk_slice_add(
        sweep->lanes, queue_lane(sweep, item->queue, item->kind), item->depth,
        (struct tk_slice){.begin = item->begin,
                          .end = item->end,
                          .name = tk_gpu_item_name(sweep->lanes->export->selection, item, name),
                          .category = kinds[item->kind].category});
}

static bool add_link(void *context, const tracekit_gpu_link *link) {
    struct sweep *sweep = context;
    size_t source = tk_gpu_find_queue(&sweep->queues, link->from_queue);
    size_t target = tk_gpu_find_queue(&sweep->queues, link->to_queue);
    if (source == sweep->queues.count || target == sweep->queues.count)
        return true;
    struct tk_lane_state *from = queue_lane(sweep, source, TK_GPU_ITEM_WORK);
    struct tk_lane_state *to = queue_lane(sweep, target, TK_GPU_ITEM_WAIT);
    if (!from || !to)
        return false;
    const struct tk_event_field arguments[] = {tk_number_argument("fence", link->fence),
                                               tk_number_argument("value", link->value)};
    struct tk_slice signal = {&from->lane, link->from_ns, link->from_ns, "signal",
                              "fence",     NULL,          arguments,     TK_LENGTH(arguments)};
    struct tk_slice arrival = signal;
    arrival.lane = &to->lane;
    arrival.begin = arrival.end = TK_MAX(link->to_ns, link->from_ns);
    arrival.name = "signalled";
    return tk_arrow_add(sweep->lanes, "fence", &signal, &arrival);
}

bool tk_export_gpu(struct tk_lanes *lanes) {
    if (!lanes->export->info->has_gpu)
        return true;
    struct sweep sweep = {.lanes = lanes};
    const struct tk_selection *selection = lanes->export->selection;
    bool ok = tk_gpu_list_queues(selection, &sweep.queues) &&
              tk_gpu_sweep(selection,
                           &(struct tk_gpu_sweep){.queues = &sweep.queues,
                                                  .kinds = TK_GPU_KIND_BIT(TK_LENGTH(kinds)) - 1,
                                                  .context = &sweep,
                                                  .visit = add_item,
                                                  .link = lanes->writer->arrow ? add_link : NULL});
    tk_array_free(&sweep.queues);
    tk_array_free(&sweep.name);
    return ok;
}
