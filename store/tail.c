/* Reads a process's buffers from its shared memory, alive or dead, and packs them as its collector
 * would have. Nothing is mapped and nothing is locked, so the process is never held up. */
#include "base/os.h"
#include "format/segment.h"
#include "store/source.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { ATTEMPTS = 8, CHUNK_BLOCKS = 128 };

struct copy {
    struct tk_segment_header header;
    struct tk_packer packer;
    struct tk_buffer bytes;
    struct tk_arena blocks;
    struct tk_instant now;
};

static const void *read_part(int fd, struct tk_buffer *buffer, uint64_t offset, size_t size) {
    uint8_t *room = tk_buffer_room(buffer, size);
    return room && tk_read_at(fd, room, size, offset) ? room : NULL;
}

static bool copy_blocks(int fd, struct copy *copy) {
    uint32_t count = TK_MIN(copy->header.block_count, TK_MAX_BLOCKS);
    const struct tk_block_entry *table =
        read_part(fd, &copy->bytes, TK_SEGMENT_TABLE, count * sizeof *table);
    for (uint32_t i = 0; table && i < count; i++) {
        struct tk_block_view block = tk_block_view_of(table, i);
        if (!block.stream ||
            (int32_t)(block.sequence - tk_packer_next_sequence(&copy->packer, block.stream)) < 0)
            continue;
        void *words = tk_arena_alloc(&copy->blocks, TK_BLOCK_SIZE);
        block.words = words;
        if (!words ||
            !tk_read_at(fd, words, TK_BLOCK_SIZE,
                        TK_SEGMENT_BLOCKS + (uint64_t)i * TK_BLOCK_SIZE) ||
            !tk_push(&copy->packer.blocks, block))
            return false;
    }
    return table;
}

/* The copy holds together if no checkpoint was written meanwhile, since only then are blocks freed.
 */
static bool copy_segment(int fd, const struct tk_file_header *file, struct copy *copy) {
    struct tk_segment_header *header = &copy->header;
    uint64_t ticks = tracekit_ticks_(), ns = tk_monotonic_ns(), checkpoints;
    if (!tk_read_at(fd, header, sizeof *header, 0) || header->magic != TK_SEGMENT_MAGIC ||
        header->recording != file->recording)
        return false;
    copy->now = (struct tk_instant){header->ticks_are_ns ? ns : ticks, ns - file->start_monotonic};
    size_t size = TK_MIN(header->checkpoint_sizes[header->checkpoints % 2], TK_CHECKPOINT_SIZE);
    const void *checkpoint =
        read_part(fd, &copy->bytes, tk_checkpoint_offset(header->checkpoints), size);
    return checkpoint && tk_packer_restore(&copy->packer, tk_cursor_over(checkpoint, size)) &&
           copy_blocks(fd, copy) &&
           tk_read_at(fd, &checkpoints, sizeof checkpoints,
                      offsetof(struct tk_segment_header, checkpoints)) &&
           checkpoints == header->checkpoints;
}

/* Now for a living process, and the last sign of life for a dead one. Shared memory does not
 * outlast a reboot, so until the process has measured its clock's rate, our own reading gives it.
 */
static struct tk_instant last_moment(const struct copy *copy, bool alive) {
    const struct tk_instant begin = copy->packer.begin;
    double ns_per_tick = copy->header.ns_per_tick;
    if (!(ns_per_tick > 0 && ns_per_tick < 1e3))
        ns_per_tick = (double)(copy->now.ns - begin.ns) /
                      (double)(TK_MAX(copy->now.ticks, begin.ticks + 1) - begin.ticks);
    uint64_t ticks = alive ? copy->now.ticks : copy->header.alive_ticks;
    for (size_t i = 0; !alive && i < copy->packer.blocks.count; i++)
        ticks = TK_MAX(ticks, copy->packer.blocks.items[i].first_ticks);
    /* The packer takes the rate from this, so it must be far enough away to give it precisely. */
    uint64_t shortest = alive ? 1 : (uint64_t)(1e5 / TK_MAX(ns_per_tick, 1e-3));
    ticks = TK_MAX(ticks, begin.ticks + shortest);
    double length = (double)(ticks - begin.ticks) * ns_per_tick;
    return (struct tk_instant){ticks, begin.ns + (uint64_t)TK_MIN(length, 1e16)};
}

static void pack_copy(const struct tk_file_header *file, struct copy *copy, struct tk_tail *tail) {
    struct tk_packer *packer = &copy->packer;
    struct tk_instant end = last_moment(copy, tail->alive);
    packer->recording = file->recording;
    packer->start_monotonic = file->start_monotonic;
    packer->chunk_blocks = CHUNK_BLOCKS;
    packer->ending = true;
    tail->sequence = packer->sequence;
    for (bool done = false; !done;) {
        done = tk_pack(packer, end, !tail->alive);
        tk_put_bytes(&tail->chunks, packer->definitions.items, packer->definitions.count);
        tk_put_bytes(&tail->chunks, packer->data.items, packer->data.count);
    }
    tail->found = !packer->failed && !tail->chunks.failed;
}

/* Returns the profile's segment, or -1. A living process's may have moved on to another recording.
 */
static int open_segment(const struct tk_file_header *header, bool *alive) {
    char path[TK_SEGMENT_PATH_SIZE];
    uint64_t recording = 0;
    int fd = header->segment ? open(tk_segment_path(path, header->segment),
                                    O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                             : -1;
    *alive = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 &&
             tk_read_at(fd, &recording, sizeof recording,
                        offsetof(struct tk_segment_header, recording)) &&
             recording == header->recording;
    return fd;
}

bool tk_tail_is_alive(const struct tk_file_header *header) {
    bool alive;
    int fd = open_segment(header, &alive);
    if (fd >= 0)
        close(fd);
    return alive;
}

bool tk_tail_read(const struct tk_file_header *header, struct tk_tail *tail) {
    tail->chunks.count = 0;
    tail->found = false;
    errno = 0;
    int fd = open_segment(header, &tail->alive);
    if (fd < 0)
        return !tk_is_shortage(errno);
    struct copy *copy = calloc(1, sizeof *copy);
    for (int attempt = 0; copy && attempt < (tail->alive ? ATTEMPTS : 1) && !tail->found;
         attempt++) {
        if (copy_segment(fd, header, copy))
            pack_copy(header, copy, tail);
        tk_packer_free(&copy->packer);
        tk_array_free(&copy->bytes);
        tk_arena_free(&copy->blocks);
        if (!tail->found)
            tail->chunks.count = 0;
    }
    free(copy);
    close(fd);
    return tail->found || !tk_is_shortage(errno);
}
