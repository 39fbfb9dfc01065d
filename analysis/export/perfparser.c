/* The QPERFSTREAM that Hotspot and Qt Creator read, with the fields that Hotspot 1.3 expects. Each
 * message has a little-endian length, then big-endian fields. Ids count from 0. */
#include "analysis/export/export.h"
#include "analysis/labels.h"
#include "analysis/walk.h"
#include "format/sample_records.h"

enum message {
    THREAD_START,
    THREAD_END,
    COMMAND,
    LOCATION,
    SYMBOL,
    STRING,
    LOST,
    TRACE_POINT_FORMAT = 10,
    ATTRIBUTES,
    CONTEXT_SWITCH,
    SAMPLE,
    TRACE_POINT_SAMPLE
};
enum { STREAM_VERSION = 17 };
/* perf_event_attr's types, and QVariant's. */
enum { HARDWARE, SOFTWARE, TRACE_POINT };
enum { VARIANT_INT = 4, VARIANT_UINT, VARIANT_REAL, VARIANT_BYTES = 12 };

static const uint32_t none = UINT32_MAX;

struct attribute {
    const char *name;
    uint32_t type;
    uint64_t config;
};

struct life_event {
    uint64_t time; /* of an end: one later, so that it follows the thread's last records */
    uint32_t thread;
    bool is_end;
};

struct perfparser {
    struct tk_export *export;
    struct tk_buffer *out;
    struct tk_paths paths;
    struct tk_labels labels;
    struct tk_interner strings, locations, attributes;
    struct tk_map step_locations;
    TK_ARRAY(uint32_t) stack;
    uint8_t guessed; /* how many of the stack's outer frames */
    /* Starts and ends of threads, latest first: the next to write is the last. */
    TK_ARRAY(struct life_event) lives;
};

static void put_number(struct tk_buffer *out, uint64_t value, size_t size) {
    uint64_t swapped = __builtin_bswap64(value);
    tk_put_bytes(out, (const char *)&swapped + sizeof swapped - size, size);
}

static void put_word(struct tk_buffer *out, uint32_t value) {
    put_number(out, value, sizeof value);
}

static void patch_word(struct tk_buffer *out, size_t end, uint32_t stored) {
    if (!out->failed)
        memcpy(out->items + end - sizeof stored, &stored, sizeof stored);
}

static void put_text(struct tk_buffer *out, const char *text) {
    put_word(out, 0);
    size_t start = out->count;
    tk_put_text(out, text, TK_TEXT_UTF8);
    patch_word(out, start, __builtin_bswap32((uint32_t)(out->count - start)));
}

static size_t begin_message(struct tk_buffer *out, enum message type) {
    put_word(out, 0);
    size_t start = out->count;
    tk_put_byte(out, type);
    return start;
}

static void end_message(struct tk_buffer *out, size_t start) {
    patch_word(out, start, (uint32_t)(out->count - start));
}

/* Times are CLOCK_MONOTONIC, as perf's are: the readers take 0 for no time at all. */
static size_t begin_record(struct perfparser *stream, enum message type, uint32_t thread,
                           uint64_t time, int32_t cpu) {
    const struct tk_export *export = stream->export;
    const struct tk_thread_info *info = tk_dictionary_thread(export->selection->dictionary, thread);
    size_t message = begin_message(stream->out, type);
    put_word(stream->out, export->pid);
    put_word(stream->out, info && info->tid ? info->tid : thread);
    put_number(stream->out, export->info->start_monotonic_ns + time, 8);
    put_word(stream->out, tk_export_cpu(cpu));
    return message;
}

/* This and the other functions that give ids write a definition, so call them between messages. */
static uint32_t string_id(struct perfparser *stream, const char *text) {
    bool is_new;
    uint32_t id =
        tk_export_intern(stream->export, &stream->strings, text, strlen(text), &is_new) - 1;
    if (is_new) {
        size_t message = begin_message(stream->out, STRING);
        put_word(stream->out, id);
        put_text(stream->out, text);
        end_message(stream->out, message);
    }
    return id;
}

