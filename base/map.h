/* The hash map, from any 64-bit key to a non-zero 64-bit value. A zeroed one is empty. */
#ifndef TK_BASE_MAP_H
#define TK_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* To visit every entry, walk `capacity` slots and skip those whose value is zero. */
struct tk_map {
    struct tk_map_slot {
        uint64_t key, value;
    } * slots;
    size_t count, capacity;
};

/* XXH3. */
uint64_t tk_hash(const void *bytes, size_t size, uint64_t seed);

static inline size_t tk_map_home(const struct tk_map *map, uint64_t key) {
    __extension__ unsigned __int128 product = (unsigned __int128)key * 0x9e3779b97f4a7c15u;
    return ((uint64_t)product >> 20 ^ (uint64_t)(product >> 64)) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it would go. The map must have slots. */
static inline struct tk_map_slot *tk_map_probe(const struct tk_map *map, uint64_t key) {
    size_t at = tk_map_home(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

/* Zero when the key is absent. */
static inline uint64_t tk_map_get(const struct tk_map *map, uint64_t key) {
    return map->count ? tk_map_probe(map, key)->value : 0;
}

/* Adds or replaces. False when memory is short. */
bool tk_map_put(struct tk_map *map, uint64_t key, uint64_t value);
/* Returns the value that the key had. */
uint64_t tk_map_remove(struct tk_map *map, uint64_t key);
void tk_map_clear(struct tk_map *map);
void tk_map_free(struct tk_map *map);

#endif
