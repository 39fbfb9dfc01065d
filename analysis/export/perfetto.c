/* Perfetto's protobuf trace: one sequence of packets, with names and stacks interned on first use.
 */
#include "analysis/export/perfetto_proto.h"
#include "analysis/export/protobuf.h"
#include "analysis/export/timeline.h"
#include "analysis/labels.h"

/* A lane's track has the lane's id, plus this; counters' come after any lane's. */
static const uint64_t process_track = 1, first_counter_track = UINT64_C(1) << 32;

/* The header is a key and a length. A pattern has room for the longest ids. */
enum { PACKET_HEADER_SIZE = 2, PATTERN_SIZE = 48 };

struct perfetto {
    struct tk_export *export;
    struct tk_buffer *out;
    struct tk_labels labels;
    struct tk_map sites, counters, stacks, frames, mappings, cpu_times, edges;
    struct tk_arena patterns;
    struct tk_interner functions, source_paths, mapping_paths;
    TK_ARRAY(uint32_t) stack; /* its frames' ids, innermost first */
};

static size_t begin_packet(struct tk_buffer *out, unsigned flags) {
    size_t packet = tk_pb_begin(out, TRACE_PACKET);
    tk_pb_number(out, PACKET_SEQUENCE, 1);
    tk_pb_number(out, PACKET_FLAGS, flags);
    return packet;
}

/* A packet, and the one message in it that is being written. */
struct packet {
    size_t outer, inner;
};

static struct packet begin_message(struct tk_buffer *out, unsigned field) {
    size_t outer = begin_packet(out, NEEDS_STATE);
    return (struct packet){outer, tk_pb_begin(out, field)};
}

static void end_message(struct tk_buffer *out, struct packet packet) {
    tk_pb_end(out, packet.inner);
    tk_pb_end(out, packet.outer);
}

static void end_timed_message(struct tk_buffer *out, struct packet packet, uint64_t time) {
    tk_pb_end(out, packet.inner);
    tk_pb_number(out, PACKET_TIMESTAMP, time);
    tk_pb_end(out, packet.outer);
}

static struct packet begin_track(struct tk_buffer *out, uint64_t uuid) {
    struct packet packet = begin_message(out, PACKET_TRACK);
    tk_pb_number(out, TRACK_UUID, uuid);
    return packet;
}

static void put_start(struct perfetto *perfetto) {
    struct tk_buffer *out = perfetto->out;
    size_t first = begin_packet(out, STATE_CLEARED), defaults = tk_pb_begin(out, PACKET_DEFAULTS);
    size_t sample = tk_pb_begin(out, DEFAULTS_SAMPLE);
    size_t timebase = tk_pb_begin(out, SAMPLE_DEFAULTS_TIMEBASE);
    tk_pb_number(out, TIMEBASE_PERIOD, perfetto->export->sampling.interval_ns);
    tk_pb_number(out, TIMEBASE_COUNTER, TASK_CLOCK);
    tk_pb_end(out, timebase);
    tk_pb_end(out, sample);
    tk_pb_end(out, defaults);
    tk_pb_end(out, first);

    struct packet packet = begin_track(out, process_track);
    size_t process = tk_pb_begin(out, TRACK_PROCESS);
    tk_pb_number(out, PROCESS_PID, perfetto->export->pid);
    tk_pb_string(out, PROCESS_NAME, perfetto->export->program);
    tk_pb_end(out, process);
    end_message(out, packet);
}

static void put_lane(void *context, const struct tk_export_lane *lane) {
    struct perfetto *perfetto = context;
    struct tk_buffer *out = perfetto->out;
    struct packet packet = begin_track(out, process_track + lane->id);
    if (lane->is_thread) {
        size_t thread = tk_pb_begin(out, TRACK_THREAD);
        tk_pb_number(out, THREAD_PID, perfetto->export->pid);
        tk_pb_number(out, THREAD_TID, lane->tid);
        tk_pb_string(out, THREAD_NAME, lane->name);
        tk_pb_end(out, thread);
    } else {
        tk_pb_string(out, TRACK_NAME, lane->name);
        tk_pb_number(out, TRACK_PARENT, process_track + (lane->thread ? lane->thread->id : 0));
    }
    end_message(out, packet);
}

/* This and those that intern below write inside a PACKET_INTERNED message. */
static size_t begin_item(struct tk_buffer *out, unsigned table, uint64_t id) {
    size_t item = tk_pb_begin(out, table);
    tk_pb_number(out, ITEM_ID, id);
    return item;
}