static void put_trace_point(struct perfparser *stream, uint32_t id, uint32_t name) {
    uint32_t system = string_id(stream, "tracekit");
    size_t message = begin_message(stream->out, TRACE_POINT_FORMAT);
    put_word(stream->out, id);
    put_word(stream->out, system);
    put_word(stream->out, name);
    put_word(stream->out, 0);
    end_message(stream->out, message);
}

static uint32_t attribute_id(struct perfparser *stream, struct attribute attribute) {
    const uint64_t key[] = {(uintptr_t)attribute.name, attribute.type};
    bool is_new;
    uint32_t id =
        tk_export_intern(stream->export, &stream->attributes, key, sizeof key, &is_new) - 1;
    if (!is_new)
        return id;
    uint32_t name = string_id(stream, attribute.name);
    if (attribute.type == TRACE_POINT)
        put_trace_point(stream, id, name);
    size_t message = begin_message(stream->out, ATTRIBUTES);
    put_word(stream->out, id);
    put_word(stream->out, attribute.type);
    put_number(stream->out, attribute.type == TRACE_POINT ? id : attribute.config, 8);
    put_word(stream->out, name);
    tk_put_byte(stream->out, false); /* a period, which would stand in for a cost of 0 */
    put_number(stream->out, 0, 8);
    end_message(stream->out, message);
    return id;
}

struct location {
    uint64_t address;
    uint32_t file, line, parent;
    uint32_t symbol, path, is_kernel; /* `symbol` is none in a place within a function */
};

static uint32_t location_id(struct perfparser *stream, struct location location,
                            const char *module) {
    bool is_new;
    uint32_t id =
        tk_export_intern(stream->export, &stream->locations, &location, sizeof location, &is_new) -
        1;
    if (!is_new)
        return id;
    uint32_t binary = string_id(stream, module);
    struct tk_buffer *out = stream->out;
    size_t message = begin_message(out, LOCATION);
    put_word(out, id);
    put_number(out, location.address, 8);
    const uint32_t words[] = {location.file, stream->export->pid,
                              location.line ? location.line : none, none, location.parent};
    for (size_t i = 0; i < TK_LENGTH(words); i++)
        put_word(out, words[i]);
    end_message(out, message);
    if (location.symbol != none) {
        message = begin_message(out, SYMBOL);
        put_word(out, id);
        put_word(out, location.symbol);
        put_word(out, binary);
        put_word(out, location.path);
        tk_put_byte(out, location.is_kernel != 0);
        end_message(out, message);
    }
    return id;
}

/* A place's parent is its function, which has the symbol. An inlined function's parent is the place
 * of its call. */
static uint32_t step_location(struct perfparser *stream, const struct tk_path *step) {
    uint64_t key = tk_hash(&step->value, sizeof step->value, step->kind);
    uint32_t place = (uint32_t)tk_map_get(&stream->step_locations, key) - 1;
    if (place != none)
        return place;
    const struct tk_module_info *module = tk_export_module(stream->export, step);
    const uint32_t *ids;
    uint32_t count = tk_labels_of(&stream->labels, step->kind, step->value, &ids);
    for (uint32_t i = 0; i < count; i++) {
        const tracekit_label *label = &stream->labels.all.items[ids[i]];
        struct location location = {.parent = place,
                                    .is_kernel = label->flags & TRACEKIT_LABEL_KERNEL};
        location.symbol = string_id(stream, label->name);
        location.path = string_id(stream, module ? module->path : "");
        location.file = *label->file ? string_id(stream, label->file) : none;
        location.parent = location_id(stream, location, label->module);
        location.symbol = none;
        location.address = label->address;
        location.line = label->line;
        place = location_id(stream, location, label->module);
    }
    if (!count || !tk_map_put(&stream->step_locations, key, place + UINT64_C(1)))
        stream->out->failed = true;
    return place;
}

