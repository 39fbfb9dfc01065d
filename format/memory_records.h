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

/* Sizes above this are no allocator's, and sums of them could overflow. */
#define TK_MAX_ALLOCATION (UINT64_C(1) << 48)

/* What one record of an allocation stands for. */
struct tk_allocation_weight {
    uint64_t count, bytes;
};

/* A sampled block stands for the inverse of its chance of being picked. That is rounded up or down
 * by a hash of the record, which keeps sums whole and still unbiased. False for any other record.
 */
static inline bool tk_decode_allocation(const struct tk_record *record,
                                        struct tk_allocation_weight *weight) {
    uint64_t size = record->fields[2], interval = record->fields[3];
    if (record->kind != TK_RECORD_ALLOC || size > TK_MAX_ALLOCATION || interval > TK_MAX_ALLOCATION)
        return false;
    *weight = (struct tk_allocation_weight){1, size};
    if (interval) {
        double count = -1 / expm1(-(double)(size ? size : 1) / (double)interval);
        uint64_t hash = (record->fields[1] ^ record->time) * UINT64_C(0x9e3779b97f4a7c15);
        hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
        double dither = (double)(hash >> 44) * 0x1p-20;
        *weight = (struct tk_allocation_weight){(uint64_t)(count + dither),
                                                (uint64_t)(count * (double)size + 0.5)};
    }
    return true;
}

#endif