static void put_item(struct tk_buffer *out, unsigned table, uint64_t id, const char *text) {
    size_t item = begin_item(out, table, id);
    tk_pb_string(out, ITEM_TEXT, text);
    tk_pb_end(out, item);
}

/* One id stands for a site's name, category and place. */
static uint64_t site_id(struct perfetto *perfetto, const struct tk_slice *slice) {
    bool is_new;
    uint64_t id = tk_export_id(perfetto->export, &perfetto->sites, slice->site->id, &is_new);
    if (!is_new)
        return id;
    struct tk_buffer *out = perfetto->out;
    struct packet packet = begin_message(out, PACKET_INTERNED);
    put_item(out, INTERNED_NAME, id, slice->name);
    put_item(out, INTERNED_CATEGORY, id, slice->category);
    size_t source = begin_item(out, INTERNED_SOURCE, id);
    tk_pb_string(out, SOURCE_FILE, slice->site->file);
    tk_pb_string(out, SOURCE_FUNCTION, slice->site->function);
    tk_pb_number(out, SOURCE_LINE, slice->site->line);
    tk_pb_end(out, source);
    end_message(out, packet);
    return id;
}

static void put_annotation(struct tk_buffer *out, const struct tk_event_field *argument) {
    size_t annotation = tk_pb_begin(out, EVENT_ANNOTATION);
    tk_pb_string(out, ANNOTATION_NAME, argument->name);
    if (argument->type == TK_EVENT_TEXT)
        tk_pb_string(out, ANNOTATION_TEXT, argument->text);
    else if (argument->type == TK_EVENT_REAL)
        tk_pb_fixed(out, ANNOTATION_REAL, &argument->real);
    else
        tk_pb_number(out, argument->type == TK_EVENT_INT ? ANNOTATION_INT : ANNOTATION_UINT,
                     argument->bits);
    tk_pb_end(out, annotation);
}

static struct packet begin_event(struct perfetto *perfetto, unsigned type,
                                 const struct tk_slice *slice) {
    struct tk_buffer *out = perfetto->out;
    uint64_t site = type != TYPE_END && slice->site ? site_id(perfetto, slice) : 0;
    struct packet packet = begin_message(out, PACKET_EVENT);
    tk_pb_number(out, EVENT_TYPE, type);
    tk_pb_number(out, EVENT_TRACK, process_track + slice->lane->id);
    if (site) {
        tk_pb_number(out, EVENT_NAME_ID, site);
        tk_pb_number(out, EVENT_CATEGORY_ID, site);
        tk_pb_number(out, EVENT_SOURCE_ID, site);
    } else if (type != TYPE_END) {
        tk_pb_string(out, EVENT_NAME, slice->name);
        tk_pb_string(out, EVENT_CATEGORY, slice->category);
    }
    for (size_t i = 0; i < slice->argument_count; i++)
        put_annotation(out, &slice->arguments[i]);
    return packet;
}

/* Nearly all of a trace is edges of scopes, and those of one lane and site differ only in their
 * time. So the first one's packet, up to its time, is kept as a pattern. */
static void put_edge(struct perfetto *perfetto, unsigned type, const struct tk_slice *slice,
                     uint64_t time) {
    struct tk_buffer *out = perfetto->out;
    bool is_plain = slice->site && slice->site->id && !slice->argument_count;
    uint64_t key =
        (uint64_t)slice->lane->id << 32 | (is_plain && type == TYPE_BEGIN ? slice->site->id : 0);
    const uint8_t *pattern = is_plain ? (const uint8_t *)tk_map_get(&perfetto->edges, key) : NULL;
    uint8_t *room = pattern ? tk_buffer_room(out, PATTERN_SIZE) : NULL;
    if (room) {
        memcpy(room, pattern, PATTERN_SIZE);
        size_t start = out->count + PACKET_HEADER_SIZE;
        out->count = start + pattern[PACKET_HEADER_SIZE - 1];
        tk_pb_number(out, PACKET_TIMESTAMP, time);
        tk_pb_end(out, start);
        return;
    }
    struct packet packet = begin_event(perfetto, type, slice);
    tk_pb_end(out, packet.inner);
    size_t size = out->count - packet.outer;
    uint8_t *copy =
        is_plain && !out->failed ? tk_arena_alloc(&perfetto->patterns, PATTERN_SIZE) : NULL;
    if (copy && PACKET_HEADER_SIZE + size <= PATTERN_SIZE) {
        memcpy(copy, out->items + packet.outer - PACKET_HEADER_SIZE, PACKET_HEADER_SIZE + size);
        copy[PACKET_HEADER_SIZE - 1] = (uint8_t)size;
        tk_map_put(&perfetto->edges, key, (uintptr_t)copy);
    }
    tk_pb_number(out, PACKET_TIMESTAMP, time);
    tk_pb_end(out, packet.outer);
}

