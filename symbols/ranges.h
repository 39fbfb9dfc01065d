/* A sorted index of address ranges, which may nest or overlap. A zeroed one is empty. */
#ifndef TK_SYMBOLS_RANGES_H
#define TK_SYMBOLS_RANGES_H

#include "base/array.h"

#include <stdint.h>

struct tk_address_range {
    uint64_t begin, end;
    uint64_t value;
    uint64_t reach; /* the greatest end of this range and those before it */
};

struct tk_address_ranges {
    struct tk_address_range *items;
    size_t count, capacity;
};

/* Ignores an empty range, and one at address 0, where linkers leave the code that they dropped. */
bool tk_ranges_add(struct tk_address_ranges *ranges, uint64_t begin, uint64_t end, uint64_t value);
/* Call it between adding and finding. Ranges that begin together keep their order. */
void tk_ranges_sort(struct tk_address_ranges *ranges);
/* The last range that holds the address, which is the innermost of nested ones; or NULL. */
const struct tk_address_range *tk_ranges_find(const struct tk_address_ranges *ranges,
                                              uint64_t address);

#endif
