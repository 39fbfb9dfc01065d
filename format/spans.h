/* Scopes as a reader sees them: a chunk's scope section, decoded one thread at a time. */
#ifndef TK_FORMAT_SPANS_H
#define TK_FORMAT_SPANS_H

#include "base/bytes.h"

enum tk_span_flags {
    TK_SPAN_CONTINUED = 1, /* it was running when the chunk began */
    TK_SPAN_RESUMED = 2,   /* its fiber was entered again here */
    TK_SPAN_CONTINUES = 4, /* it was running when the chunk ended */
    TK_SPAN_SUSPENDED = 8, /* its fiber was left here */
};

#define TK_NO_PARENT UINT32_MAX

/* A stretch for which one scope ran on one thread within one chunk. A scope is one span unless it
 * crosses chunks or its fiber is suspended; its last span has neither CONTINUES nor SUSPENDED. */
struct tk_span {
    uint64_t begin, end;  /* nanoseconds since the start */
    uint64_t children_ns; /* the total length of the spans directly inside */
    uint32_t site;
    uint32_t parent; /* an index into the track's spans, below this one's; or TK_NO_PARENT */
    uint32_t past;   /* with CONTINUED or RESUMED, an index into the track's pasts */
    uint16_t depth;  /* 0 for an outermost scope; below TK_MAX_SCOPE_DEPTH */
    uint16_t flags;
};

/* What a scope did before one of its spans. */
struct tk_span_past {
    uint64_t first_begin;
    uint64_t running_ns, children_ns; /* sums over the earlier spans */
};

/* A stretch for which the thread ran a fiber. Its scopes nest inside the thread's own, from
 * `depth`. */
struct tk_fiber_run {
    uint64_t fiber, begin, end;
    const char *name;
    uint32_t first_span, span_count;
    uint16_t depth;
    uint16_t flags; /* CONTINUED and CONTINUES */
};

/* One thread in one chunk. Zero it once, and reuse it for speed. Every thread that has an open
 * scope or a fiber has a track in every chunk, so no chunk needs another. */
struct tk_track {
    uint32_t thread;
    TK_ARRAY(struct tk_span) spans; /* in the order that they began, parents first */
    TK_ARRAY(struct tk_span_past) pasts;
    TK_ARRAY(struct tk_fiber_run) runs;
};

struct tk_track_reader {
    struct tk_cursor directory, columns[5], track[5];
    uint64_t begin, end, unit;
    uint32_t thread;
    bool failed; /* the section is malformed, or memory ran short */
};

/* The section's bytes must outlive the reader and the tracks' fiber names. */
void tk_track_reader_init(struct tk_track_reader *reader, const struct tk_buffer *section,
                          uint64_t chunk_begin, uint64_t chunk_end);
/* The next track's thread, or 0 at the end. Decode it, or just go on to the next. */
uint32_t tk_track_next(struct tk_track_reader *reader);
bool tk_track_decode(struct tk_track_reader *reader, struct tk_track *track);

void tk_track_free(struct tk_track *track);

#endif
