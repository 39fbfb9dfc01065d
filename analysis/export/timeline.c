/* The order of a timeline's parts, and the two small ones: frames and memory in use. */
#include "analysis/export/lanes.h"
#include "analysis/frame_index.h"

#include <inttypes.h>
#include <tracekit/analysis/memory.h>

void tk_json_argument(struct tk_json *json, const struct tk_event_field *argument) {
    if (argument->type == TK_EVENT_TEXT)
        tk_json_string(json, argument->name, argument->text);
    else if (argument->type == TK_EVENT_REAL)
        tk_json_real(json, argument->name, argument->real);
    else if (argument->type == TK_EVENT_INT)
        tk_json_integer(json, argument->name, argument->integer);
    else
        tk_json_unsigned(json, argument->name, argument->bits);
}

static bool export_frame_set(struct tk_lanes *lanes, uint32_t index, const char *set) {
    struct tk_selection selection = *lanes->export->selection;
    selection.query.frame_set = set;
    struct tk_frames frames;
    if (!tk_all_frames(&selection, &frames))
        return false;
    for (size_t i = tk_frame_after(&frames, selection.begin);
         i < frames.count && frames.items[i].begin_ns < selection.end; i++) {
        const tracekit_frame *frame = &frames.items[i];
        char name[32];
        snprintf(name, sizeof name, "frame %" PRIu64, frame->number);
        if (!tk_slice_add(lanes, tk_process_lane(lanes, TK_LANE_FRAMES, index, "frames: ", set), 0,
                          (struct tk_slice){.begin = frame->begin_ns,
                                            .end = frame->end_ns,
                                            .name = name,
                                            .category = "frame"}))
            return false;
    }
    return true;
}

static bool export_frames(struct tk_lanes *lanes) {
    const struct tk_selection *selection = lanes->export->selection;
    const tracekit_frame_sets *sets = tracekit_get_frame_sets(selection->profile, selection->error);
    bool ok = sets;
    for (uint32_t i = 0; ok && i < sets->count; i++)
        ok = export_frame_set(lanes, i, sets->sets[i].name);
    tracekit_release(sets);
    return ok;
}

static void put_bytes_in_use(struct tk_lanes *lanes, uint64_t time, uint64_t bytes) {
    static const char name[] = "memory in use";
    lanes->writer->counter(
        lanes->writer->context,
        &(struct tk_counter_value){name, time, true, tk_number_argument("value", bytes)});
}

static bool export_memory(struct tk_lanes *lanes) {
    enum { MOST_POINTS = 100000 };
    if (!lanes->export->info->has_memory || !lanes->writer->counter)
        return true;
    const struct tk_selection *selection = lanes->export->selection;
    uint64_t begin, end;
    tk_selected_range(selection, &begin, &end);
    tracekit_memory_curve_options options = {.resolution_ns = (end - begin) / MOST_POINTS};
    const tracekit_memory_curve *curve = tracekit_get_memory_curve(
        selection->profile, &selection->query, &options, selection->error);
    if (!curve)
        return false;
    put_bytes_in_use(lanes, curve->begin_ns, curve->begin_bytes);
    for (size_t i = 0; i < curve->count && tk_export_drain(lanes->export); i++) {
        const tracekit_memory_point *point = &curve->points[i];
        if (point->max_bytes > point->bytes && point->begin_ns < point->end_ns)
            put_bytes_in_use(lanes, point->begin_ns, point->max_bytes);
        put_bytes_in_use(lanes, point->end_ns, point->bytes);
    }
    tracekit_release(curve);
    return true;
}

bool tk_export_timeline(struct tk_export *export, const struct tk_timeline_writer *writer) {
    struct tk_lanes lanes = {.export = export, .writer = writer};
    bool ok = tk_export_scopes(&lanes) && tk_export_records(&lanes) && export_frames(&lanes) &&
              tk_export_gpu(&lanes) && tk_export_waits(&lanes) && export_memory(&lanes);
    tk_lanes_finish(&lanes);
    return ok && !export->json.buffer.failed;
}
