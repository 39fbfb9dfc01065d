/* The Firefox Profiler's Gecko format, version 24, which it upgrades as it loads. Each thread has
 * its own tables, so they are spooled and written at the end. Times are milliseconds. */
#include "analysis/export/spool.h"
#include "analysis/export/timeline.h"
#include "analysis/labels.h"

enum table { SAMPLES, MARKERS, STACKS, FRAMES, STRINGS, TABLES };
enum category { OTHER, USER, KERNEL, IDLE, SCOPE };
enum { PHASE_INSTANT, PHASE_INTERVAL };

/* The maps give rows, from 1. */
struct thread {
    uint32_t tid;
    const char *name;
    uint32_t string_count;
    struct tk_map site_strings, frames, stacks; /* by site; label; caller's row and frame's */
    struct tk_map paths;
};

struct firefox {
    struct tk_export *export;
    struct tk_spool spool;
    struct tk_labels labels;
    TK_ARRAY(struct thread) threads; /* by lane id - 1 */
    TK_ARRAY(uint32_t) steps;
    struct tk_buffer text;
    struct tk_arena names;
    uint64_t last_marker_end;
};

static struct tk_json *next_item(struct firefox *firefox, struct thread *thread, enum table table) {
    return tk_spool_item(&firefox->spool,
                         (size_t)(thread - firefox->threads.items) * TABLES + table);
}

static struct tk_json *begin_row(struct firefox *firefox, struct thread *thread, enum table table) {
    struct tk_json *json = next_item(firefox, thread, table);
    tk_json_array(json, NULL);
    return json;
}

static void put_time(struct tk_json *json, const char *key, uint64_t ns) {
    tk_json_fixed(json, key, (int64_t)ns, 6);
}

static void put_row_or_null(struct tk_json *json, uint64_t row) {
    if (row)
        tk_json_unsigned(json, NULL, row - 1);
    else
        tk_json_null(json, NULL);
}

static void add_lane(void *context, const struct tk_export_lane *lane) {
    struct firefox *firefox = context;
    struct thread thread = {.tid = lane->tid,
                            .name = tk_arena_format(&firefox->names, "%s", lane->name)};
    if (!tk_extend(&firefox->spool.lists, (size_t)lane->id * TABLES) ||
        !tk_push(&firefox->threads, thread))
        firefox->export->json.buffer.failed = true;
}

/* NULL once the export has failed. */
static struct thread *thread_of(struct firefox *firefox, const struct tk_export_lane *lane) {
    return firefox->export->json.buffer.failed ? NULL : &firefox->threads.items[lane->id - 1];
}

static uint32_t add_string(struct firefox *firefox, struct thread *thread, const char *text) {
    tk_json_string(next_item(firefox, thread, STRINGS), NULL, text);
    return ++thread->string_count;
}

static uint64_t name_row(struct firefox *firefox, struct thread *thread,
                         const struct tk_slice *slice) {
    uint64_t row = slice->site ? tk_map_get(&thread->site_strings, slice->site->id) : 0;
    if (!row) {
        row = add_string(firefox, thread, slice->name);
        if (slice->site)
            tk_map_put(&thread->site_strings, slice->site->id, row);
    }
    return row;
}

static void put_marker_text(struct firefox *firefox, struct tk_json *json,
                            const struct tk_slice *slice) {
    struct tk_json arguments = {.buffer = firefox->text};
    arguments.buffer.count = 0;
    for (size_t i = 0; i < slice->argument_count; i++)
        tk_json_argument(&arguments, &slice->arguments[i]);
    firefox->text = arguments.buffer;
    tk_json_object(json, NULL);
    tk_json_string(json, "type", "Text");
    tk_json_string(json, "name", tk_buffer_text(&firefox->text));
    tk_json_end_object(json);
}

static void add_marker(struct firefox *firefox, const struct tk_slice *slice, unsigned phase) {
    struct thread *thread = thread_of(firefox, slice->lane);
    if (!thread)
        return;
    firefox->last_marker_end = TK_MAX(firefox->last_marker_end, slice->end);
    uint64_t name = name_row(firefox, thread, slice);
    struct tk_json *json = begin_row(firefox, thread, MARKERS);
    put_row_or_null(json, name);
    put_time(json, NULL, slice->begin);
    put_time(json, NULL, slice->end);
    tk_json_unsigned(json, NULL, phase);
    tk_json_unsigned(json, NULL, slice->site ? SCOPE : OTHER);
    if (slice->argument_count)
        put_marker_text(firefox, json, slice);
    else
        tk_json_null(json, NULL);
    tk_json_end_array(json);
}