static void put_begin(void *context, const struct tk_slice *slice) {
    put_edge(context, TYPE_BEGIN, slice, slice->begin);
}

static void put_end(void *context, const struct tk_slice *slice) {
    put_edge(context, TYPE_END, slice, slice->end);
}

static void put_instant(void *context, const struct tk_slice *instant) {
    struct perfetto *perfetto = context;
    end_timed_message(perfetto->out, begin_event(perfetto, TYPE_INSTANT, instant), instant->begin);
}

static void put_arrow(void *context, const struct tk_arrow_end *end) {
    struct perfetto *perfetto = context;
    struct packet packet = begin_event(perfetto, TYPE_INSTANT, &end->instant);
    tk_pb_fixed(perfetto->out, end->arrives ? EVENT_LAST_FLOW : EVENT_FLOW, &end->arrow);
    end_timed_message(perfetto->out, packet, end->instant.begin);
}

static void put_counter(void *context, const struct tk_counter_value *counter) {
    struct perfetto *perfetto = context;
    struct tk_buffer *out = perfetto->out;
    bool is_new;
    uint64_t track = first_counter_track + tk_export_id(perfetto->export, &perfetto->counters,
                                                        (uintptr_t)counter->name, &is_new);
    if (is_new) {
        struct packet packet = begin_track(out, track);
        tk_pb_string(out, TRACK_NAME, counter->name);
        tk_pb_number(out, TRACK_PARENT, process_track);
        size_t description = tk_pb_begin(out, TRACK_COUNTER);
        if (counter->is_bytes)
            tk_pb_number(out, COUNTER_UNIT, UNIT_BYTES);
        tk_pb_end(out, description);
        end_message(out, packet);
    }
    struct packet packet = begin_message(out, PACKET_EVENT);
    tk_pb_number(out, EVENT_TYPE, TYPE_COUNTER);
    tk_pb_number(out, EVENT_TRACK, track);
    if (counter->value.type == TK_EVENT_REAL)
        tk_pb_fixed(out, EVENT_REAL_COUNTER, &counter->value.real);
    else
        tk_pb_number(out, EVENT_COUNTER, counter->value.bits);
    end_timed_message(out, packet, counter->time);
}

static uint32_t text_id(struct perfetto *perfetto, struct tk_interner *texts, unsigned table,
                        const char *text) {
    bool is_new;
    uint32_t id = tk_export_intern(perfetto->export, texts, text, strlen(text), &is_new);
    if (is_new)
        put_item(perfetto->out, table, id, text);
    return id;
}

static void put_build_id(struct tk_buffer *out, uint64_t id, const char *hex) {
    size_t item = begin_item(out, INTERNED_BUILD_ID, id), bytes = tk_pb_begin(out, ITEM_TEXT);
    for (; hex[0] && hex[1]; hex += 2)
        tk_put_byte(out, (uint8_t)strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16));
    tk_pb_end(out, bytes);
    tk_pb_end(out, item);
}

/* `module` is 0 for a frame that is only a remark, such as "(cut stack)". */
static uint64_t mapping_id(struct perfetto *perfetto, uint32_t module) {
    bool is_new;
    uint64_t id = tk_export_id(perfetto->export, &perfetto->mappings, module, &is_new);
    if (!is_new)
        return id;
    const struct tk_module_info *info =
        tk_dictionary_module(perfetto->export->selection->dictionary, module);
    const char *path = info ? info->path + (*info->path == '/') : "[unknown]";
    uint32_t path_id = text_id(perfetto, &perfetto->mapping_paths, INTERNED_MAPPING_PATH, path);
    put_build_id(perfetto->out, id, info ? info->build_id : "");
    size_t mapping = begin_item(perfetto->out, INTERNED_MAPPING, id);
    tk_pb_number(perfetto->out, MAPPING_BUILD_ID, id);
    tk_pb_number(perfetto->out, MAPPING_PATH, path_id);
    tk_pb_end(perfetto->out, mapping);
    return id;
}