/* Everything outside a guessed frame depends on the guess. */
static void define_stack(struct perfparser *stream, uint32_t path) {
    stream->stack.count = stream->guessed = 0;
    for (; path; path = stream->paths.nodes.items[path].parent) {
        const struct tk_path *step = &stream->paths.nodes.items[path];
        if (!tk_push(&stream->stack, step_location(stream, step)))
            stream->out->failed = true;
        if (stream->guessed || (step->kind == TK_STEP_FRAME && (step->value & TK_FRAME_GUESSED)))
            stream->guessed += stream->guessed < UINT8_MAX;
    }
}

struct cost {
    uint32_t attribute;
    uint64_t value;
};

static void put_stack_and_costs(struct perfparser *stream, const struct cost *costs, size_t count) {
    put_word(stream->out, (uint32_t)stream->stack.count);
    TK_EACH (location, &stream->stack) {
        put_word(stream->out, *location);
    }
    tk_put_byte(stream->out, stream->guessed);
    put_word(stream->out, (uint32_t)count);
    for (size_t i = 0; i < count; i++) {
        put_word(stream->out, costs[i].attribute);
        put_number(stream->out, costs[i].value, 8);
    }
}

static const struct attribute cpu_time = {"task-clock", SOFTWARE, 1};

static void put_sample(struct perfparser *stream, const struct tk_record *record,
                       const struct tk_sample *sample, uint32_t path) {
    static const struct attribute blocked_time = {"blocked-time", SOFTWARE, 0};
    static const struct attribute values[TK_SAMPLE_VALUE_COUNT] = {
        [TK_SAMPLE_PAGE_FAULTS] = {"page-faults", SOFTWARE, 2},
        [TK_SAMPLE_CYCLES] = {"cycles", HARDWARE, 0},
        [TK_SAMPLE_INSTRUCTIONS] = {"instructions", HARDWARE, 1},
        [TK_SAMPLE_CACHE_MISSES] = {"cache-misses", HARDWARE, 3}};
    struct cost costs[1 + TK_SAMPLE_VALUE_COUNT] = {
        {attribute_id(stream, sample->blocked ? blocked_time : cpu_time),
         tk_sample_cost(&stream->export->sampling, record).weight}};
    size_t count = 1;
    for (unsigned i = 0; i < TK_SAMPLE_VALUE_COUNT; i++)
        if (sample->values[i])
            costs[count++] = (struct cost){attribute_id(stream, values[i]), sample->values[i]};
    define_stack(stream, path);
    size_t message = begin_record(stream, SAMPLE, record->thread, record->time, sample->cpu);
    put_stack_and_costs(stream, costs, count);
    end_message(stream->out, message);
}

static void put_variant(struct tk_buffer *out, const struct tk_event_field *field) {
    static const uint32_t types[] = {[TK_EVENT_INT] = VARIANT_INT,
                                     [TK_EVENT_UINT] = VARIANT_UINT,
                                     [TK_EVENT_REAL] = VARIANT_REAL,
                                     [TK_EVENT_TEXT] = VARIANT_BYTES};
    put_word(out, types[field->type]);
    tk_put_byte(out, false); /* it is not null */
    if (field->type == TK_EVENT_TEXT)
        put_text(out, field->text);
    else
        put_number(out, field->bits, 8);
}

static void put_event(struct perfparser *stream, const struct tk_record *record,
                      const struct tk_event *event, uint32_t path) {
    const char *name = tk_site_name(stream->export->selection, event->site);
    struct cost cost = {attribute_id(stream, (struct attribute){name, TRACE_POINT, 0}), 1};
    uint32_t keys[TK_MAX_EVENT_FIELDS];
    for (uint32_t i = 0; i < event->field_count; i++)
        keys[i] = string_id(stream, event->fields[i].name);
    define_stack(stream, path);
    size_t message = begin_record(stream, TRACE_POINT_SAMPLE, record->thread, record->time, -1);
    put_stack_and_costs(stream, &cost, 1);
    put_word(stream->out, event->field_count);
    for (uint32_t i = 0; i < event->field_count; i++) {
        put_word(stream->out, keys[i]);
        put_variant(stream->out, &event->fields[i]);
    }
    end_message(stream->out, message);
}

