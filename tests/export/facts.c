#include "facts.h"

#include "base/text.h"
#include "decode.h"

#include <inttypes.h>

static struct tk_buffer facts;
static json_t *notes; /* what an earlier part of the file defined, by kind and id */

static json_t *note(const char *kind, int64_t id, json_t *value) {
    char key[64];
    snprintf(key, sizeof key, "%s %" PRId64, kind, id);
    if (value)
        json_object_set(notes, key, value);
    value = json_object_get(notes, key);
    if (!value)
        ck_abort_msg("%s is used before it is defined", key);
    return value;
}

static const char *lane_name(int64_t id) {
    return json_string_value(note("lane", id, NULL));
}

static void put_slice(const char *lane, const char *name, double begin, double end) {
    tk_put_format(&facts, "%s: %s %.9g-%.9g", lane, name, begin, end);
}

static void put_arguments(json_t *arguments) {
    const char *key;
    json_t *value;
    json_object_foreach(arguments, key, value) {
        if (json_is_string(value))
            tk_put_format(&facts, " %s=%s", key, json_string_value(value));
        else
            tk_put_format(&facts, " %s=%g", key, json_number_value(value));
    }
    tk_put_byte(&facts, '|');
}

static void put_arrow(int64_t id, bool arrives, const char *lane, double time) {
    json_t *end = json_sprintf("%s %.9g", lane, time);
    const char *start = json_string_value(note("arrow", id, arrives ? NULL : end));
    if (arrives)
        tk_put_format(&facts, "arrow %s>%s|", start, json_string_value(end));
    json_decref(end);
}

static double real_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void read_chrome_event(const json_t *event) {
    const char *phase = json_string_value(json_object_get(event, "ph"));
    const char *name = json_string_value(json_object_get(event, "name"));
    json_t *arguments = json_object_get(event, "args");
    int64_t tid = (int64_t)real_in(event, "tid");
    double time = real_in(event, "ts");
    if (*phase == 'M') {
        note(strcmp(name, "thread_name") ? "process" : "lane", tid,
             json_object_get(arguments, "name"));
    } else if (*phase == 'C') {
        tk_put_format(&facts, "counter %s %.9g %g|", name, time, real_in(arguments, "value"));
    } else if (*phase == 's' || *phase == 'f') {
        put_arrow((int64_t)real_in(event, "id"), *phase == 'f', lane_name(tid), time);
    } else {
        put_slice(lane_name(tid), name, time, time + real_in(event, "dur"));
        put_arguments(arguments);
    }
}

static json_t *gecko_rows(const json_t *thread, const char *table) {
    return json_object_get(json_object_get(thread, table), "data");
}

static json_t *gecko_cell(const json_t *thread, const char *table, size_t row, const char *column) {
    const json_t *schema = json_object_get(json_object_get(thread, table), "schema");
    return json_array_get(json_array_get(gecko_rows(thread, table), row),
                          (size_t)json_integer_value(json_object_get(schema, column)));
}

static const char *gecko_text(const json_t *thread, const json_t *index) {
    return json_string_value(
        json_array_get(json_object_get(thread, "stringTable"), (size_t)json_integer_value(index)));
}

static void put_gecko_stack(const json_t *thread, const json_t *stack) {
    size_t row = (size_t)json_integer_value(stack);
    const json_t *caller = gecko_cell(thread, "stackTable", row, "prefix");
    if (!json_is_null(caller))
        put_gecko_stack(thread, caller);
    size_t frame = (size_t)json_integer_value(gecko_cell(thread, "stackTable", row, "frame"));
    const char *name = gecko_text(thread, gecko_cell(thread, "frameTable", frame, "location"));
    assert_contains(name, " (in game)");
    tk_put_format(&facts, "%.*s;", (int)(strlen(name) - strlen(" (in game)")), name);
}

static void read_gecko_thread(const json_t *thread) {
    const char *lane = json_string_value(json_object_get(thread, "name"));
    for (size_t i = 0; i < json_array_size(gecko_rows(thread, "markers")); i++) {
        put_slice(lane, gecko_text(thread, gecko_cell(thread, "markers", i, "name")),
                  1000 * json_number_value(gecko_cell(thread, "markers", i, "startTime")),
                  1000 * json_number_value(gecko_cell(thread, "markers", i, "endTime")));
        const char *details =
            json_string_value(json_object_get(gecko_cell(thread, "markers", i, "data"), "name"));
        json_t *text = json_sprintf("{%s}", details ? details : "");
        json_t *arguments = json_loads(json_string_value(text), 0, NULL);
        put_arguments(arguments);
        json_decref(arguments);
        json_decref(text);
    }
    for (size_t i = 0; i < json_array_size(gecko_rows(thread, "samples")); i++) {
        tk_put_format(&facts, "sample %s %.9g ", lane,
                      1000 * json_number_value(gecko_cell(thread, "samples", i, "time")));
        put_gecko_stack(thread, gecko_cell(thread, "samples", i, "stack"));
        facts.items[facts.count - 1] = '|';
    }
}