static uint32_t frame_id(struct perfetto *perfetto, uint32_t label_id, uint32_t module) {
    bool is_new;
    uint64_t id = tk_export_id(perfetto->export, &perfetto->frames,
                               (uint64_t)module << 32 | label_id, &is_new);
    if (!is_new)
        return (uint32_t)id;
    const tracekit_label *label = &perfetto->labels.all.items[label_id];
    uint32_t function = text_id(perfetto, &perfetto->functions, INTERNED_FUNCTION, label->name);
    uint32_t file = text_id(perfetto, &perfetto->source_paths, INTERNED_SOURCE_PATH, label->file);
    uint64_t mapping = mapping_id(perfetto, module);
    struct tk_buffer *out = perfetto->out;
    size_t frame = begin_item(out, INTERNED_FRAME, id);
    tk_pb_number(out, FRAME_FUNCTION, function);
    tk_pb_number(out, FRAME_MAPPING, mapping);
    tk_pb_number(out, FRAME_ADDRESS, label->address);
    if (label->line) {
        tk_pb_number(out, FRAME_FILE, file);
        tk_pb_number(out, FRAME_LINE, label->line);
    }
    tk_pb_end(out, frame);
    return (uint32_t)id;
}

static void put_stack(struct perfetto *perfetto, uint64_t id, const struct tk_paths *paths,
                      uint32_t path) {
    struct tk_buffer *out = perfetto->out;
    struct packet packet = begin_message(out, PACKET_INTERNED);
    perfetto->stack.count = 0;
    for (; path; path = paths->nodes.items[path].parent) {
        const struct tk_path *step = &paths->nodes.items[path];
        uint32_t module = step->kind == TK_STEP_FRAME ? tk_frame_module(step->value) : 0;
        const uint32_t *labels;
        uint32_t count = tk_labels_of(&perfetto->labels, step->kind, step->value, &labels);
        out->failed |= !count;
        while (count--)
            if (!tk_push(&perfetto->stack, frame_id(perfetto, labels[count], module)))
                out->failed = true;
    }
    size_t stack = begin_item(out, INTERNED_STACK, id);
    for (size_t i = perfetto->stack.count; i--;)
        tk_pb_number(out, STACK_FRAME, perfetto->stack.items[i]);
    tk_pb_end(out, stack);
    end_message(out, packet);
}

static void put_sample(void *context, const struct tk_export_lane *lane, uint64_t time,
                       const struct tk_sample *sample, const struct tk_paths *stacks,
                       uint32_t stack) {

    struct perfetto *perfetto = context;
    struct tk_buffer *out = perfetto->out;
    bool is_new;
    uint64_t id = tk_export_id(perfetto->export, &perfetto->stacks, stack, &is_new);
    if (is_new)
        put_stack(perfetto, id, stacks, stack);
    /* The format has no weight, but it has a running total for each CPU. */
    uint32_t cpu = tk_export_cpu(sample->cpu);
    uint64_t cpu_time =
        tk_map_get(&perfetto->cpu_times, cpu) + (sample->blocked ? 0 : sample->weight_ns);
    if (cpu_time)
        out->failed |= !tk_map_put(&perfetto->cpu_times, cpu, cpu_time);

    struct packet packet = begin_message(out, PACKET_SAMPLE);
    tk_pb_number(out, SAMPLE_CPU, cpu);
    tk_pb_number(out, SAMPLE_PID, perfetto->export->pid);
    tk_pb_number(out, SAMPLE_TID, lane->tid);
    tk_pb_number(out, SAMPLE_STACK, id);
    tk_pb_number(out, SAMPLE_MODE, MODE_USER);
    tk_pb_number(out, SAMPLE_TIMEBASE, cpu_time);
    end_timed_message(out, packet, time);
}

bool tk_export_perfetto(struct tk_export *export) {
    struct perfetto perfetto = {
        .export = export,
        .out = &export->json.buffer,
        .labels = {.selection = export->selection, .grouping = TRACEKIT_BY_ADDRESS}};
    put_start(&perfetto);
    bool ok = tk_export_timeline(export, &(struct tk_timeline_writer){.context = &perfetto,
                                                                      .lane = put_lane,
                                                                      .begin = put_begin,
                                                                      .end = put_end,
                                                                      .instant = put_instant,
                                                                      .arrow = put_arrow,
                                                                      .counter = put_counter,
                                                                      .sample = put_sample});
    struct tk_map *maps[] = {&perfetto.sites,  &perfetto.counters, &perfetto.stacks,
                             &perfetto.frames, &perfetto.mappings, &perfetto.cpu_times,
                             &perfetto.edges};
    for (size_t i = 0; i < TK_LENGTH(maps); i++)
        tk_map_free(maps[i]);
    tk_interner_free(&perfetto.functions);
    tk_interner_free(&perfetto.source_paths);
    tk_interner_free(&perfetto.mapping_paths);
    tk_arena_free(&perfetto.patterns);
    tk_labels_free(&perfetto.labels);
    tk_array_free(&perfetto.stack);
    return ok;
}