static void add_slice(void *context, const struct tk_slice *slice) {
    add_marker(context, slice, PHASE_INTERVAL);
}

static void add_instant(void *context, const struct tk_slice *instant) {
    add_marker(context, instant, PHASE_INSTANT);
}

/* The reader splits "function (in library)", if the library's name has no ")". */
static const char *location_of(struct firefox *firefox, const tracekit_label *label) {
    const char *library = label->module;
    if (!*library || strchr(library, ')'))
        return label->name;
    firefox->text.count = 0;
    tk_put_format(&firefox->text, "%s (in %s)", label->name, library);
    return tk_buffer_text(&firefox->text);
}

static uint64_t frame_row(struct firefox *firefox, struct thread *thread, uint32_t label_id,
                          bool idle) {
    bool is_new;
    uint64_t row = tk_export_id(firefox->export, &thread->frames, label_id, &is_new);
    if (!is_new)
        return row;
    const tracekit_label *label = &firefox->labels.all.items[label_id];
    uint32_t location = add_string(firefox, thread, location_of(firefox, label));
    struct tk_json *json = begin_row(firefox, thread, FRAMES);
    put_row_or_null(json, location);
    tk_put_literal(tk_json_raw(json, NULL), "false,null,null,null,null");
    tk_json_unsigned(json, NULL,
                     idle                                   ? IDLE
                     : label->flags & TRACEKIT_LABEL_KERNEL ? KERNEL
                                                            : USER);
    tk_json_unsigned(json, NULL, 0);
    tk_json_end_array(json);
    return row;
}

/* The row of the stack that is one step longer than the caller's. */
static uint64_t step_row(struct firefox *firefox, struct thread *thread, uint64_t row,
                         enum tk_step_kind kind, uint64_t value) {
    const uint32_t *labels;
    uint32_t count = tk_labels_of(&firefox->labels, kind, value, &labels);
    firefox->export->json.buffer.failed |= !count;
    for (uint32_t i = 0; i < count; i++) {
        bool is_new, idle = kind == TK_STEP_TEXT && value == (uintptr_t)tk_blocked_frame;
        uint64_t caller = row, frame = frame_row(firefox, thread, labels[i], idle);
        row = tk_export_id(firefox->export, &thread->stacks, caller << 32 | frame, &is_new);
        if (is_new) {
            struct tk_json *json = begin_row(firefox, thread, STACKS);
            put_row_or_null(json, caller);
            put_row_or_null(json, frame);
            tk_json_end_array(json);
        }
    }
    return row;
}

static uint64_t stack_row(struct firefox *firefox, struct thread *thread,
                          const struct tk_paths *paths, uint32_t path) {
    uint64_t row = 0;
    for (; path && !(row = tk_map_get(&thread->paths, path));
         path = paths->nodes.items[path].parent)
        if (!tk_push(&firefox->steps, path))
            firefox->export->json.buffer.failed = true;
    for (; firefox->steps.count; firefox->steps.count--) {
        path = tk_last(&firefox->steps);
        row = step_row(firefox, thread, row, paths->nodes.items[path].kind,
                       paths->nodes.items[path].value);
        if (row)
            tk_map_put(&thread->paths, path, row);
    }
    return row;
}

static void add_sample(void *context, const struct tk_export_lane *lane, uint64_t time,
                       const struct tk_sample *sample, const struct tk_paths *stacks,
                       uint32_t stack) {
    struct firefox *firefox = context;
    struct thread *thread = thread_of(firefox, lane);
    if (!thread)
        return;
    uint64_t row = stack_row(firefox, thread, stacks, stack);

    struct tk_json *json = begin_row(firefox, thread, SAMPLES);
    put_row_or_null(json, row);
    put_time(json, NULL, time);
    tk_json_unsigned(json, NULL, 0);
    tk_json_unsigned(json, NULL, sample->blocked ? 0 : sample->weight_ns);
    tk_json_end_array(json);
}

