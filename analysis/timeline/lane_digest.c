/* Lanes as a digest. It never leaves the process, so it holds addresses and is read unchecked. */
#include "analysis/timeline/lanes.h"

enum { SMALL_BIT = 16, RUN_BIT = 32 };

static void put_row(const struct tk_outline *row, uint64_t time, struct tk_buffer *out) {
    tk_put_varint(out, row->count);
    TK_EACH (piece, row) {
        bool run = piece->count != 1 || piece->busy_ns != piece->end - piece->begin;
        tk_put_byte(out,
                    (uint8_t)(piece->flags | (piece->small ? SMALL_BIT : 0) | (run ? RUN_BIT : 0)));
        tk_put_varint(out, piece->site);
        tk_put_signed(out, piece->begin - time);
        tk_put_varint(out, piece->end - piece->begin);
        if (run) {
            tk_put_varint(out, piece->count);
            tk_put_varint(out, piece->busy_ns);
        }
        time = piece->end;
    }
}

void tk_lanes_put(const struct tk_lanes *lanes, uint64_t time, struct tk_buffer *out) {
    for (size_t i = 0; i < lanes->used; i++) {
        const struct tk_lane *lane = &lanes->all.items[i];
        tk_put_varint(out, lane->key);
        tk_put_varint(out, (uintptr_t)lane->name);
        tk_put_varint(out, lane->last_sample);
        tk_put_varint(out, lane->totals.samples);
        tk_put_varint(out, lane->totals.frames);
        tk_put_varint(out, lane->totals.deepest);
        tk_put_varint(out, lane->depth);
        for (size_t depth = 0; depth < lane->depth; depth++)
            put_row(&lane->rows.items[depth], time, out);
    }
    out->failed |= lanes->failed;
}

static void take_row(struct tk_lanes *lanes, struct tk_lane *lane, size_t depth, uint64_t time,
                     struct tk_cursor *in) {
    for (uint64_t count = tk_get_varint(in); count--;) {
        uint8_t bits = tk_get_byte(in);
        struct tk_outline_span piece = {
            .depth = (uint16_t)depth, .flags = bits % SMALL_BIT, .small = bits & SMALL_BIT};
        piece.site = (uint32_t)tk_get_varint(in);
        piece.begin = time + tk_get_signed(in);
        piece.end = time = piece.begin + tk_get_varint(in);
        piece.count = bits & RUN_BIT ? tk_get_varint(in) : 1;
        piece.busy_ns = bits & RUN_BIT ? tk_get_varint(in) : piece.end - piece.begin;
        if (lane)
            tk_lane_add_finer(lanes, lane, piece);
    }
}

void tk_lanes_take(struct tk_lanes *lanes, uint64_t time, const struct tk_buffer *digest,
                   const struct tk_map *keys) {
    struct tk_cursor in = tk_cursor_over(digest->items, digest->count);
    while (tk_cursor_left(&in)) {
        uint64_t key = tk_get_varint(&in);
        struct tk_lane *lane = !keys || tk_map_get(keys, key) ? tk_lane_for(lanes, key) : NULL;
        struct tk_lane unwanted, *head = lane ? lane : &unwanted;
        head->name = (const char *)(uintptr_t)tk_get_varint(&in);
        head->last_sample = tk_get_varint(&in);
        head->totals.samples = tk_get_varint(&in);
        head->totals.frames = tk_get_varint(&in);
        head->totals.deepest = tk_get_varint(&in);
        for (size_t depth = 0, count = tk_get_varint(&in); depth < count; depth++)
            take_row(lanes, lane, depth, time, &in);
    }
}
