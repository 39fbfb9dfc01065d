/* Opens a profile and finds its chunks. */
#include "base/log.h"
#include "store/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef TK_ARRAY(struct tk_store_chunk) chunk_list;

struct scan {
    struct tk_store *store;
    int fd;
    chunk_list definitions;
    bool unsorted, failed;
};

static size_t read_header(int fd, uint64_t offset, struct tk_chunk_header *header) {
    ssize_t size = pread(fd, header, sizeof *header, (off_t)offset);
    return size < 0 ? 0 : (size_t)size;
}

/* The next place, from `offset`, that begins as a chunk does; or the file's size. */
static uint64_t find_magic(int fd, uint64_t offset, uint64_t file_size) {
    enum { MAGIC_SIZE = sizeof TK_CHUNK_MAGIC - 1 };
    char window[4096];
    for (ssize_t size; (size = pread(fd, window, sizeof window, (off_t)offset)) >= MAGIC_SIZE;
         offset += (size_t)size - (MAGIC_SIZE - 1)) {
        const char *found = memmem(window, (size_t)size, TK_CHUNK_MAGIC, MAGIC_SIZE);
        if (found)
            return offset + (size_t)(found - window);
    }
    return file_size;
}

static void take_chunk(struct scan *scan, const struct tk_chunk_header *header, uint64_t offset,
                       bool provisional) {
    struct tk_store *store = scan->store;
    struct tk_store_chunk chunk = {
        header->sequence, header->begin,          header->end, header->earliest, header->latest,
        offset,           (uint32_t)header->size, 0,           provisional};
    for (unsigned i = 0; i < header->section_count; i++)
        chunk.sections |=
            header->sections[i].id < TK_SECTION_LIMIT ? 1u << header->sections[i].id : 0;
    if (header->size > UINT32_MAX)
        return;
    if (header->kind == TK_CHUNK_DATA) {
        if (store->chunks.count) {
            const struct tk_store_chunk *last = &tk_last(&store->chunks);
            scan->unsorted |= last->sequence >= chunk.sequence || last->end > chunk.begin;
        }
        scan->failed |= !tk_push(&store->chunks, chunk);
    } else if (header->kind == TK_CHUNK_DEFINITIONS) {
        scan->failed |= !tk_push(&scan->definitions, chunk);
    } else if (header->kind == TK_CHUNK_END || header->kind == TK_CHUNK_RECOVERED) {
        store->source->ending = header->kind;
    }
}

/* Returns the bytes at the end that hold no whole chunk. */
static uint64_t scan_file(struct scan *scan) {
    struct tk_store *store = scan->store;
    struct tk_store_source *source = store->source;
    const struct tk_tail *tail = &source->tail;
    for (uint64_t offset = source->scanned; offset < store->file_size;) {
        struct tk_chunk_header header;
        if (!tk_chunk_header_check(&header, read_header(scan->fd, offset, &header),
                                   store->header.recording) ||
            header.size > store->file_size - offset) {
            offset = find_magic(scan->fd, offset + 1, store->file_size);
            continue;
        }
        /* The collector has moved on since the tail was read: the rest waits for the next refresh.
         */
        bool superseded = tail->found && tail->alive && header.kind != TK_CHUNK_FREE &&
                          header.sequence >= tail->sequence;
        if (superseded && !(store->header.flags & TK_FILE_RING))
            return 0;
        if (!superseded || header.kind == TK_CHUNK_DEFINITIONS)
            take_chunk(scan, &header, offset, false);
        store->skipped_bytes += offset - source->scanned;
        source->scanned = offset += header.size;
    }
    return store->file_size - TK_MIN(source->scanned, store->file_size);
}

static void scan_tail(struct scan *scan) {
    const struct tk_buffer *chunks = &scan->store->source->tail.chunks;
    struct tk_chunk_header header;
    for (size_t offset = 0; offset < chunks->count; offset += header.size) {
        tk_chunk_header_load(&header, chunks->items + offset);
        take_chunk(scan, &header, offset, true);
    }
}

