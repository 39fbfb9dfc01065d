/* Each queue's last snapshot of its markers. */
#include "analysis/gpu/decode.h"
#include "analysis/gpu/summary.h"
#include "analysis/walk.h"
#include "format/gpu_records.h"

/* Markers, each as its site, state, depth, whether inferred, and arguments. */
struct snapshot {
    uint64_t number;
    size_t count;
    struct tk_buffer markers;
};

struct finder {
    const struct tk_selection *selection;
    const struct tk_gpu_queues *queues;
    tracekit_gpu_queue_summary *summaries;
    /* By queue. One that a death cut short never replaces the last. */
    struct snapshots {
        struct snapshot arriving, last;
    } * snapshots;
};

static bool take_record(void *context, const struct tk_record *record, uint32_t path) {
    struct finder *finder = context;
    const uint64_t *fields = record->fields;
    size_t queue = tk_gpu_find_queue(finder->queues, fields[0]);
    (void)path;
    if (queue == finder->queues->count)
        return true;
    struct snapshots *own = &finder->snapshots[queue];
    if (own->arriving.number != fields[1])
        own->arriving.count = own->arriving.markers.count = 0;
    own->arriving.number = fields[1];
    if (record->kind == TK_RECORD_GPU_MARKER) {
        for (int i = 2; i < 6; i++)
            tk_put_varint(&own->arriving.markers, fields[i]);
        tk_put_sized(&own->arriving.markers, record->text, record->text_size);
        own->arriving.count++;
    } else if (record->kind == TK_RECORD_GPU_SNAPSHOT) {
        *own = (struct snapshots){.arriving.markers = own->last.markers, .last = own->arriving};
        own->arriving.markers.count = 0;
        finder->summaries[queue].hang = (tracekit_gpu_hang){
            .stalled = fields[2] != TK_GPU_MOVING,
            .device_lost = fields[2] == TK_GPU_DEVICE_LOST,
            .since_ns = TK_MIN(tk_gpu_time(finder->selection, fields[3]), record->time),
            .seen_ns = record->time,
            .left_out = fields[4],
        };
    }
    return !own->arriving.markers.failed;
}

static bool publish(const struct tk_selection *selection, const struct snapshot *snapshot,
                    tracekit_gpu *result, tracekit_gpu_hang *hang) {
    if (!hang->stalled) {
        *hang = (tracekit_gpu_hang){0};
        return true;
    }
    tracekit_gpu_marker_state *marker =
        tk_result_array(result, snapshot->count + 1, sizeof *marker);
    if (!marker)
        return false;
    hang->markers = marker;
    struct tk_cursor in = tk_cursor_over(snapshot->markers.items, snapshot->markers.count);
    for (; hang->marker_count < snapshot->count; hang->marker_count++, marker++) {
        struct tk_gpu_item item = {.site = (uint32_t)tk_get_varint(&in)};
        marker->progress = (tracekit_gpu_progress)tk_get_bounded(&in, TRACEKIT_GPU_FINISHED);
        marker->depth = (uint32_t)tk_get_bounded(&in, TK_GPU_MAX_DEPTH);
        marker->inferred = tk_get_varint(&in);
        struct tk_cursor arguments = tk_get_sized(&in);
        item.text = arguments.at;
        item.text_size = (uint16_t)tk_cursor_left(&arguments);
        char name[TK_GPU_NAME_SIZE];
        tk_gpu_item_name(selection, &item, name);
        if (!(marker->name = tk_arena_copy(tk_result_arena(result), name, strlen(name))))
            return false;
    }
    return true;
}

bool tk_gpu_find_hangs(const struct tk_selection *selection, const struct tk_gpu_queues *queues,
                       tracekit_gpu *result, tracekit_gpu_queue_summary *summaries) {
    struct finder finder = {selection, queues, summaries,
                            calloc(queues->count + 1, sizeof(struct snapshots))};
    if (!finder.snapshots)
        return false;
    struct tk_selection before = *selection;
    before.begin = 0;
    before.threads = NULL;
    bool ok = tk_walk(&before, &(struct tk_walk){.topics = TK_SECTION_BIT(TK_TOPIC_GPU_MARKERS),
                                                 .context = &finder,
                                                 .visit = take_record});
    for (size_t i = 0; i < queues->count; i++) {
        ok = ok && publish(selection, &finder.snapshots[i].last, result, &summaries[i].hang);
        tk_array_free(&finder.snapshots[i].arriving.markers);
        tk_array_free(&finder.snapshots[i].last.markers);
    }
    free(finder.snapshots);
    return ok;
}