/* The categories are in the order of `enum category`. */
static const char fixed_meta[] =
    "\"version\":24,\"shutdownTime\":null,\"processType\":0,\"stackwalk\":1,\"debug\":0,"
    "\"gcpoison\":0,\"asyncstack\":0,\"presymbolicated\":true,"
    "\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},"
    "\"categories\":[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"User\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Kernel\",\"color\":\"orange\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Idle\",\"color\":\"transparent\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Scope\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}],"
    "\"markerSchema\":[{\"name\":\"Text\",\"display\":[\"marker-chart\",\"marker-table\"],"
    "\"tableLabel\":\"{marker.name} {marker.data.name}\","
    "\"data\":[{\"key\":\"name\",\"label\":\"Details\",\"format\":\"string\",\"searchable\":true}]}]";

static const struct {
    const char *key, *schema;
} tables[] = {
    [SAMPLES] = {"samples", "{\"stack\":0,\"time\":1,\"eventDelay\":2,\"threadCPUDelta\":3}"},
    [MARKERS] =
        {"markers",
         "{\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,\"category\":4,\"data\":5}"},
    [STACKS] = {"stackTable", "{\"prefix\":0,\"frame\":1}"},
    [FRAMES] = {"frameTable",
                "{\"location\":0,\"relevantForJS\":1,\"innerWindowID\":2,\"implementation\":3,"
                "\"line\":4,\"column\":5,\"category\":6,\"subcategory\":7}"},
};

static void write_thread(struct firefox *firefox, size_t index) {
    struct tk_json *json = &firefox->export->json;
    tk_json_object(json, NULL);
    tk_json_string(json, "name", firefox->threads.items[index].name);
    tk_json_string(json, "processName", firefox->export->program);
    tk_json_string(json, "processType", "default");
    tk_json_unsigned(json, "pid", firefox->export->pid);
    tk_json_unsigned(json, "tid", firefox->threads.items[index].tid);
    tk_json_unsigned(json, "registerTime", 0);
    tk_json_null(json, "unregisterTime");
    for (size_t table = 0; table < TK_LENGTH(tables); table++) {
        tk_json_object(json, tables[table].key);
        tk_put_literal(tk_json_raw(json, "schema"), tables[table].schema);
        tk_spool_write(&firefox->spool, index * TABLES + table, "data");
        tk_json_end_object(json);
    }
    tk_spool_write(&firefox->spool, index * TABLES + STRINGS, "stringTable");
    tk_json_end_object(json);
}

static void write_profile(struct firefox *firefox) {
    struct tk_json *json = &firefox->export->json;
    tk_json_object(json, NULL);
    tk_json_object(json, "meta");
    tk_put_literal(tk_json_raw(json, NULL), fixed_meta);
    put_time(json, "interval", firefox->export->sampling.interval_ns);
    put_time(json, "startTime", firefox->export->info->start_unix_ns / 1000000 * 1000000);
    /* Without these, the reader shows only the time from the first sample to the last. */
    uint64_t begin, end;
    tk_selected_range(firefox->export->selection, &begin, &end);
    put_time(json, "profilingStartTime", begin);
    put_time(json, "profilingEndTime", TK_MAX(end, firefox->last_marker_end));
    tk_json_string(json, "product", firefox->export->program);
    tk_json_end_object(json);
    tk_put_literal(tk_json_raw(json, NULL), "\"libs\":[],\"pausedRanges\":[],\"processes\":[]");
    tk_json_array(json, "threads");
    for (size_t i = 0; i < firefox->threads.count; i++)
        write_thread(firefox, i);
    tk_json_end_array(json);
    tk_json_end_object(json);
    tk_put_byte(&json->buffer, '\n');
}

bool tk_export_firefox(struct tk_export *export) {
    struct firefox firefox = {
        .export = export, .spool = {.export = export}, .labels = {.selection = export->selection}};
    bool ok = tk_export_timeline(export, &(struct tk_timeline_writer){.context = &firefox,
                                                                      .lane = add_lane,
                                                                      .slice = add_slice,
                                                                      .instant = add_instant,
                                                                      .sample = add_sample});
    if (ok)
        write_profile(&firefox);
    TK_EACH (thread, &firefox.threads) {
        tk_map_free(&thread->site_strings);
        tk_map_free(&thread->frames);
        tk_map_free(&thread->stacks);
        tk_map_free(&thread->paths);
    }
    tk_array_free(&firefox.threads);
    tk_array_free(&firefox.steps);
    tk_array_free(&firefox.text);
    tk_arena_free(&firefox.names);
    tk_labels_free(&firefox.labels);
    tk_spool_free(&firefox.spool);
    return ok && !firefox.text.failed;
}
