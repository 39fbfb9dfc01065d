/* Allocations and frees (docs/format/memory.md). */
#ifndef TK_FORMAT_MEMORY_RECORDS_H
#define TK_FORMAT_MEMORY_RECORDS_H

#include "format/record.h"

#include <math.h>
#include <stdbool.h>

/* The first field of each is a site, whose name is the pool's; 0 is the C and C++ heap. A block is
 * recorded after its allocator has handed it out, and its free before the allocator takes it back.
 */
enum {
    /* Site; address; size; if it was sampled, the mean bytes between samples. A stack. */
    TK_RECORD_ALLOC = TK_KIND(TK_TOPIC_MEMORY, 0),
    /* Site; address. */
    TK_RECORD_FREE,
    /* The same, where the allocation may rightly have gone unrecorded. */
    TK_RECORD_FREE_IF_KNOWN,
    /* Site; address. The thread's last free did not take place: realloc failed. */
    TK_RECORD_FREE_UNDONE,
    /* Site. Every block of the pool is freed. */
    TK_RECORD_POOL_RESET,
};

#define TK_HEAP_POOL_NAME "malloc"
#define TK_LIMIT_HEAP "limit.heap"

/* Sizes above this are no allocator's, and sums of them could overflow. */
#define TK_MAX_ALLOCATION (UINT64_C(1) << 48)
#define TK_MAX_SAMPLE_BYTES (UINT64_C(1) << 30)

/* What one record of an allocation stands for. */
struct tk_allocation_weight {
    uint64_t count, bytes;
};

/* A sampled block stands for the inverse of its chance of being picked. The count is rounded up or
 * down by a hash of `salt`, which keeps sums whole and still unbiased. */
static inline struct tk_allocation_weight tk_weigh_allocation(uint64_t size, uint64_t interval,
                                                              uint64_t salt) {
    if (!interval)
        return (struct tk_allocation_weight){1, size};
    double count = -1 / expm1(-(double)(size ? size : 1) / (double)interval);
    uint64_t hash = salt * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return (struct tk_allocation_weight){(uint64_t)(count + (double)(hash >> 44) * 0x1p-20),
                                         (uint64_t)llround(count * (double)size)};
}

static inline bool tk_is_allocation(const struct tk_record *record) {
    return record->kind == TK_RECORD_ALLOC && record->fields[2] <= TK_MAX_ALLOCATION &&
           record->fields[3] <= TK_MAX_SAMPLE_BYTES;
}

/* False for any other record, or one with an impossible size. */
static inline bool tk_decode_allocation(const struct tk_record *record,
                                        struct tk_allocation_weight *weight) {
    if (!tk_is_allocation(record))
        return false;
    const uint64_t *fields = record->fields;
    *weight = tk_weigh_allocation(fields[2], fields[3], fields[1] ^ record->time);
    return true;
}

#endif
