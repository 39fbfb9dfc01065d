#include "analysis/timeline/lanes.h"

#include "analysis/search.h"

struct tk_lane *tk_lane_for(struct tk_lanes *lanes, uint64_t key) {
    uint64_t known = tk_map_get(&lanes->by_key, key);
    if (known)
        return &lanes->all.items[known - 1];
    if (!tk_extend(&lanes->all, lanes->used + 1) ||
        !tk_map_put(&lanes->by_key, key, lanes->used + 1)) {
        lanes->failed = true;
        return NULL;
    }
    struct tk_lane *lane = &lanes->all.items[lanes->used++];
    *lane = (struct tk_lane){.key = key, .rows = lane->rows};
    return lane;
}

/* Merges a row's last piece into the one before, now that it has stopped changing. */
static void settle(const struct tk_lanes *lanes, struct tk_outline *row) {
    struct tk_outline_span *last = row->count > 1 ? &tk_last(row) : NULL;
    if (last && !((last[-1].flags | last->flags) & TK_CUT_FLAGS) &&
        tk_outline_absorb(last - 1, last, lanes->resolution))
        row->count--;
}

static bool is_run(const struct tk_outline_span *piece) {
    return piece->count > 1 || !piece->site;
}

/* Two pieces meet inside one span. Where a stored outline has merged only one of them into a run,
 * the span stays with the other, and its edge is out by less than the resolution. Returns whether
 * `next` has become part of `last`. */
static bool stitch(const struct tk_lanes *lanes, struct tk_outline_span *last,
                   struct tk_outline_span *next) {
    last->flags &= ~TK_SPAN_CONTINUES;
    next->flags &= ~TK_SPAN_CONTINUED;
    if (is_run(last) != is_run(next)) {
        struct tk_outline_span *run = is_run(last) ? last : next;
        if (run->count > 1) {
            run->count--;
            return false;
        }
        last->site = next->site = last->site | next->site;
    }
    last->site = last->site == next->site ? last->site : 0;
    last->count += next->count - 1;
    last->busy_ns += next->busy_ns;
    last->end = next->end;
    last->flags |= next->flags;
    last->small = is_run(last) || last->end - last->begin < lanes->resolution;
    return true;
}

static struct tk_outline *row_with_room(struct tk_lane *lane, size_t depth) {
    if (!tk_extend(&lane->rows, depth + 1))
        return NULL;
    for (; lane->depth <= depth; lane->depth++)
        lane->rows.items[lane->depth].count = 0;
    struct tk_outline *row = &lane->rows.items[depth];
    return tk_reserve(row, row->count + 1) && row->items ? row : NULL;
}

void tk_lane_add_slowly(struct tk_lanes *lanes, struct tk_lane *lane,
                        const struct tk_outline_span *piece) {
    struct tk_outline *row = row_with_room(lane, piece->depth);
    if (!row) {
        lanes->failed = true;
        return;
    }
    struct tk_outline_span next = *piece, *last = row->count ? &tk_last(row) : NULL;
    if (last && next.begin < last->end) {
        next.begin = last->end;
        next.end = TK_MAX(next.end, next.begin);
    }
    bool joined = last && last->flags & TK_SPAN_CONTINUES && next.flags & TK_SPAN_CONTINUED &&
                  last->end == next.begin && stitch(lanes, last, &next);
    if (last && !joined && lanes->of_samples)
        last->flags &= ~TK_SPAN_CONTINUES;
    settle(lanes, row);
    if (joined)
        return;
    row->items[row->count++] = next;
    settle(lanes, row);
}

/* Fits a piece to the lane's last sample. `*joining` holds while every row above has joined. */
static bool fit_to_samples(const struct tk_lanes *lanes, const struct tk_lane *lane,
                           struct tk_outline_span *piece, bool *joining) {
    uint64_t seam = lane->last_sample;
    bool first = piece->flags & TK_SPAN_CONTINUED;
    bool touches = piece->begin <= tk_later_by(seam, first ? lanes->slack : 0);
    if (first) {
        const struct tk_outline *row =
            piece->depth < lane->depth ? &lane->rows.items[piece->depth] : NULL;
        *joining = *joining && touches && piece->end >= seam && row && row->count &&
                   tk_last(row).end == seam && tk_last(row).site == piece->site &&
                   tk_last(row).flags & TK_SPAN_CONTINUES;
        piece->flags &= *joining ? UINT16_MAX : ~TK_SPAN_CONTINUED;
    }
    if (piece->end < seam)
        return false;
    if (touches) {
        piece->busy_ns = tk_earlier_by(piece->busy_ns + piece->begin, seam);
        piece->begin = seam;
        piece->small = is_run(piece);
    }
    return true;
}

static void append_lane(struct tk_lanes *lanes, struct tk_lane *lane, const struct tk_lane *later) {
    bool has_seam = lanes->of_samples && lane->depth, joining = true;
    for (size_t depth = 0; depth < later->depth; depth++) {
        TK_EACH (item, &later->rows.items[depth]) {
            struct tk_outline_span piece = *item;
            if (!has_seam || fit_to_samples(lanes, lane, &piece, &joining))
                tk_lane_add_finer(lanes, lane, piece);
        }
    }
    lane->name = later->name ? later->name : lane->name;
    lane->last_sample = TK_MAX(lane->last_sample, later->last_sample);
    lane->totals.samples += later->totals.samples;
    lane->totals.frames += later->totals.frames;
    lane->totals.deepest = TK_MAX(lane->totals.deepest, later->totals.deepest);
}

void tk_lanes_append(struct tk_lanes *lanes, struct tk_lanes *later) {
    for (size_t i = 0; i < later->used; i++) {
        const struct tk_lane *from = &later->all.items[i];
        struct tk_lane *lane = from->depth ? tk_lane_for(lanes, from->key) : NULL;
        if (lane)
            append_lane(lanes, lane, from);
    }
    lanes->failed |= later->failed;
    tk_lanes_clear(later);
}

void tk_row_close_samples(const struct tk_lanes *lanes, struct tk_outline *row) {
    size_t count = row->count;
    row->count = 0;
    for (size_t i = 0; i < count; i++) {
        row->items[row->count] = row->items[i];
        row->items[row->count++].flags = 0;
        settle(lanes, row);
    }
}

void tk_lanes_clear(struct tk_lanes *lanes) {
    tk_map_clear(&lanes->by_key);
    lanes->used = 0;
}

void tk_lanes_free(struct tk_lanes *lanes) {
    TK_EACH (lane, &lanes->all) {
        TK_EACH (row, &lane->rows)
            tk_array_free(row);
        tk_array_free(&lane->rows);
    }
    tk_array_free(&lanes->all);
    tk_map_free(&lanes->by_key);
}
