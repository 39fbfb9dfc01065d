/* Turns threads' buffers into chunks. The collector drives it, and so does a reader that has found
 * buffers which their process has not written out. */
#ifndef TK_FORMAT_PACKER_H
#define TK_FORMAT_PACKER_H

#include "base/map.h"
#include "format/events.h"
#include "format/outline.h"
#include "format/records.h"
#include "format/stacks.h"
#include "format/track_codec.h"

/* A reading of the event clock, and the profile's time at that moment. */
struct tk_instant {
    uint64_t ticks, ns;
};

/* One of a stream's buffers. A stream is everything that one writer has written. */
struct tk_block_view {
    uint32_t stream, sequence; /* the sequence counts a stream's blocks from 0, and wraps */
    uint32_t thread;           /* 0 for tracekit's own threads */
    uint32_t index;            /* the caller's name for it */
    uint64_t first_ticks;      /* when it was taken */
    const uint64_t *words;     /* TK_BLOCK_WORDS of them */
    uint64_t last_ticks;       /* set by the packer: no event in it is much later */
};

/* Site 0 marks a pause. */
struct tk_frame_mark {
    uint64_t site, number, time;
};

struct tk_packer {
    /* Set by the caller. */
    uint64_t recording, start_monotonic;
    uint64_t unit_ns;    /* the step in which the clock moves */
    size_t chunk_blocks; /* about how many blocks make a chunk */
    bool ending;         /* the chunk that reaches `now` may be the profile's last */
    void (*finish_stack)(struct tk_record *record, uint64_t *fields, uint64_t *frames);
    void (*frames_seen)(const uint64_t *frames, size_t count);
    TK_ARRAY(struct tk_block_view) blocks; /* every block in use, before each call of tk_pack */

    /* Where the next chunk begins. */
    struct tk_instant begin;
    uint64_t sequence;

    /* What tk_pack made: a chunk of definitions (or nothing), a chunk of data, the indexes of the
     * blocks that it has finished with, and the frame marks that it met. */
    struct tk_buffer definitions, data;
    TK_ARRAY(uint32_t) spent;
    TK_ARRAY(struct tk_frame_mark) marks;
    bool failed; /* memory ran short; nothing more can be packed */

    /* Private. */
    TK_ARRAY(struct tk_stream *) streams;   /* by id */
    TK_ARRAY(struct tk_stream *) switching; /* a heap, by the time at which each enters a fiber */
    struct tk_map fibers;                   /* suspended, with open scopes */
    struct tk_record_writer topics[TK_TOPIC_NESTING];
    struct tk_stacks_writer stacks;
    struct tk_scope_section scopes;
    struct tk_outliner coarse;
    struct tk_outline fine;
    struct tk_chunk_writer chunk;
    uint64_t cut, plain_ticks, units_per_tick, last_unit; /* of the chunk being made */
    uint64_t earliest, latest, newest_unit;
};

/* Whether the blocks hold anything that has not been packed. */
bool tk_packer_has_events(struct tk_packer *packer);

/* Makes one chunk that ends at `now`, or sooner where there is too much for one, and then returns
 * false. With `writers_gone`, it also takes events after `now`. */
bool tk_pack(struct tk_packer *packer, struct tk_instant now, bool writers_gone);

/* The first block of a stream that has not been spent. */
uint32_t tk_packer_next_sequence(const struct tk_packer *packer, uint32_t stream);
/* Forgets a stream whose writer and blocks have gone. */
void tk_packer_remove_stream(struct tk_packer *packer, uint32_t stream);
/* Begins another recording at `ticks`: the streams keep their places, and no scope is open. */
void tk_packer_restart(struct tk_packer *packer, uint64_t ticks);
void tk_packer_free(struct tk_packer *packer);

/* All that another packer needs to go on from here: each stream's place and open scopes, and as
 * many suspended fibers as fit within `limit` bytes. */
void tk_packer_save(const struct tk_packer *packer, size_t limit, struct tk_buffer *checkpoint);
bool tk_packer_restore(struct tk_packer *packer, struct tk_cursor checkpoint);

#endif
