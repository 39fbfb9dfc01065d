#include "base/interner.h"

#include <string.h>

uint32_t tk_intern(struct tk_interner *interner, const void *bytes, size_t size) {
    /* Two runs with one hash take consecutive keys. */
    uint64_t key = tk_hash(bytes, size, 0);
    for (uint64_t id; (id = tk_map_get(&interner->ids, key)); key++) {
        const struct tk_interned *entry = &interner->entries.items[id - 1];
        if (entry->size == size && (!size || memcmp(entry->bytes, bytes, size) == 0))
            return (uint32_t)id;
    }
    struct tk_interned entry = {tk_arena_copy(&interner->arena, bytes, size), size};
    if (!entry.bytes || !tk_push(&interner->entries, entry) ||
        !tk_map_put(&interner->ids, key, interner->entries.count))
        return 0;
    return (uint32_t)interner->entries.count;
}

const char *tk_intern_text(struct tk_interner *interner, const char *text) {
    uint32_t id = tk_intern(interner, text, strlen(text));
    return id ? interner->entries.items[id - 1].bytes : NULL;
}

void tk_interner_free(struct tk_interner *interner) {
    tk_array_free(&interner->entries);
    tk_map_free(&interner->ids);
    tk_arena_free(&interner->arena);
}
