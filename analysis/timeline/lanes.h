/* A timeline while it is being built: lanes of rows, in which the pieces of a span that crossed
 * chunks are joined, and spans too small to see are merged. Failure is sticky. */
#ifndef TK_ANALYSIS_TIMELINE_LANES_H
#define TK_ANALYSIS_TIMELINE_LANES_H

#include "base/map.h"
#include "format/outline.h"
#include "format/spans.h"

enum { TK_CUT_FLAGS = TK_SPAN_CONTINUED | TK_SPAN_CONTINUES };

struct tk_sample_totals {
    uint64_t samples, frames, deepest;
};

/* A piece's `site` is whatever the source labels it with, and 0 for mixed. A piece is not
 * merged while it has a cut edge, since it may yet grow. */
struct tk_lane {
    uint64_t key;     /* a thread or a fiber */
    const char *name; /* a fiber's */
    uint64_t last_sample;
    struct tk_sample_totals totals;
    size_t depth; /* of the rows, those in use */
    TK_ARRAY(struct tk_outline) rows;
};

/* Set the first three fields and zero the rest. */
struct tk_lanes {
    uint64_t resolution;
    /* Samples' spans are cut wherever their chunk's samples begin and end. They join if they are at
     * most `slack` apart and so do all the spans around them. */
    bool of_samples;
    uint64_t slack;

    TK_ARRAY(struct tk_lane) all;
    size_t used;
    struct tk_map by_key;
    bool failed;
};

/* The lane, which lasts until another is added; NULL on failure. */
struct tk_lane *tk_lane_for(struct tk_lanes *lanes, uint64_t key);

void tk_lane_add_slowly(struct tk_lanes *lanes, struct tk_lane *lane,
                        const struct tk_outline_span *piece);

/* Pieces of one depth must come in time order, with `small` set for the lanes' resolution. */
static inline void tk_lane_add(struct tk_lanes *lanes, struct tk_lane *lane,
                               const struct tk_outline_span *piece) {
    struct tk_outline *row = piece->depth < lane->depth ? &lane->rows.items[piece->depth] : NULL;
    if (row && row->count) {
        struct tk_outline_span *last = &tk_last(row);
        if (!((last->flags | piece->flags) & TK_CUT_FLAGS) && piece->begin >= last->end &&
            tk_outline_absorb(last, piece, lanes->resolution))
            return;
    }
    tk_lane_add_slowly(lanes, lane, piece);
}

static inline void tk_lane_add_span(struct tk_lanes *lanes, struct tk_lane *lane, uint64_t begin,
                                    uint64_t end, uint32_t site, unsigned depth, unsigned flags) {
    tk_lane_add(lanes, lane,
                &(struct tk_outline_span){.begin = begin,
                                          .end = end,
                                          .busy_ns = end - begin,
                                          .count = 1,
                                          .site = site,
                                          .depth = (uint16_t)depth,
                                          .flags = (uint16_t)flags,
                                          .small = end - begin < lanes->resolution});
}

/* Adds a piece that was made at a finer resolution. */
static inline void tk_lane_add_finer(struct tk_lanes *lanes, struct tk_lane *lane,
                                     struct tk_outline_span piece) {
    piece.small = tk_outline_is_small(&piece, lanes->resolution);
    tk_lane_add(lanes, lane, &piece);
}

/* Adds lanes that come later in time, and empties them. */
void tk_lanes_append(struct tk_lanes *lanes, struct tk_lanes *later);
/* Once every sample is in: the cuts at the ends of a row are true ends. */
void tk_row_close_samples(const struct tk_lanes *lanes, struct tk_outline *row);
/* Empties them, and keeps their room. */
void tk_lanes_clear(struct tk_lanes *lanes);
void tk_lanes_free(struct tk_lanes *lanes);

/* Writes them as a digest, with times counted from `time`; and reads one into empty lanes: those
 * with these keys, or with NULL, all. */
void tk_lanes_put(const struct tk_lanes *lanes, uint64_t time, struct tk_buffer *out);
void tk_lanes_take(struct tk_lanes *lanes, uint64_t time, const struct tk_buffer *digest,
                   const struct tk_map *keys);

#endif
