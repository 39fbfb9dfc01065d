/* The recorded blocks that are still live. While allocations are sampled, only their frees need
 * records. Any thread. */
#ifndef TK_RUNTIME_MEMORY_BLOCKS_H
#define TK_RUNTIME_MEMORY_BLOCKS_H

#include "base/array.h"
#include "base/map.h"

#include <pthread.h>

enum { TK_BLOCK_FILTER_BITS = 18, TK_BLOCK_SHARDS = 16 };

/* A zeroed one is empty. */
struct tk_blocks {
    /* How many blocks hash to each place; a full counter stays full. Its shard's lock guards it. */
    uint8_t filter[1 << TK_BLOCK_FILTER_BITS];
    struct tk_block_shard {
        pthread_mutex_t lock;
        TK_ARRAY(struct tk_map) pools;
        struct tk_map pool_numbers; /* a hash of the name, to an index plus one */
    } shards[TK_BLOCK_SHARDS];
};

static inline size_t tk_block_place(uint64_t address) {
    return address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TK_BLOCK_FILTER_BITS);
}

/* One load, and false for most other addresses. It needs no ordering: the host's own puts a block's
 * allocation before its free. */
static inline bool tk_blocks_may_hold(const struct tk_blocks *blocks, uint64_t address) {
    return __atomic_load_n(&blocks->filter[tk_block_place(address)], __ATOMIC_RELAXED);
}

/* `site` names the pool. False when memory is short. */
bool tk_blocks_add(struct tk_blocks *blocks, uint32_t site, uint64_t address);
/* Whether it was there. */
bool tk_blocks_remove(struct tk_blocks *blocks, uint32_t site, uint64_t address);
void tk_blocks_remove_pool(struct tk_blocks *blocks, uint32_t site);
/* Empties it in a forked child, where a thread that no longer exists may hold a lock. */
void tk_blocks_abandon(struct tk_blocks *blocks);

#endif