/* Of two with one sequence, the later was made in recovery, and is the fuller. */
static int compare_chunks(const void *left, const void *right) {
    const struct tk_store_chunk *a = left, *b = right;
    if (a->sequence != b->sequence)
        return TK_COMPARE(a->sequence, b->sequence);
    return a->provisional != b->provisional ? TK_COMPARE(a->provisional, b->provisional)
                                            : TK_COMPARE(a->offset, b->offset);
}

static void order_chunks(struct tk_store *store) {
    tk_sort(&store->chunks, compare_chunks);
    struct tk_store_chunk *chunks = store->chunks.items;
    size_t count = 0;
    for (size_t i = 0; i < store->chunks.count; i++) {
        if (i + 1 < store->chunks.count && chunks[i + 1].sequence == chunks[i].sequence)
            continue;
        if (count && chunks[i].begin < chunks[count - 1].end)
            store->skipped_bytes += chunks[i].size;
        else
            chunks[count++] = chunks[i];
    }
    store->chunks.count = count;
}

static void load_definitions(struct scan *scan) {
    struct tk_store *store = scan->store;
    struct tk_store_reader reader = {0};
    struct tk_buffer section = {0};
    tk_sort(&scan->definitions, compare_chunks);
    TK_EACH (chunk, &scan->definitions) {
        if (chunk->sequence < store->source->definitions)
            continue;
        bool read = tk_store_read(store, &reader, chunk, TK_TOPIC_DEFINITIONS, &section);
        if (read && tk_dictionary_load(&store->dictionary, &section))
            continue;
        if (errno == ENOMEM)
            scan->failed = true;
        else if (read)
            tk_store_note_damage(store, chunk, TK_TOPIC_DEFINITIONS);
    }
    if (scan->definitions.count) {
        const struct tk_tail *tail = &store->source->tail;
        uint64_t newest = tk_last(&scan->definitions).sequence;
        store->source->definitions = tail->found ? TK_MIN(newest, tail->sequence) : newest;
        scan->failed |= !tk_dictionary_tidy_history(&store->dictionary);
    }
    tk_store_reader_free(&reader);
    tk_array_free(&section);
}

/* A process without shared memory shows that it lives by its lock on the file. */
static bool is_being_written(int fd) {
    struct flock *lock = TK_FILE_LOCK(F_RDLCK, TK_LOCK_RECORDER);
    return fcntl(fd, F_OFD_GETLK, lock) == 0 && lock->l_type != F_UNLCK;
}

bool tk_store_is_running(const char *path, struct tk_file_header *header) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (!tk_read_at(fd, header, sizeof *header, 0) ||
        tk_file_header_check(header, path, NULL) != TK_FILE_INTACT)
        *header = (struct tk_file_header){0};
    bool running = is_being_written(fd) || tk_tail_is_alive(header);
    if (fd >= 0)
        close(fd);
    return running;
}

