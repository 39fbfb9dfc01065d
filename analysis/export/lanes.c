#include "analysis/export/lanes.h"

/* Linux gives out no tid from here on. */
enum { FIRST_MADE_UP_TID = 1 << 22, MAX_SLICE_ARGUMENTS = 3 };

static uint64_t lane_key(enum tk_lane_kind kind, uint32_t index) {
    return (uint64_t)kind << 32 | index;
}

static struct tk_lane_state *add_lane(struct tk_lanes *lanes, uint64_t key,
                                      struct tk_export_lane lane) {
    struct tk_lane_state *state = tk_arena_alloc(&lanes->arena, sizeof *state);
    if (!state || !lane.name || !tk_push(&lanes->all, state))
        return NULL;
    lane.id = (uint32_t)lanes->all.count;
    if (!lane.tid || lane.tid >= FIRST_MADE_UP_TID || tk_map_get(&lanes->tids, lane.tid))
        lane.tid = FIRST_MADE_UP_TID + lane.id;
    if (!tk_map_put(&lanes->tids, lane.tid, 1) ||
        !tk_map_put(&lanes->by_key, key, (uintptr_t)state))
        return NULL;
    state->lane = lane;
    lanes->writer->lane(lanes->writer->context, &state->lane);
    return state;
}

static struct tk_lane_state *find_lane(const struct tk_lanes *lanes, uint64_t key) {
    return (struct tk_lane_state *)tk_map_get(&lanes->by_key, key);
}

struct tk_lane_state *tk_thread_lane(struct tk_lanes *lanes, enum tk_lane_kind kind,
                                     uint32_t thread) {
    struct tk_lane_state *state = find_lane(lanes, lane_key(kind, thread));
    if (state)
        return state;
    const struct tk_selection *selection = lanes->export->selection;
    struct tk_export_lane lane = {.name = tk_thread_name(selection, thread)};
    if (kind == TK_LANE_THREAD) {
        const struct tk_thread_info *info = tk_dictionary_thread(selection->dictionary, thread);
        lane.tid = info ? info->tid : 0;
        lane.is_thread = true;
    } else {
        static const char *const endings[] = {
            [TK_LANE_FIBERS] = "fibers", [TK_LANE_LOCKS] = "lock waits", [TK_LANE_STATE] = "state"};
        struct tk_lane_state *own = tk_thread_lane(lanes, TK_LANE_THREAD, thread);
        if (!own)
            return NULL;
        lane.thread = &own->lane;
        lane.name = tk_arena_format(&lanes->arena, "%s: %s", lane.name, endings[kind]);
    }
    return add_lane(lanes, lane_key(kind, thread), lane);
}

struct tk_lane_state *tk_process_lane(struct tk_lanes *lanes, enum tk_lane_kind kind,
                                      uint32_t index, const char *name, const char *ending) {
    struct tk_lane_state *state = find_lane(lanes, lane_key(kind, index));
    if (state)
        return state;
    struct tk_export_lane lane = {.name = tk_arena_format(&lanes->arena, "%s%s", name, ending)};
    return add_lane(lanes, lane_key(kind, index), lane);
}

bool tk_clip_slice(const struct tk_lanes *lanes, struct tk_slice *slice) {
    const struct tk_selection *selection = lanes->export->selection;
    if (slice->end <= slice->begin) {
        slice->end = slice->begin;
        return tk_selects_time(selection, slice->begin);
    }
    slice->begin = TK_MAX(slice->begin, selection->begin);
    slice->end = TK_MIN(slice->end, selection->end);
    return slice->begin < slice->end;
}

static void write_with(struct tk_lanes *lanes, struct tk_open_slice *open,
                       void (*write)(void *, const struct tk_slice *)) {
    if (!(open->has_value || open->text.count || open->continues)) {
        write(lanes->writer->context, &open->slice);
        return;
    }
    struct tk_event_field arguments[MAX_SLICE_ARGUMENTS];
    struct tk_slice slice = open->slice;
    size_t count = 0;
    if (open->has_value)
        arguments[count++] = (struct tk_event_field){"value", TK_EVENT_REAL, {.real = open->value}};
    if (open->text.count)
        arguments[count++] = tk_text_argument("text", tk_buffer_text(&open->text));
    if (open->continues)
        arguments[count++] = tk_number_argument("unfinished", 1);
    slice.arguments = arguments;
    slice.argument_count = count;
    write(lanes->writer->context, &slice);
}

