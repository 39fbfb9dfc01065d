/* An open profile: its chunks, its definitions, and whatever its process has not written out yet.
 * A finished file, a dead process's and a running one's all look the same from here. */
#ifndef TK_STORE_STORE_H
#define TK_STORE_STORE_H

#include "format/chunk.h"
#include "store/dictionary.h"

#include <tracekit/error.h>

/* A slice of the whole process's time. Slices never overlap; there are gaps where a flight recorder
 * has dropped chunks or the file is damaged. */
struct tk_store_chunk {
    uint64_t sequence;   /* consecutive where nothing is missing */
    uint64_t begin, end; /* nanoseconds since the start; every span lies within */
    /* Bounds the records' times too, since a record may bring a time of its own. */
    uint64_t earliest, latest;
    uint64_t offset;
    uint32_t size;
    uint32_t sections; /* bit i: it has section i (format/chunk.h) */
    bool provisional;  /* made from the process's buffers; the next refresh replaces it */
};

enum tk_store_state {
    TK_STORE_COMPLETE, /* recording was stopped, or this is a saved snapshot */
    TK_STORE_RUNNING,
    TK_STORE_RECOVERED, /* the process died, and every event that it recorded is here */
    TK_STORE_CUT,       /* the end is missing */
};

/* Read these fields freely, from any thread, except during a refresh. */
struct tk_store {
    struct tk_file_header header;
    enum tk_store_state state;
    uint64_t file_size;
    uint64_t skipped_bytes;                 /* parts of the file that hold no intact chunk */
    TK_ARRAY(struct tk_store_chunk) chunks; /* in time order */
    struct tk_dictionary dictionary;
    struct tk_store_source *source; /* private */
};

/* The bytes of a profile that are locked: by its recorder while that lives, and by whoever is
 * folding in a dead one's buffers. They differ so that a fold is not taken for a sign of life. */
enum tk_file_lock { TK_LOCK_RECORDER, TK_LOCK_FOLD };
#define TK_FILE_LOCK(type, byte) (&(struct flock){.l_type = (type), .l_start = (byte), .l_len = 1})

struct tk_store *tk_store_open(const char *path, tracekit_error *error);
/* Takes in what has been recorded since. A chunk that is not provisional never changes, so results
 * may be cached by `sequence`; a flight recorder's may go. Strings from the dictionary stay valid.
 */
bool tk_store_refresh(struct tk_store *store, tracekit_error *error);
void tk_store_close(struct tk_store *store);

/* A reading thread's scratch space. Zero it once. */
struct tk_store_reader {
    struct tk_buffer stored;
    struct tk_inflater inflater;
};
void tk_store_reader_free(struct tk_store_reader *reader);

/* Replaces `out` with a section's bytes: none if the chunk lacks it. False if it is damaged; the
 * caller goes on without it. False too, with errno ENOMEM, when memory is short. Any thread. */
bool tk_store_read(struct tk_store *store, struct tk_store_reader *reader,
                   const struct tk_store_chunk *chunk, unsigned section, struct tk_buffer *out);
/* Counts a section that passed its checksum but would not decode. Any thread. */
void tk_store_note_damage(struct tk_store *store, const struct tk_store_chunk *chunk,
                          unsigned section);
/* How many distinct sections have been found damaged so far. */
uint64_t tk_store_damaged_sections(struct tk_store *store);
/* Checks every section's checksum, so that the count above is whole. False when memory is short. */
bool tk_store_verify(struct tk_store *store);

/* A frame's names: from the profile, or else from the module's file if its build id matches. Its
 * count is 0 when neither has them, and NULL means "not yet". With `resolve` false it never opens a
 * file. Lasts as long as the store. Any thread. */
const struct tk_symbol *tk_store_symbol(struct tk_store *store, uint64_t frame, bool resolve);

/* Writes all of it, with names for every frame, as a file that stands alone. Onto its own path, it
 * folds a dead process's buffers into the file and removes their shared memory. */
bool tk_store_save(struct tk_store *store, const char *path, tracekit_error *error);

/* Whether some process is writing this file. `header` gets the file's, or zeros. */
bool tk_store_is_running(const char *path, struct tk_file_header *header);

/* Folds the buffers of this user's dead processes into their profiles, and removes them. */
void tk_store_sweep(void);

#endif
