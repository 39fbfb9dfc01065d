/* The store's private half. */
#ifndef TK_STORE_SOURCE_H
#define TK_STORE_SOURCE_H

#include "base/descriptor.h"
#include "store/store.h"

#include <errno.h>
#include <pthread.h>

/* What a process's shared memory holds beyond its file, as chunks. */
struct tk_tail {
    struct tk_buffer chunks;
    uint64_t sequence; /* of the first; the file's chunks from here on are superseded */
    bool found;        /* the chunks are whole */
    bool alive;        /* the process is */
};

struct tk_store_source {
    struct tk_descriptor file;
    uint64_t scanned;     /* the end of the last chunk that has been taken in */
    uint64_t unfinished;  /* the part of `skipped_bytes` that lies after that */
    uint64_t definitions; /* the sequence of the newest that have been loaded from the file */
    uint16_t ending;      /* TK_CHUNK_END or TK_CHUNK_RECOVERED, once seen */
    struct tk_tail tail;

    pthread_mutex_t lock; /* for what follows, and the dictionary's symbols and strings */
    struct tk_map damaged;
    struct tk_map symbolizers; /* by module */
};

static inline bool tk_is_shortage(int error) {
    return error == ENOMEM || error == EMFILE || error == ENFILE;
}

bool tk_tail_is_alive(const struct tk_file_header *header);
/* Replaces the tail with what the profile's segment holds now. False, with errno set, if this
 * process lacks the means to look. */
bool tk_tail_read(const struct tk_file_header *header, struct tk_tail *tail);

/* Replaces `out` with a whole chunk as it is stored. False, and noted, if any of it is damaged. */
bool tk_store_read_whole(struct tk_store *store, const struct tk_store_chunk *chunk,
                         struct tk_buffer *out);

void tk_store_close_symbolizers(struct tk_store *store);

/* Appends a dead process's tail to its file, and removes the segment. */
bool tk_store_fold(struct tk_store *store, tracekit_error *error);

#endif
