/* Chrome's trace events, as JSON. Times are microseconds, with three decimals. */
#include "analysis/export/timeline.h"

struct chrome {
    struct tk_export *export;
    struct tk_json *json;
    /* The start of a scope's event, which is most of it, by its lane and site. */
    struct tk_map starts;
    struct tk_arena arena;
};

struct start {
    size_t size;
    char text[];
};

static void begin_event(struct chrome *chrome, struct tk_json *json, const char *phase,
                        const char *name, const char *category, uint32_t tid) {
    tk_json_object(json, NULL);
    tk_json_string(json, "ph", phase);
    tk_json_string(json, "name", name);
    tk_json_string(json, "cat", category);
    tk_json_unsigned(json, "pid", chrome->export->pid);
    tk_json_unsigned(json, "tid", tid);
}

static void put_time(struct tk_json *json, const char *key, uint64_t ns) {
    tk_json_fixed(json, key, (int64_t)ns, 3);
}

static void end_event(struct tk_json *json, const struct tk_event_field *arguments, size_t count) {
    if (count) {
        tk_json_object(json, "args");
        for (size_t i = 0; i < count; i++)
            tk_json_argument(json, &arguments[i]);
        tk_json_end_object(json);
    }
    tk_json_end_object(json);
}

static void put_name(struct chrome *chrome, const char *what, uint32_t tid, const char *name) {
    begin_event(chrome, chrome->json, "M", what, "__metadata", tid);
    put_time(chrome->json, "ts", 0);
    end_event(chrome->json, &(struct tk_event_field){"name", TK_EVENT_TEXT, {.text = name}}, 1);
}

static void put_lane(void *context, const struct tk_export_lane *lane) {
    put_name(context, "thread_name", lane->tid, lane->name);
}

static const struct start *scope_start(struct chrome *chrome, const struct tk_slice *slice) {
    uint64_t key = (uint64_t)slice->lane->id << 32 | slice->site->id;
    struct start *start = (struct start *)(uintptr_t)tk_map_get(&chrome->starts, key);
    if (start)
        return start;
    struct tk_json json = {0};
    begin_event(chrome, &json, "X", slice->name, slice->category, slice->lane->tid);
    tk_json_raw(&json, "ts");
    if (!json.buffer.failed &&
        (start = tk_arena_alloc(&chrome->arena, sizeof *start + json.buffer.count))) {
        start->size = json.buffer.count;
        memcpy(start->text, json.buffer.items, start->size);
        tk_map_put(&chrome->starts, key, (uintptr_t)start); /* if it fails, only speed is lost */
    }
    tk_array_free(&json.buffer);
    return start;
}

static void put_slice(void *context, const struct tk_slice *slice) {
    struct chrome *chrome = context;
    struct tk_json *json = chrome->json;
    const struct start *start =
        slice->site && !slice->argument_count ? scope_start(chrome, slice) : NULL;
    if (start) {
        tk_put_bytes(tk_json_raw(json, NULL), start->text, start->size);
        json->follows_value = false;
        put_time(json, NULL, slice->begin);
        tk_put_literal(&json->buffer, ",\"dur\":");
        json->follows_value = false;
        put_time(json, NULL, slice->end - slice->begin);
        tk_put_byte(&json->buffer, '}');
        return;
    }
    begin_event(chrome, json, "X", slice->name, slice->category, slice->lane->tid);
    put_time(json, "ts", slice->begin);
    put_time(json, "dur", slice->end - slice->begin);
    end_event(json, slice->arguments, slice->argument_count);
}

static void put_instant(void *context, const struct tk_slice *instant) {
    struct chrome *chrome = context;
    begin_event(chrome, chrome->json, "I", instant->name, instant->category, instant->lane->tid);
    put_time(chrome->json, "ts", instant->begin);
    tk_json_string(chrome->json, "s", "t");
    end_event(chrome->json, instant->arguments, instant->argument_count);
}

/* An arrow must end on a slice, and no scope need be open there, so it gets one of no length. */
static void put_arrow(void *context, const struct tk_arrow_end *end) {
    struct chrome *chrome = context;
    put_slice(chrome, &end->instant);
    begin_event(chrome, chrome->json, end->arrives ? "f" : "s", end->arrow_name,
                end->instant.category, end->instant.lane->tid);
    put_time(chrome->json, "ts", end->instant.begin);
    tk_json_unsigned(chrome->json, "id", end->arrow);
    if (end->arrives)
        tk_json_string(chrome->json, "bp", "e");
    end_event(chrome->json, NULL, 0);
}

static void put_counter(void *context, const struct tk_counter_value *counter) {
    struct chrome *chrome = context;
    begin_event(chrome, chrome->json, "C", counter->name, "counter", chrome->export->pid);
    put_time(chrome->json, "ts", counter->time);
    end_event(chrome->json, &counter->value, 1);
}

bool tk_export_chrome(struct tk_export *export) {
    struct chrome chrome = {.export = export, .json = &export->json};
    tk_json_object(chrome.json, NULL);
    tk_json_array(chrome.json, "traceEvents");
    put_name(&chrome, "process_name", export->pid, export->program);
    bool ok = tk_export_timeline(export, &(struct tk_timeline_writer){.context = &chrome,
                                                                      .lane = put_lane,
                                                                      .slice = put_slice,
                                                                      .instant = put_instant,
                                                                      .arrow = put_arrow,
                                                                      .counter = put_counter});
    tk_json_end_array(chrome.json);
    tk_json_string(chrome.json, "displayTimeUnit", "ns");
    tk_json_end_object(chrome.json);
    tk_put_byte(&export->json.buffer, '\n');
    tk_map_free(&chrome.starts);
    tk_arena_free(&chrome.arena);
    return ok;
}