bool tk_store_refresh(struct tk_store *store, tracekit_error *error) {
    struct tk_store_source *source = store->source;
    if (source->ending)
        return true;
    struct scan scan = {.store = store, .fd = tk_descriptor_get(&source->file)};
    /* The tail first: a block leaves it only once the file has its events. */
    bool looked = tk_tail_read(&store->header, &source->tail);
    while (store->chunks.count && tk_last(&store->chunks).provisional)
        store->chunks.count--;
    bool alive =
        looked && (source->tail.alive || (!source->tail.found && is_being_written(scan.fd)));
    struct stat status;
    if (!looked || fstat(scan.fd, &status) != 0)
        return tk_fail(error, "cannot read %s: %s", source->file.path, strerror(errno));
    store->file_size = (uint64_t)status.st_size;
    store->skipped_bytes -= source->unfinished;
    if (store->header.flags & TK_FILE_RING) {
        source->scanned = sizeof store->header;
        store->chunks.count = store->skipped_bytes = 0;
    }

    uint64_t unfinished = scan_file(&scan);
    if (source->ending)
        source->tail.chunks.count = source->tail.found = 0;
    scan_tail(&scan);
    store->state = source->ending == TK_CHUNK_END ? TK_STORE_COMPLETE
                   : source->ending               ? TK_STORE_RECOVERED
                   : alive                        ? TK_STORE_RUNNING
                   : source->tail.found           ? TK_STORE_RECOVERED
                                                  : TK_STORE_CUT;
    /* Half a chunk at the end is no damage while it is being written, or when the tail has it. */
    source->unfinished = store->state == TK_STORE_RUNNING || source->tail.found ? 0 : unfinished;
    store->skipped_bytes += source->unfinished;
    if (store->state == TK_STORE_RUNNING && store->header.flags & TK_FILE_RING)
        store->skipped_bytes = 0;
    if (scan.unsorted)
        order_chunks(store);
    load_definitions(&scan);
    tk_array_free(&scan.definitions);
    errno = scan.failed ? ENOMEM : errno;
    return !scan.failed || tk_fail(error, "out of memory while reading %s", source->file.path);
}

/* Two chunks in a row that agree on their recording stand in for a damaged file header. */
static bool rebuild_header(struct tk_store *store, int fd) {
    enum { SEARCHED = 1 << 20 };
    struct tk_chunk_header first, second;
    for (uint64_t at = 0, recording;
         at < SEARCHED && (at = find_magic(fd, at + 1, SEARCHED)) < SEARCHED;) {
        if (tk_chunk_header_recording(&first, read_header(fd, at, &first), &recording) &&
            tk_chunk_header_check(&second, read_header(fd, at + first.size, &second), recording)) {
            store->header = (struct tk_file_header){.recording = recording};
            tk_file_header_seal(&store->header);
            store->source->scanned = 0;
            return true;
        }
    }
    return false;
}

static bool open_file(struct tk_store *store, const char *path, tracekit_error *error) {
    struct stat status;
    if (!tk_descriptor_open(&store->source->file, path, O_RDONLY | O_NONBLOCK, 0) ||
        fstat(store->source->file.fd, &status) != 0)
        return tk_fail(error, "cannot open %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return tk_fail(error, "%s is %s, not a tracekit profile", path,
                       S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    if (!status.st_size)
        return tk_fail(error, "%s is empty, not a tracekit profile", path);
    int fd = store->source->file.fd;
    store->source->scanned = sizeof store->header;
    tk_read_at(fd, &store->header, sizeof store->header, 0);
    enum tk_file_verdict verdict = tk_file_header_check(&store->header, path, error);
    return verdict == TK_FILE_INTACT || (verdict == TK_FILE_DAMAGED && rebuild_header(store, fd));
}

struct tk_store *tk_store_open(const char *path, tracekit_error *error) {
    struct {
        struct tk_store store;
        struct tk_store_source source;
    } *both = calloc(1, sizeof *both);
    if (!both) {
        tk_fail(error, "out of memory while opening %s", path);
        return NULL;
    }
    struct tk_store *store = &both->store;
    store->source = &both->source;
    pthread_mutex_init(&store->source->lock, NULL);
    if (open_file(store, path, error) && tk_store_refresh(store, error))
        return store;
    tk_store_close(store);
    return NULL;
}

void tk_store_close(struct tk_store *store) {
    if (!store)
        return;
    tk_store_close_symbolizers(store);
    tk_descriptor_close(&store->source->file);
    tk_array_free(&store->source->tail.chunks);
    tk_map_free(&store->source->damaged);
    pthread_mutex_destroy(&store->source->lock);
    tk_array_free(&store->chunks);
    tk_dictionary_free(&store->dictionary);
    free(store);
}
