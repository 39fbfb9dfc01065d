/* The shared memory that holds a process's buffers, laid out so that a reader can finish the
 * collector's work: a header, a table of blocks, two checkpoints of the packer, then the blocks.
 *
 * The process holds flock(LOCK_EX) on it through its mapping, so the lock goes at any death and at
 * exec, and not when the host closes descriptors. */
#ifndef TK_FORMAT_SEGMENT_H
#define TK_FORMAT_SEGMENT_H

#include "format/packer.h"

#include <inttypes.h>
#include <stdio.h>

#define TK_SEGMENT_FOLDER "/dev/shm"
#define TK_SEGMENT_PREFIX "tracekit-"
#define TK_SEGMENT_MAGIC UINT64_C(0x316765736b74) /* "tkseg1" */

/* The table says who writes to each block. */
struct tk_block_entry {
    uint64_t owner; /* the stream, then its sequence in the low half; 0 while free; stored last */
    uint64_t first_ticks;
    uint32_t thread, next_free;
};

enum {
    TK_MAX_BLOCKS = 1 << 15,
    TK_BLOCK_SIZE = TK_BLOCK_WORDS * sizeof(uint64_t),
    TK_CHECKPOINT_SIZE = 4 << 20,
    TK_SEGMENT_TABLE = 8192,
    TK_SEGMENT_CHECKPOINTS = 1 << 20,
    TK_SEGMENT_BLOCKS = TK_SEGMENT_CHECKPOINTS + 2 * TK_CHECKPOINT_SIZE,
    TK_SEGMENT_SIZE = TK_SEGMENT_BLOCKS + TK_MAX_BLOCKS * TK_BLOCK_SIZE,
};

struct tk_segment_header {
    uint64_t magic;
    uint64_t recording;   /* that of the profile it belongs to; 0 between recordings */
    uint64_t checkpoints; /* how many have been written; they alternate. Blocks are freed only after
                             one */
    uint64_t checkpoint_sizes[2];
    uint64_t alive_ticks; /* when the collector last ran */
    double ns_per_tick;   /* 0 until it has been measured */
    uint32_t block_count;
    uint32_t ticks_are_ns; /* the event clock is CLOCK_MONOTONIC */
    uint64_t profile_inode;
    char profile_path[4096];
};

_Static_assert(sizeof(struct tk_segment_header) <= TK_SEGMENT_TABLE &&
                   TK_SEGMENT_TABLE + TK_MAX_BLOCKS * sizeof(struct tk_block_entry) <=
                       TK_SEGMENT_CHECKPOINTS,
               "parts overlap");

enum { TK_SEGMENT_PATH_SIZE = 64 };

static inline const char *tk_segment_path(char path[TK_SEGMENT_PATH_SIZE], uint64_t segment) {
    snprintf(path, TK_SEGMENT_PATH_SIZE, TK_SEGMENT_FOLDER "/" TK_SEGMENT_PREFIX "%016" PRIx64,
             segment);
    return path;
}

static inline uint64_t tk_checkpoint_offset(uint64_t number) {
    return TK_SEGMENT_CHECKPOINTS + number % 2 * TK_CHECKPOINT_SIZE;
}

/* The packer's view of a block, without its words. Its stream is 0 if it is free. */
static inline struct tk_block_view tk_block_view_of(const struct tk_block_entry *table,
                                                    uint32_t index) {
    /* Acquire: pairs with the release by which a writer claims the block. */
    uint64_t owner = __atomic_load_n(&table[index].owner, __ATOMIC_ACQUIRE);
    if (!owner)
        return (struct tk_block_view){0};
    return (struct tk_block_view){.stream = (uint32_t)(owner >> 32),
                                  .sequence = (uint32_t)owner,
                                  .thread = table[index].thread,
                                  .index = index,
                                  .first_ticks = table[index].first_ticks};
}

#endif