static void put_lives_until(struct perfparser *stream, uint64_t time) {
    struct tk_buffer *out = stream->out;
    for (; stream->lives.count && tk_last(&stream->lives).time <= time; stream->lives.count--) {
        struct life_event life = tk_last(&stream->lives);
        if (life.is_end) {
            end_message(out, begin_record(stream, THREAD_END, life.thread, life.time - 1, -1));
            continue;
        }
        uint32_t name = string_id(stream, tk_thread_name(stream->export->selection, life.thread));
        size_t message = begin_record(stream, THREAD_START, life.thread, life.time, -1);
        put_word(out, stream->export->pid);
        end_message(out, message);
        message = begin_record(stream, COMMAND, life.thread, life.time, -1);
        put_word(out, name);
        end_message(out, message);
    }
}

static bool put_record(void *context, const struct tk_record *record, uint32_t path) {
    struct perfparser *stream = context;
    struct tk_sample sample;
    struct tk_switch change;
    struct tk_event event;
    put_lives_until(stream, record->time);
    if (tk_decode_sample(record, &sample)) {
        put_sample(stream, record, &sample, path);
    } else if (tk_decode_event(record, &event)) {
        put_event(stream, record, &event, path);
    } else if (tk_decode_switch(record, &change)) {
        size_t message =
            begin_record(stream, CONTEXT_SWITCH, record->thread, record->time, change.cpu);
        tk_put_byte(stream->out, change.type != TK_SWITCH_IN);
        end_message(stream->out, message);
    } else if (record->kind == TK_RECORD_LOST_SAMPLES) {
        end_message(stream->out, begin_record(stream, LOST, record->thread, record->time, -1));
    }
    return tk_export_drain(stream->export);
}

static int latest_first(const void *left, const void *right) {
    const struct life_event *a = left, *b = right;
    if (a->time != b->time)
        return TK_COMPARE(b->time, a->time);
    return a->thread != b->thread ? TK_COMPARE(b->thread, a->thread) : b->is_end - a->is_end;
}

static bool list_lives(struct perfparser *stream) {
    const struct tk_selection *selection = stream->export->selection;
    uint64_t begin, end;
    tk_selected_range(selection, &begin, &end);
    TK_EACH (thread, &selection->dictionary->threads) {
        uint64_t start = TK_MAX(thread->begin, begin),
                 stop = thread->end ? thread->end : UINT64_MAX;
        if (!tk_selects_thread(selection, thread->id) || start > TK_MIN(stop, end))
            continue;
        if (!tk_push(&stream->lives, (struct life_event){start, thread->id, false}) ||
            (stop <= end &&
             !tk_push(&stream->lives, (struct life_event){stop + 1, thread->id, true})))
            return false;
    }
    tk_sort(&stream->lives, latest_first);
    return true;
}

bool tk_export_perfparser(struct tk_export *export) {
    struct perfparser stream = {
        .export = export,
        .out = &export->json.buffer,
        .labels = {.selection = export->selection, .grouping = TRACEKIT_BY_ADDRESS}};
    tk_put_string(stream.out, "QPERFSTREAM");
    put_word(stream.out, __builtin_bswap32(STREAM_VERSION));
    attribute_id(&stream, cpu_time);
    struct tk_walk walk = {.topics =
                               TK_SECTION_BIT(TK_TOPIC_SAMPLES) | TK_SECTION_BIT(TK_TOPIC_EVENTS) |
                               TK_SECTION_BIT(TK_TOPIC_SWITCHES) | TK_SECTION_BIT(TK_TOPIC_FAULTS),
                           .context = &stream,
                           .paths = &stream.paths,
                           .path_parts = TK_PATH_STACK,
                           .visit = put_record};
    bool ok = list_lives(&stream) && tk_walk(export->selection, &walk);
    put_lives_until(&stream, UINT64_MAX);
    tk_paths_free(&stream.paths);
    tk_labels_free(&stream.labels);
    tk_interner_free(&stream.strings);
    tk_interner_free(&stream.locations);
    tk_interner_free(&stream.attributes);
    tk_map_free(&stream.step_locations);
    tk_array_free(&stream.stack);
    tk_array_free(&stream.lives);
    return ok;
}