static void read_perfetto_track(const json_t *track) {
    const json_t *thread = first(track, "thread");
    json_t *open = json_array(), *name = first(thread ? thread : track, "name");
    note("open", number_in(track, "uuid"), open);
    json_decref(open);
    if (name)
        note("lane", number_in(track, "uuid"), name);
    if (thread)
        note("tid", number_in(thread, "tid"), name);
    if (first(track, "parent"))
        note("open", number_in(track, "parent"), NULL);
}

static void read_perfetto_interned(json_t *interned) {
    const char *table;
    json_t *items, *item;
    size_t i;
    json_object_foreach(interned, table, items) {
        json_array_foreach(items, i, item) {
            note(table, number_in(item, "id"), item);
        }
    }
}

static const char *perfetto_value(const json_t *message) {
    const char *const fields[] = {"text", "real", "integer", "unsigned"};
    for (size_t i = 0; i < TK_LENGTH(fields); i++)
        if (first(message, fields[i]))
            return text_in(message, fields[i]);
    return "";
}

static void put_annotations(const json_t *event) {
    size_t i;
    json_t *annotation;
    json_array_foreach(json_object_get(event, "annotation"), i, annotation) {
        tk_put_format(&facts, " %s=%s", text_in(annotation, "name"), perfetto_value(annotation));
    }
}

static double perfetto_time(const json_t *packet) {
    return (double)number_in(packet, "time") / 1000;
}

static void read_perfetto_event(json_t *packet) {
    enum { BEGIN = 1, END, INSTANT, COUNTER };
    const json_t *event = first(packet, "event");
    int64_t type = number_in(event, "type"), track = number_in(event, "track");
    json_t *open = note("open", track, NULL);
    if (type == COUNTER) {
        tk_put_format(&facts, "counter %s %.9g %s|", lane_name(track), perfetto_time(packet),
                      perfetto_value(event));
        return;
    }
    if (type != END)
        json_array_append(open, packet);
    if (type == BEGIN)
        return;
    const json_t *opening = json_array_get(open, json_array_size(open) - 1),
                 *begin = first(opening, "event");
    int64_t name = number_in(begin, "name_id");
    put_slice(lane_name(track),
              name ? text_in(note("name", name, NULL), "text") : text_in(begin, "name"),
              perfetto_time(opening), perfetto_time(packet));
    put_annotations(type == END ? begin : NULL);
    put_annotations(event);
    tk_put_byte(&facts, '|');
    json_array_remove(open, json_array_size(open) - 1);
    bool arrives = first(event, "last_flow");
    if (arrives || first(event, "flow"))
        put_arrow(number_in(event, arrives ? "last_flow" : "flow"), arrives, lane_name(track),
                  perfetto_time(packet));
}

static void read_perfetto_sample(const json_t *packet) {
    const json_t *sample = first(packet, "sample");
    tk_put_format(&facts, "sample %s %.9g ",
                  json_string_value(note("tid", number_in(sample, "tid"), NULL)),
                  perfetto_time(packet));
    size_t i;
    json_t *id;
    json_array_foreach(json_object_get(note("stack", number_in(sample, "stack"), NULL), "frame"), i,
                       id) {
        const json_t *frame = note("frame", as_number(id), NULL);
        note("mapping", number_in(frame, "mapping"), NULL);
        tk_put_format(&facts, "%s;",
                      text_in(note("function", number_in(frame, "function"), NULL), "text"));
    }
    facts.items[facts.count - 1] = '|';
}

static void read_perfetto_packet(json_t *packet, bool is_first) {
    if (number_in(packet, "sequence") != 1 || number_in(packet, "flags") != (is_first ? 1 : 2))
        ck_abort_msg("a packet is outside the sequence");
    read_perfetto_interned(first(packet, "interned"));
    if (first(packet, "track"))
        read_perfetto_track(first(packet, "track"));
    else if (first(packet, "event"))
        read_perfetto_event(packet);
    else if (first(packet, "sample"))
        read_perfetto_sample(packet);
}

const char *facts_of(tracekit_export_format format, const tracekit_query *query) {
    export_to("out", (tracekit_export_options){.format = format}, query);
    json_error_t error = {0};
    json_t *file = format == TRACEKIT_FORMAT_PERFETTO
                       ? decode_protobuf("Trace", "out")
                       : json_load_file("out", JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(file, "%s", error.text);
    notes = json_object();
    facts.count = 0;
    tk_put_byte(&facts, '|');
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(file, "traceEvents"), i, item) {
        read_chrome_event(item);
    }
    json_array_foreach(json_object_get(file, "threads"), i, item) {
        read_gecko_thread(item);
    }
    json_array_foreach(json_object_get(file, "packet"), i, item) {
        read_perfetto_packet(item, i == 0);
    }
    json_decref(notes);
    json_decref(file);
    return tk_buffer_text(&facts);
}
