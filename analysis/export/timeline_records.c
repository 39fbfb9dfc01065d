/* Samples, counters, messages, events and losses. */
#include "analysis/export/lanes.h"
#include "analysis/walk.h"

#include <math.h>

const char tk_blocked_frame[] = "(blocked)";

struct walk {
    struct tk_lanes *lanes;
    struct tk_paths stacks;
    struct tk_buffer text;
};

static bool add_counter(struct tk_lanes *lanes, const struct tk_record *record) {
    struct tk_counter_value counter = {tk_site_name(lanes->export->selection, record->fields[0]),
                                       record->time, record->kind == TK_RECORD_COUNTER_BYTES,
                                       tk_number_argument("value", record->fields[1])};
    if (record->kind != TK_RECORD_COUNTER_BYTES)
        counter.value.type = record->kind == TK_RECORD_COUNTER ? TK_EVENT_INT : TK_EVENT_REAL;
    if (counter.value.type != TK_EVENT_REAL || isfinite(counter.value.real))
        lanes->writer->counter(lanes->writer->context, &counter);
    return tk_export_drain(lanes->export);
}

static bool add_instant(struct tk_lanes *lanes, const struct tk_record *record,
                        struct tk_slice instant) {
    return tk_instant_add(lanes, tk_thread_lane(lanes, TK_LANE_THREAD, record->thread),
                          record->time, instant);
}

static bool add_event(struct tk_lanes *lanes, const struct tk_record *record) {
    struct tk_event event;
    return !tk_decode_event(record, &event) ||
           add_instant(lanes, record,
                       (struct tk_slice){.name = tk_site_name(lanes->export->selection, event.site),
                                         .category = "event",
                                         .arguments = event.fields,
                                         .argument_count = event.field_count});
}

/* Where the profile is not the whole truth. `what` names the record's first field. */
static bool add_notice(struct tk_lanes *lanes, const struct tk_record *record, const char *name,
                       const char *what) {
    struct tk_event_field argument = tk_number_argument(what, record->fields[0]);
    return add_instant(lanes, record,
                       (struct tk_slice){.name = name,
                                         .category = "tracekit",
                                         .arguments = &argument,
                                         .argument_count = what != NULL});
}

static bool add_sample(struct walk *walk, const struct tk_record *record, uint32_t stack) {
    const struct tk_timeline_writer *writer = walk->lanes->writer;
    struct tk_lane_state *lane = tk_thread_lane(walk->lanes, TK_LANE_THREAD, record->thread);
    struct tk_sample sample;
    if (!lane || !tk_decode_sample(record, &sample))
        return false;
    if (sample.blocked)
        stack = tk_path_step(&walk->stacks, stack, TK_STEP_TEXT, (uintptr_t)tk_blocked_frame);
    writer->sample(writer->context, &lane->lane, record->time, &sample, &walk->stacks, stack);
    return !walk->stacks.failed && tk_export_drain(walk->lanes->export);
}

static bool add_record(void *context, const struct tk_record *record, uint32_t path) {
    struct walk *walk = context;
    struct tk_lanes *lanes = walk->lanes;
    switch (record->kind) {
    case TK_RECORD_SAMPLE:
        return add_sample(walk, record, path);
    case TK_RECORD_COUNTER:
    case TK_RECORD_COUNTER_REAL:
    case TK_RECORD_COUNTER_BYTES:
        return add_counter(lanes, record);
    case TK_RECORD_MESSAGE:
        walk->text.count = 0;
        tk_put_bytes(&walk->text, record->text, record->text_size);
        return add_instant(
            lanes, record,
            (struct tk_slice){.name = tk_buffer_text(&walk->text), .category = "message"});
    case TK_RECORD_EVENT:
        return add_event(lanes, record);
    case TK_RECORD_PAUSE:
        return add_notice(lanes, record,
                          record->fields[0] ? "recording paused" : "recording resumed", NULL);
    case TK_RECORD_STALL:
        return add_notice(lanes, record, "waited for a buffer", "ns");
    case TK_RECORD_LOST_EVENTS:
        return add_notice(lanes, record, "lost events", "count");
    case TK_RECORD_LOST_SAMPLES:
        return add_notice(lanes, record, "lost samples", "count");
    default:
        return true;
    }
}

bool tk_export_records(struct tk_lanes *lanes) {
    struct walk walk = {.lanes = lanes};
    struct tk_walk records = {.topics = TK_SECTION_BIT(TK_TOPIC_NOTES) |
                                        TK_SECTION_BIT(TK_TOPIC_EVENTS) |
                                        TK_SECTION_BIT(TK_TOPIC_FAULTS),
                              .context = &walk,
                              .visit = add_record};
    if (lanes->writer->counter)
        records.topics |= TK_SECTION_BIT(TK_TOPIC_COUNTERS);
    struct tk_walk samples = {.topics = TK_SECTION_BIT(TK_TOPIC_SAMPLES),
                              .context = &walk,
                              .paths = &walk.stacks,
                              .path_parts = TK_PATH_STACK,
                              .visit = add_record};
    const struct tk_selection *selection = lanes->export->selection;
    bool ok =
        tk_walk(selection, &records) && (!lanes->writer->sample || tk_walk(selection, &samples));
    tk_paths_free(&walk.stacks);
    tk_array_free(&walk.text);
    return ok && !walk.text.failed;
}
