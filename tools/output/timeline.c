#include "tools/output/timeline.h"

#include "tools/output/tree.h"

static const struct {
    unsigned flag;
    const char *name, *words;
} MARKS[] = {{TRACEKIT_SPAN_MERGED, "merged", "merged"},
             {TRACEKIT_SPAN_CUT_BEFORE, "cut_before", "began earlier"},
             {TRACEKIT_SPAN_RESUMED, "resumed", "resumed"},
             {TRACEKIT_SPAN_SUSPENDED, "suspended", "suspended"},
             {TRACEKIT_SPAN_CUT_AFTER, "cut_after", "goes on"}};

const char *span_name(const tracekit_timeline *timeline, const tracekit_span *span) {
    return span->label == TRACEKIT_NO_LABEL ? "" : timeline->labels[span->label].name;
}

void put_span_marks(struct tk_buffer *text, const tracekit_span *span, bool in_words) {
    size_t start = text->count;
    for (size_t i = 0; i < TK_LENGTH(MARKS); i++)
        if (span->flags & MARKS[i].flag)
            tk_put_format(text, "%s%s",
                          text->count == start ? ""
                          : in_words           ? ", "
                                               : " ",
                          in_words ? MARKS[i].words : MARKS[i].name);
}

static void write_span(struct tk_json *json, const tracekit_timeline *timeline,
                       const tracekit_span *span) {
    tk_json_object(json, NULL);
    tk_json_string(json, "name", span_name(timeline, span));
    if (span->label != TRACEKIT_NO_LABEL)
        tk_json_unsigned(json, "label", span->label);
    tk_json_unsigned(json, "depth", span->depth);
    tk_json_unsigned(json, "begin_ns", span->begin_ns);
    tk_json_unsigned(json, "end_ns", span->end_ns);
    tk_json_unsigned(json, "busy_ns", span->busy_ns);
    tk_json_unsigned(json, "count", span->count);
    for (size_t i = 0; i < TK_LENGTH(MARKS); i++)
        if (span->flags & MARKS[i].flag)
            tk_json_bool(json, MARKS[i].name, true);
    tk_json_end_object(json);
}

static void write_lane(struct tk_json *json, const tracekit_timeline *timeline,
                       const tracekit_timeline_lane *lane) {
    tk_json_object(json, NULL);
    tk_json_string(json, "name", lane->name);
    tk_json_unsigned(json, lane->thread ? "thread" : "fiber",
                     lane->thread ? lane->thread : lane->fiber);
    tk_json_unsigned(json, "depth", lane->depth);
    tk_json_array(json, "spans");
    for (size_t i = 0; i < lane->span_count; i++)
        write_span(json, timeline, &lane->spans[i]);
    tk_json_end_array(json);
    tk_json_end_object(json);
}

void write_labels_json(struct tk_json *json, const tracekit_timeline *timeline) {
    tk_json_array(json, "labels");
    for (size_t i = 0; i < timeline->label_count; i++) {
        tk_json_object(json, NULL);
        write_label_json(json, &timeline->labels[i]);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

void write_timeline_json(struct tk_json *json, const char *key, const tracekit_timeline *timeline) {
    tk_json_object(json, key);
    tk_json_unsigned(json, "begin_ns", timeline->begin_ns);
    tk_json_unsigned(json, "end_ns", timeline->end_ns);
    tk_json_unsigned(json, "resolution_ns", timeline->resolution_ns);
    tk_json_unsigned(json, "span_count", timeline->span_count);
    if (timeline->samples) {
        tk_json_unsigned(json, "samples", timeline->samples);
        tk_json_unsigned(json, "frames", timeline->frames);
    }
    tk_json_unsigned(json, "deepest", timeline->deepest);
    write_labels_json(json, timeline);
    tk_json_array(json, "lanes");
    for (size_t i = 0; i < timeline->lane_count; i++)
        write_lane(json, timeline, &timeline->lanes[i]);
    tk_json_end_array(json);
    tk_json_end_object(json);
}

static void write_field(struct tk_json *json, const tracekit_note_field *field) {
    if (field->type == TRACEKIT_NOTE_FIELD_INTEGER)
        tk_json_integer(json, field->name, field->integer);
    else if (field->type == TRACEKIT_NOTE_FIELD_UNSIGNED)
        tk_json_unsigned(json, field->name, field->unsigned_integer);
    else if (field->type == TRACEKIT_NOTE_FIELD_REAL)
        tk_json_real(json, field->name, field->real);
    else
        tk_json_string(json, field->name, field->text);
}

static const char *note_kind_name(const tracekit_note *note) {
    static const char *const names[] = {"message", "event", "attachment"};
    return names[note->kind];
}

void write_notes_json(struct tk_json *json, const char *key, const tracekit_messages *notes) {
    tk_json_array(json, key);
    for (size_t i = 0; i < notes->count; i++) {
        const tracekit_note *note = &notes->messages[i];
        tk_json_object(json, NULL);
        tk_json_unsigned(json, "time_ns", note->time_ns);
        tk_json_unsigned(json, "thread", note->thread);
        tk_json_string(json, "kind", note_kind_name(note));
        tk_json_string(json, "name", note->name);
        tk_json_string(json, "text", note->text);
        tk_json_unsigned(json, "count", note->count);
        if (note->kind == TRACEKIT_NOTE_EVENT) {
            tk_json_object(json, "fields");
            for (size_t field = 0; field < note->field_count; field++)
                write_field(json, &note->fields[field]);
            tk_json_end_object(json);
        }
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}

static void write_point(struct tk_json *json, const tracekit_point *point) {
    tk_json_object(json, NULL);
    tk_json_unsigned(json, "time_ns", point->time_ns);
    tk_json_real(json, "value", point->last);
    tk_json_real(json, "min", point->min);
    tk_json_real(json, "max", point->max);
    tk_json_unsigned(json, "count", point->count);
    tk_json_end_object(json);
}

void write_counters_json(struct tk_json *json, const char *key, const tracekit_counters *counters) {
    static const char *const types[] = {"integer", "real", "bytes"};
    tk_json_array(json, key);
    for (size_t i = 0; i < counters->count; i++) {
        const tracekit_counter *counter = &counters->counters[i];
        tk_json_object(json, NULL);
        tk_json_string(json, "name", counter->name);
        tk_json_string(json, "type", types[counter->type]);
        tk_json_array(json, "points");
        for (size_t point = 0; point < counter->point_count; point++)
            write_point(json, &counter->points[point]);
        tk_json_end_array(json);
        tk_json_end_object(json);
    }
    tk_json_end_array(json);
}
