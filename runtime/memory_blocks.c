#include "runtime/memory_blocks.h"

#include "runtime/emit.h"
#include "runtime/sanitizers.h"

#include <errno.h>
#include <string.h>

/* One pool's part of a shard, locked. */
struct visit {
    struct tk_block_shard *shard;
    struct tk_map *addresses; /* NULL when memory is short */
    int host_errno;
};

static uint64_t pool_key(uint32_t site) {
    const char *name = site ? tk_site_name_of(site) : NULL;
    return name ? tk_hash(name, strlen(name), 0) : 0;
}

static struct visit enter(struct tk_blocks *blocks, size_t place, uint64_t pool) {
    struct tk_block_shard *shard = &blocks->shards[place % TK_BLOCK_SHARDS];
    int host_errno = errno;
    tk_busy_begin();
    pthread_mutex_lock(&shard->lock);
    uint64_t number = tk_map_get(&shard->pool_numbers, pool);
    if (!number && tk_extend(&shard->pools, shard->pool_numbers.count + 1) &&
        tk_map_put(&shard->pool_numbers, pool, shard->pools.count))
        number = shard->pools.count;
    return (struct visit){shard, number ? &shard->pools.items[number - 1] : NULL, host_errno};
}

static void leave(const struct visit *visit) {
    pthread_mutex_unlock(&visit->shard->lock);
    tk_busy_end();
    errno = visit->host_errno;
}

static void count(struct tk_blocks *blocks, uint64_t address, int change) {
    uint8_t *counter = &blocks->filter[tk_block_place(address)];
    if (*counter < UINT8_MAX)
        __atomic_store_n(counter, (uint8_t)(*counter + change), __ATOMIC_RELAXED);
}

bool tk_blocks_add(struct tk_blocks *blocks, uint32_t site, uint64_t address) {
    struct visit visit = enter(blocks, tk_block_place(address), pool_key(site));
    bool held = visit.addresses && tk_map_get(visit.addresses, address);
    if (visit.addresses && !held && (held = tk_map_put(visit.addresses, address, 1)))
        count(blocks, address, 1);
    leave(&visit);
    return held;
}

bool tk_blocks_remove(struct tk_blocks *blocks, uint32_t site, uint64_t address) {
    struct visit visit = enter(blocks, tk_block_place(address), pool_key(site));
    bool held = visit.addresses && tk_map_remove(visit.addresses, address);
    if (held)
        count(blocks, address, -1);
    leave(&visit);
    return held;
}

void tk_blocks_remove_pool(struct tk_blocks *blocks, uint32_t site) {
    uint64_t pool = pool_key(site);
    for (size_t shard = 0; shard < TK_BLOCK_SHARDS; shard++) {
        struct visit visit = enter(blocks, shard, pool);
        if (visit.addresses) {
            for (size_t i = 0; i < visit.addresses->capacity; i++)
                if (visit.addresses->slots[i].value)
                    count(blocks, visit.addresses->slots[i].key, -1);
            tk_map_free(visit.addresses);
        }
        leave(&visit);
    }
}

/* The filter is left as it is, since it only errs towards a look-up, and clearing it would copy
 * its pages at every fork. */
void tk_blocks_abandon(struct tk_blocks *blocks) {
    tk_abandon(blocks->shards, sizeof blocks->shards);
}
