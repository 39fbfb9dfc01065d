#include "format/track_codec.h"

enum { MAX_OPERATIONS = 1 << 23 };

void tk_track_reader_init(struct tk_track_reader *reader, const struct tk_buffer *section,
                          uint64_t chunk_begin, uint64_t chunk_end) {
    struct tk_cursor columns[1 + TK_TRACK_COLUMNS];
    *reader = (struct tk_track_reader){.begin = chunk_begin, .end = chunk_end};
    reader->failed = !tk_split_columns(section, columns, TK_LENGTH(columns));
    reader->directory = columns[0];
    memcpy(reader->columns, columns + 1, sizeof reader->columns);
    if (tk_cursor_left(&reader->directory)) {
        reader->unit = tk_get_bounded(&reader->directory, UINT32_MAX);
        reader->failed |= !reader->unit;
    }
}

uint32_t tk_track_next(struct tk_track_reader *reader) {
    if (reader->failed || !tk_cursor_left(&reader->directory))
        return 0;
    uint32_t previous = reader->thread;
    reader->thread = (uint32_t)tk_get_bounded(&reader->directory, UINT32_MAX);
    for (unsigned i = 0; i < TK_TRACK_COLUMNS; i++) {
        reader->track[i] = tk_get_bytes(&reader->columns[i], tk_get_varint(&reader->directory));
        reader->failed |= reader->track[i].failed;
    }
    reader->failed |= reader->directory.failed || reader->thread <= previous ||
                      tk_cursor_left(&reader->track[TK_TRACK_OPERATIONS]) > MAX_OPERATIONS;
    return reader->failed ? 0 : reader->thread;
}

/* The innermost open span and the spans so far. Kept apart from the rest so that it lives in
 * registers. */
struct walk {
    struct tk_span *spans;
    uint32_t count, open, depth;
    uint32_t floor; /* the depth at which the current fiber's scopes begin */
};

static inline void open_span(struct walk *walk, uint64_t time, uint32_t site, uint16_t flags,
                             uint32_t past) {
    walk->spans[walk->count] = (struct tk_span){.begin = time,
                                                .site = site,
                                                .parent = walk->open,
                                                .past = past,
                                                .depth = (uint16_t)walk->depth++,
                                                .flags = flags};
    walk->open = walk->count++;
}

static inline struct tk_span *close_span(struct walk *walk, uint64_t time) {
    struct tk_span *span = &walk->spans[walk->open];
    span->end = time;
    walk->open = span->parent;
    if (--walk->depth)
        walk->spans[walk->open].children_ns += time - span->begin;
    return span;
}

static bool in_fiber(const struct tk_track *track) {
    return track->runs.count && tk_last(&track->runs).flags & TK_SPAN_CONTINUES;
}

static void close_run(struct tk_track *track, uint64_t time, uint32_t span_count) {
    tk_last(&track->runs).end = time;
    tk_last(&track->runs).span_count = span_count - tk_last(&track->runs).first_span;
}

static bool carry_span(struct tk_track *track, struct walk *walk, struct tk_cursor *operands,
                       uint64_t time, uint16_t flags) {
    uint32_t site = (uint32_t)tk_get_bounded(operands, TK_MAX_SITES - 1);
    uint64_t age = tk_get_bounded(operands, time), running = age - tk_get_bounded(operands, age);
    struct tk_span_past past = {time - age, running, tk_get_bounded(operands, running)};
    if (walk->depth == TK_MAX_SCOPE_DEPTH || !tk_push(&track->pasts, past))
        return false;
    open_span(walk, time, site, flags, (uint32_t)track->pasts.count - 1);
    return true;
}

static bool enter_fiber(struct tk_track *track, struct walk *walk, struct tk_cursor *operands,
                        uint64_t time, uint16_t flags) {
    struct tk_fiber_run run = {.fiber = tk_get_varint(operands),
                               .begin = time,
                               .first_span = walk->count,
                               .depth = (uint16_t)walk->depth,
                               .flags = flags | TK_SPAN_CONTINUES};
    run.name = tk_get_string(operands);
    walk->floor = walk->depth;
    return !in_fiber(track) && tk_push(&track->runs, run);
}

static bool leave_fiber(struct tk_track *track, struct walk *walk, uint64_t time) {
    if (!in_fiber(track))
        return false;
    while (walk->depth > walk->floor)
        close_span(walk, time)->flags |= TK_SPAN_SUSPENDED;
    walk->floor = 0;
    close_run(track, time, walk->count);
    tk_last(&track->runs).flags &= (uint16_t)~TK_SPAN_CONTINUES;
    return true;
}

