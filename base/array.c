#include "base/array.h"

#include <string.h>

void *tk_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t grown = TK_MAX(wanted, TK_MAX(*capacity * 2, 8));
    void *moved = reallocarray(items, grown, item_size);
    if (!moved)
        return items;
    *capacity = grown;
    return moved;
}

bool tk_array_zero(void *items, size_t *count, size_t wanted, size_t item_size) {
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return true;
}
