/* Outlines: a chunk's spans with those too small to see merged, so that a zoomed-out view decodes
 * no scopes. Only chunks with many scopes have them. */
#ifndef TK_FORMAT_OUTLINE_H
#define TK_FORMAT_OUTLINE_H

#include "format/chunk.h"

/* An outline's resolution is the chunk's length over this, rounded up. */
enum { TK_FINE_OUTLINE_STEPS = 128, TK_COARSE_OUTLINE_STEPS = 2 };

/* One span, or a run of them at one depth of one thread. */
struct tk_outline_span {
    uint64_t begin, end;
    uint64_t busy_ns; /* the spans' total length */
    uint64_t count;   /* how many spans: a scope that crosses chunks has one in each */
    uint32_t site;    /* 0 when they differ */
    uint32_t thread;
    uint16_t depth;
    uint16_t flags; /* tk_span_flags: how the first span began and the last one ended */
    bool small;     /* each of its spans is shorter than the resolution */
};

struct tk_outline {
    struct tk_outline_span *items; /* those of one thread and depth are in time order */
    size_t count, capacity;
};

/* The rule of merging: `next` joins `run` when both are small and the gap between is too. */
static inline bool tk_outline_absorb(struct tk_outline_span *run,
                                     const struct tk_outline_span *next, uint64_t resolution) {
    if (!run->small || !next->small || next->begin - run->end >= resolution)
        return false;
    run->end = next->end;
    run->busy_ns += next->busy_ns;
    run->count += next->count;
    run->site = run->site == next->site ? run->site : 0;
    run->flags = (uint16_t)((run->flags & 3) | (next->flags & 12));
    return true;
}

/* Whether a span, or a run from a finer outline, counts as small at a coarser resolution. */
static inline bool tk_outline_is_small(const struct tk_outline_span *span, uint64_t resolution) {
    return span->small || span->end - span->begin < resolution;
}

/* Merges one thread's spans, which come in time order at each depth. Set `resolution` to begin. */
struct tk_outliner {
    uint64_t resolution;
    struct tk_outline runs; /* by depth: the run that may still grow, if its count is not 0 */
    struct tk_outline done;
    bool failed; /* memory ran short */
};

/* Gives it a run for each depth below this. */
bool tk_outliner_reserve(struct tk_outliner *outliner, size_t depths);
void tk_outliner_add(struct tk_outliner *outliner, struct tk_outline_span span);

/* A shortcut for a whole span that ends within the resolution of a small run at its depth. */
static inline bool tk_outline_extend(struct tk_outline_span *run, uint64_t begin, uint64_t end,
                                     uint32_t site, uint64_t resolution) {
    if (__builtin_expect(!run->small || end - run->end >= resolution, 0))
        return false;
    run->end = end;
    run->busy_ns += end - begin;
    run->count++;
    run->site = run->site == site ? site : 0;
    run->flags &= 3;
    return true;
}

/* Moves the open runs to `done`, ready for another thread. */
void tk_outliner_flush(struct tk_outliner *outliner);
void tk_outliner_free(struct tk_outliner *outliner);

/* The chunk's `begin` must be set. */
void tk_outline_encode(const struct tk_outline *outline, unsigned section,
                       struct tk_chunk_writer *chunk);
/* Replaces the outline's items. False when the section is malformed or memory ran short. */
bool tk_outline_decode(const struct tk_buffer *section, uint64_t chunk_begin, uint64_t chunk_end,
                       struct tk_outline *outline);

#endif
