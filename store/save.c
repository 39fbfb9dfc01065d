/* Writes a store out: as a copy that stands alone, or by folding its tail into its own file. */
#include "base/log.h"
#include "format/segment.h"
#include "format/stacks.h"
#include "store/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFINITIONS_CHUNK = 4 << 20 };

struct output {
    int fd;
    uint64_t offset;
};

static bool append(struct output *output, const struct tk_buffer *bytes) {
    if (bytes->failed)
        errno = ENOMEM;
    output->offset += bytes->count;
    return !bytes->failed &&
           tk_write_at(output->fd, bytes->items, bytes->count, output->offset - bytes->count);
}

static void name_every_frame(struct tk_store *store) {
    struct tk_store_reader reader = {0};
    struct tk_buffer section = {0};
    struct tk_stacks stacks = {0};
    TK_EACH (chunk, &store->chunks)
        if (tk_store_read(store, &reader, chunk, TK_SECTION_STACKS, &section) &&
            tk_stacks_decode(&section, &stacks))
            TK_EACH (frame, &stacks.frames)
                tk_store_symbol(store, *frame, true);
    tk_stacks_free(&stacks);
    tk_array_free(&section);
    tk_store_reader_free(&reader);
}

static bool append_definitions(struct tk_store *store, struct output *output) {
    struct tk_buffer bytes = {0};
    uint64_t sequence = store->chunks.count ? tk_last(&store->chunks).sequence + 1 : 0;
    pthread_mutex_lock(&store->source->lock);
    tk_dictionary_encode(&store->dictionary, store->header.recording, sequence, DEFINITIONS_CHUNK,
                         &bytes);
    pthread_mutex_unlock(&store->source->lock);
    bool written = append(output, &bytes);
    tk_array_free(&bytes);
    return written;
}

/* A copy of a cut profile stays cut. */
static bool append_ending(const struct tk_store *store, struct output *output) {
    struct tk_chunk_header header;
    tk_chunk_header_bare(&header,
                         store->state == TK_STORE_RECOVERED ? TK_CHUNK_RECOVERED : TK_CHUNK_END,
                         TK_BARE_CHUNK_SIZE, store->header.recording);
    return store->state == TK_STORE_CUT ||
           append(output,
                  &(struct tk_buffer){.items = (uint8_t *)&header, .count = TK_BARE_CHUNK_SIZE});
}

/* A damaged chunk is copied as it is, for the sake of its other sections. */
static bool append_chunks(struct tk_store *store, struct output *output) {
    struct tk_buffer bytes = {0};
    bool written = true;
    for (size_t i = 0; written && i < store->chunks.count; i++)
        if (tk_store_read_whole(store, &store->chunks.items[i], &bytes) ||
            store->state != TK_STORE_RUNNING || bytes.failed)
            written = append(output, &bytes);
    tk_array_free(&bytes);
    return written;
}

static bool write_copy(struct tk_store *store, struct output *output) {
    struct tk_file_header header = store->header;
    header.segment = 0;
    tk_file_header_seal(&header);
    /* The chunks go first, before a flight recorder can overwrite them. */
    if (!append(output, &(struct tk_buffer){.items = (uint8_t *)&header, .count = sizeof header}) ||
        !append_chunks(store, output))
        return false;
    name_every_frame(store);
    return append_definitions(store, output) && append_ending(store, output);
}

/* Through a temporary file, so that a failure leaves what was at the path. */
static bool save_copy(struct tk_store *store, const char *path, tracekit_error *error) {
    char *temporary;
    if (asprintf(&temporary, "%s.%d.tmp", path, gettid()) < 0)
        return tk_fail(error, "out of memory while saving %s", path);
    struct output output = {.fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    bool saved = output.fd >= 0 && write_copy(store, &output) && rename(temporary, path) == 0;
    if (!saved)
        tk_fail(error, "cannot write %s: %s", path, strerror(errno));
    if (output.fd >= 0) {
        close(output.fd);
        if (!saved)
            unlink(temporary);
    }
    free(temporary);
    return saved;
}

static bool is_own_file(const struct tk_store *store, const struct stat *status) {
    return status->st_dev == store->source->file.device &&
           status->st_ino == store->source->file.inode;
}

/* Two processes that fold at once write the same chunks; the lock keeps them from interleaving. */
bool tk_store_fold(struct tk_store *store, tracekit_error *error) {
    struct tk_store_source *source = store->source;
    struct output output = {open(source->file.path, O_WRONLY | O_CLOEXEC), source->scanned};
    struct stat status;
    char segment[TK_SEGMENT_PATH_SIZE];
    tk_segment_path(segment, store->header.segment);
    bool folded = output.fd >= 0 &&
                  fcntl(output.fd, F_OFD_SETLKW, TK_FILE_LOCK(F_WRLCK, TK_LOCK_FOLD)) == 0 &&
                  fstat(output.fd, &status) == 0 && is_own_file(store, &status);
    if (folded && access(segment, F_OK) == 0) {
        folded = ftruncate(output.fd, (off_t)output.offset) == 0 &&
                 append(&output, &source->tail.chunks) && append_definitions(store, &output) &&
                 append_ending(store, &output);
        if (folded)
            unlink(segment);
    }
    if (!folded)
        tk_fail(error, "cannot write %s: %s", source->file.path, strerror(errno));
    if (output.fd >= 0)
        close(output.fd);
    return folded;
}

bool tk_store_save(struct tk_store *store, const char *path, tracekit_error *error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return tk_fail(error, "cannot write %s: it is not a regular file", path);
    if (!exists || !is_own_file(store, &status))
        return save_copy(store, path, error);
    if (store->state == TK_STORE_RUNNING)
        return tk_fail(error, "%s is still being recorded; save to another path", path);
    if (!store->source->tail.found)
        return true;
    name_every_frame(store);
    return tk_store_fold(store, error);
}
