#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#ifndef __clang_analyzer__ /* the analyzer would report on the library's own code */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t tk_hash(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

static bool grow(struct tk_map *map) {
    struct tk_map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    grown.slots = reallocarray(NULL, grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    /* calloc's fresh pages would fault twice: when a probe reads them, and again at the write. */
    memset(grown.slots, 0, grown.capacity * sizeof *grown.slots);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *tk_map_probe(&grown, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = grown;
    return true;
}

bool tk_map_put(struct tk_map *map, uint64_t key, uint64_t value) {
    if (map->count >= map->capacity / 2 && !grow(map))
        return false;
    struct tk_map_slot *slot = tk_map_probe(map, key);
    map->count += !slot->value;
    *slot = (struct tk_map_slot){key, value};
    return true;
}

uint64_t tk_map_remove(struct tk_map *map, uint64_t key) {
    if (!map->count)
        return 0;
    size_t mask = map->capacity - 1, hole = (size_t)(tk_map_probe(map, key) - map->slots);
    uint64_t value = map->slots[hole].value;
    if (!value)
        return 0;
    /* Entries that probed past the hole move back into it, so there are no tombstones. */
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - tk_map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
    return value;
}

void tk_map_clear(struct tk_map *map) {
    if (map->count)
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void tk_map_free(struct tk_map *map) {
    free(map->slots);
    *map = (struct tk_map){0};
}
