/* The packer's account of which scopes are open on each stream and in each suspended fiber.
 * Whatever a program does with its macros, the tracks that come out of here are well nested. */
#ifndef TK_FORMAT_NESTING_H
#define TK_FORMAT_NESTING_H

#include "format/packer.h"

enum tk_open_flags {
    /* The low bits are TK_SPAN_CONTINUED and TK_SPAN_RESUMED; with either, `past` is set. */
    TK_OPEN_EXPLICIT = 16, /* from TRACEKIT_BEGIN or TRACEKIT_NEXT */
    TK_OPEN_HIDDEN = 32,   /* not recorded; with site 0, any end matches it */
};

struct tk_open_scope {
    uint32_t site, flags;
    uint64_t begin, children_ns; /* of the current span */
    struct tk_span_past past;
};

struct tk_fiber {
    uint64_t id;
    char name[TK_MAX_FIBER_NAME];
    uint32_t thread; /* that ran it last */
    uint32_t count;
    struct tk_open_scope scopes[];
};

struct tk_stream {
    uint32_t id, thread;
    uint32_t sequence, offset;                      /* the next word to pack */
    const struct tk_block_view *block, *blocks_end; /* what is left of it in this pass */
    uint64_t switch_ticks;                          /* while it is in the `switching` heap */

    TK_ARRAY(struct tk_open_scope) open;
    uint32_t depth;    /* of those, how many are not hidden */
    uint32_t floor;    /* how many lie under the current fiber */
    uint64_t too_deep; /* how many more are open, past the limit */
    uint64_t lost;     /* events that have not been reported as such yet */
    bool in_fiber, ran_fiber;
    uint64_t fiber; /* the current one, or else the last */
    char fiber_name[TK_MAX_FIBER_NAME];

    struct tk_track_writer track;
    struct tk_outliner outliner;
};

#define TK_EVENT_TIME_MASK ((UINT64_C(1) << TK_EVENT_TIME_BITS) - 1)
/* The packer's `units_per_tick` has this many bits of fraction. */
enum { TK_RATE_SHIFT = 31 };
#define TK_HALF_UNIT (UINT64_C(1) << (TK_RATE_SHIFT - 1))

/* Times named `now` are in the chunk's units, and are not before the stream's last one. */
static inline uint64_t tk_packer_ns(const struct tk_packer *packer, uint64_t now) {
    return packer->begin.ns + now * packer->unit_ns;
}

/* Room for the scopes and operations that `words` more words can bring. */
bool tk_nesting_reserve(struct tk_packer *packer, struct tk_stream *stream, size_t words);

/* Packs edges for as long as they are the ordinary kind, and returns the first word that is not. */
const uint64_t *tk_nesting_plain_edges(const struct tk_packer *packer, struct tk_stream *stream,
                                       const uint64_t *at, const uint64_t *end);
/* Any edge. */
void tk_nesting_edge(struct tk_packer *packer, struct tk_stream *stream, uint64_t now, unsigned op,
                     uint32_t site);

void tk_nesting_enter_fiber(struct tk_packer *packer, struct tk_stream *stream, uint64_t now,
                            uint64_t fiber, const char *name, size_t name_size);
void tk_nesting_leave_fiber(struct tk_packer *packer, struct tk_stream *stream, uint64_t now);
void tk_nesting_exit_thread(struct tk_packer *packer, struct tk_stream *stream, uint64_t now);

/* Carry the open scopes into a chunk, and out of it. */
void tk_nesting_open_chunk(struct tk_packer *packer, struct tk_stream *stream);
void tk_nesting_close_chunk(struct tk_packer *packer, struct tk_stream *stream, uint64_t end_ns);

/* Lists the scopes of the suspended fibers. */
void tk_nesting_list_suspended(struct tk_packer *packer, uint64_t ns);

/* Stores a record of the stream's thread, with the scope that is open. */
void tk_nesting_note(struct tk_packer *packer, const struct tk_stream *stream,
                     struct tk_record *record);

/* Finds or adds a stream. NULL when memory is short. */
struct tk_stream *tk_packer_stream(struct tk_packer *packer, uint32_t id, uint32_t thread);
/* Keeps a suspended fiber's scopes, which the caller fills in. NULL past the limit on fibers. */
struct tk_fiber *tk_packer_add_fiber(struct tk_packer *packer, uint64_t id, const char *name,
                                     uint32_t thread, uint32_t count);

#endif