__attribute__((noinline)) static bool rare_operation(struct tk_track *track, struct walk *walk,
                                                     struct tk_cursor *operands, unsigned operation,
                                                     uint64_t time) {
    switch (operation) {
    case TK_TRACK_FIBER_ENTER:
        return enter_fiber(track, walk, operands, time, 0);
    case TK_TRACK_FIBER_LEAVE:
        return leave_fiber(track, walk, time);
    case TK_TRACK_FIBER_CONTINUE:
        return enter_fiber(track, walk, operands, time, TK_SPAN_CONTINUED);
    case TK_TRACK_CONTINUE:
        return carry_span(track, walk, operands, time, TK_SPAN_CONTINUED);
    case TK_TRACK_RESUME:
        return carry_span(track, walk, operands, time, TK_SPAN_RESUMED);
    default:
        return false;
    }
}

/* A varint, with its place in `*at` so that it stays in a register. Most take one byte or two. */
static inline uint64_t take_delta(const uint8_t **at, struct tk_cursor *column) {
    const uint8_t *bytes = *at;
    if (__builtin_expect(column->end - bytes >= 2, 1)) {
        if (bytes[0] < 0x80)
            return *(*at)++;
        if (bytes[1] < 0x80) {
            *at += 2;
            return (bytes[0] & 0x7fu) | (unsigned)bytes[1] << 7;
        }
    }
    column->at = bytes;
    uint64_t delta = tk_get_bounded(column, TK_MAX_TIME);
    *at = column->at;
    return delta;
}

/* Every operation but END, which is 0, may open a span. This counts them eight at a time. */
static size_t most_spans(struct tk_cursor operations) {
    const uint64_t ones = UINT64_MAX / 255;
    size_t most = 0;
    for (uint64_t word; tk_cursor_left(&operations) >= sizeof word; operations.at += sizeof word) {
        memcpy(&word, operations.at, sizeof word);
        most += ((((word & 127 * ones) + 127 * ones) | word) >> 7 & ones) * ones >> 56;
    }
    return most + tk_cursor_left(&operations);
}

static bool decode(struct tk_track_reader *reader, struct tk_track *track) {
    struct tk_cursor *columns = reader->track, *operands = &columns[TK_TRACK_OPERANDS];
    const struct tk_cursor operations = columns[TK_TRACK_OPERATIONS];
    const uint64_t begin = reader->begin, unit = reader->unit, last = (reader->end - begin) / unit;
    size_t most = most_spans(operations);
    if (!tk_reserve(&track->spans, most))
        return false;

    uint32_t recent[TK_TRACK_RECENT_SITES] = {0};
    uint64_t now = 0;
    bool just_began = false;
    struct tk_cursor *leaves = &columns[TK_TRACK_LEAVES], *heads = &columns[TK_TRACK_HEADS],
                     *gaps = &columns[TK_TRACK_GAPS];
    const uint8_t *leaf = leaves->at, *head = heads->at, *gap = gaps->at;
    struct walk walk = {.spans = track->spans.items, .open = TK_NO_PARENT};
    for (const uint8_t *at = operations.at; at < operations.end && now <= last; at++) {
        unsigned operation = *at;
        if (operation == TK_TRACK_END) {
            if (walk.depth == walk.floor)
                return false;
            now += just_began ? take_delta(&leaf, leaves) : take_delta(&gap, gaps);
            close_span(&walk, begin + now * unit);
            just_began = false;
            continue;
        }
        bool begins = operation >= TK_TRACK_BEGIN_RECENT || operation == TK_TRACK_BEGIN;
        if (begins || operation < TK_TRACK_FIBER_CONTINUE) {
            now += just_began ? take_delta(&head, heads) : take_delta(&gap, gaps);
            just_began = begins;
        }
        if (begins) {
            if (operation == TK_TRACK_BEGIN) {
                uint32_t site = (uint32_t)tk_get_bounded(operands, TK_MAX_SITES - 1);
                recent[(operation = site) % TK_TRACK_RECENT_SITES] = site;
            }
            if (walk.depth == TK_MAX_SCOPE_DEPTH)
                return false;
            open_span(&walk, begin + now * unit, recent[operation % TK_TRACK_RECENT_SITES], 0, 0);
        } else {
            struct walk copy = walk;
            if (!rare_operation(track, &copy, operands, operation, begin + now * unit))
                return false;
            walk = copy;
        }
    }
    if (in_fiber(track))
        close_run(track, reader->end, walk.count);
    while (walk.depth)
        close_span(&walk, reader->end)->flags |= TK_SPAN_CONTINUES;
    track->spans.count = walk.count;
    return now <= last && !(operands->failed | leaves->failed | heads->failed | gaps->failed);
}

bool tk_track_decode(struct tk_track_reader *reader, struct tk_track *track) {
    track->thread = reader->thread;
    track->spans.count = track->pasts.count = track->runs.count = 0;
    reader->failed |= !decode(reader, track);
    if (reader->failed)
        track->spans.count = track->pasts.count = track->runs.count = 0;
    return !reader->failed;
}

void tk_track_free(struct tk_track *track) {
    tk_array_free(&track->spans);
    tk_array_free(&track->pasts);
    tk_array_free(&track->runs);
}