static void close_from(struct tk_lanes *lanes, struct tk_lane_state *lane, size_t depth) {
    const struct tk_timeline_writer *writer = lanes->writer;
    while (lane->depth > depth) {
        struct tk_open_slice *open = &lane->open.items[--lane->depth];
        if (!open->written)
            write_with(lanes, open, writer->end ? writer->end : writer->slice);
    }
}

struct tk_open_slice *tk_slice_open(struct tk_lanes *lanes, struct tk_lane_state *lane,
                                    size_t depth, const struct tk_slice *slice) {
    close_from(lanes, lane, depth);
    if (!tk_extend(&lane->open, lane->depth + 1))
        return NULL;
    struct tk_open_slice *open = &lane->open.items[lane->depth++];
    open->slice = *slice;
    open->slice.lane = &lane->lane;
    open->continues = open->written = open->has_value = false;
    open->text.count = 0;
    if (!slice->site) {
        open->name.count = 0;
        tk_put_literal(&open->name, slice->name);
        open->slice.name = tk_buffer_text(&open->name);
    }
    if (lanes->writer->begin)
        lanes->writer->begin(lanes->writer->context, &open->slice);
    return open;
}

void tk_slice_settle(struct tk_lanes *lanes, struct tk_open_slice *open) {
    if (lanes->writer->slice && !open->continues) {
        write_with(lanes, open, lanes->writer->slice);
        open->written = true;
    }
    open->slice.argument_count = 0; /* they were the caller's */
}

bool tk_slice_add(struct tk_lanes *lanes, struct tk_lane_state *lane, size_t depth,
                  struct tk_slice slice) {
    if (!lane)
        return false;
    if (!tk_clip_slice(lanes, &slice))
        return true;
    struct tk_open_slice *open = tk_slice_open(lanes, lane, depth, &slice);
    if (open)
        tk_slice_settle(lanes, open);
    return open && tk_export_drain(lanes->export);
}

bool tk_instant_add(struct tk_lanes *lanes, struct tk_lane_state *lane, uint64_t time,
                    struct tk_slice instant) {
    if (lane && tk_selects_time(lanes->export->selection, time)) {
        instant.lane = &lane->lane;
        instant.begin = instant.end = time;
        lanes->writer->instant(lanes->writer->context, &instant);
    }
    return lane && tk_export_drain(lanes->export);
}

bool tk_arrow_add(struct tk_lanes *lanes, const char *name, const struct tk_slice *from,
                  const struct tk_slice *to) {
    const struct tk_selection *selection = lanes->export->selection;
    if (!tk_selects_time(selection, from->begin) || !tk_selects_time(selection, to->begin))
        return true;
    lanes->arrows++;
    lanes->writer->arrow(lanes->writer->context,
                         &(struct tk_arrow_end){*from, name, lanes->arrows, false});
    lanes->writer->arrow(lanes->writer->context,
                         &(struct tk_arrow_end){*to, name, lanes->arrows, true});
    return tk_export_drain(lanes->export);
}

void tk_lanes_finish(struct tk_lanes *lanes) {
    TK_EACH (lane, &lanes->all) {
        close_from(lanes, *lane, 0);
        tk_export_drain(lanes->export);
        TK_EACH (open, &(*lane)->open) {
            lanes->export->json.buffer.failed |= open->name.failed || open->text.failed;
            tk_array_free(&open->name);
            tk_array_free(&open->text);
        }
        tk_array_free(&(*lane)->open);
    }
    tk_array_free(&lanes->all);
    tk_map_free(&lanes->by_key);
    tk_map_free(&lanes->tids);
    tk_arena_free(&lanes->arena);
}
