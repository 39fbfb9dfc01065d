#include "symbols/ranges.h"

bool tk_ranges_add(struct tk_address_ranges *ranges, uint64_t begin, uint64_t end, uint64_t value) {
    if (begin == 0 || end <= begin)
        return true;
    /* Until the sort, `reach` holds the order of arrival. */
    return tk_push(ranges, (struct tk_address_range){begin, end, value, ranges->count});
}

static int by_begin(const void *left, const void *right) {
    const struct tk_address_range *a = left, *b = right;
    return a->begin != b->begin ? TK_COMPARE(a->begin, b->begin) : TK_COMPARE(a->reach, b->reach);
}

void tk_ranges_sort(struct tk_address_ranges *ranges) {
    size_t ordered = 1;
    while (ordered < ranges->count &&
           by_begin(&ranges->items[ordered - 1], &ranges->items[ordered]) < 0)
        ordered++;
    if (ordered < ranges->count)
        tk_sort(ranges, by_begin);
    uint64_t reach = 0;
    TK_EACH (range, ranges) {
        reach = TK_MAX(reach, range->end);
        range->reach = reach;
    }
}

const struct tk_address_range *tk_ranges_find(const struct tk_address_ranges *ranges,
                                              uint64_t address) {
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].begin <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low > 0 && ranges->items[low - 1].reach > address; low--)
        if (ranges->items[low - 1].end > address)
            return &ranges->items[low - 1];
    return NULL;
}
