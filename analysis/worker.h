/* A worker's buffers. The profile keeps a few between queries, so that their pages stay warm. */
#ifndef TK_ANALYSIS_WORKER_H
#define TK_ANALYSIS_WORKER_H

#include "analysis/scan.h"
#include "format/outline.h"

#include <errno.h>

/* One chunk's tracks, each decoded when a record first asks for it. */
struct tk_join {
    const struct tk_store_chunk *chunk;
    uint64_t last_use;
    struct tk_buffer section;
    TK_ARRAY(struct tk_join_track {
        struct tk_track_reader reader; /* standing at the track */
        struct tk_track track;
        bool decoded;
        size_t hint; /* how many spans had begun at the time last asked about */
    })
    tracks;
    struct tk_map by_thread;
};

struct tk_worker_scratch {
    struct tk_worker_scratch *next_spare;
    uint64_t visit; /* differs for every chunk that any worker moves to */
    struct tk_store_reader reader;
    uint32_t loaded; /* bits of the sections that are the current chunk's */
    struct tk_buffer sections[TK_SECTION_LIMIT];

    bool reading_tracks, has_stacks;
    bool short_of_memory; /* so something has read as empty that is not */
    struct tk_track_reader tracks;
    struct tk_track track;
    struct tk_stacks stacks;
    struct tk_outline outline;

    struct tk_join joins[3];
    uint64_t join_uses;

    TK_ARRAY(struct tk_digest_entry *) digests; /* that it has been given for this chunk */
    bool digest_is_passing, digest_awaits_names;
    const struct tk_store_chunk *digest_end; /* of the chunks of the one that is being built */
};

/* The chunk's outline in one of its two sections; NULL if it has none. */
const struct tk_outline *tk_worker_outline(struct tk_worker *worker, unsigned section);

/* Reads a section; on failure `out` is empty. */
void tk_worker_read(struct tk_worker *worker, const struct tk_store_chunk *chunk, unsigned section,
                    struct tk_buffer *out);
/* A decoder has failed. It was short of memory if errno, which was 0 before it, says so. */
void tk_worker_note_failure(struct tk_worker *worker, const struct tk_store_chunk *chunk,
                            unsigned section);

void tk_join_free(struct tk_join *join);
void tk_spare_scratch_free(tracekit_profile *profile);

#endif
