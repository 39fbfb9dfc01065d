/* A model of the program's pools: which block lies at each address as the events go by. */
#ifndef TK_ANALYSIS_MEMORY_HEAP_H
#define TK_ANALYSIS_MEMORY_HEAP_H

#include "base/array.h"
#include "base/map.h"
#include "format/memory_records.h"

#include <tracekit/analysis/memory.h>

/* A memory record, with its pool looked up. */
struct tk_heap_event {
    uint64_t time, address, size;
    uint32_t interval, site, pool, thread, scope, path;
    uint8_t kind;
};

struct tk_block {
    uint64_t address, size, begin, end;
    uint32_t interval, path, scope, thread, freeing_thread;
    uint32_t pool : 24, fate : 6; /* a tracekit_fate */
    uint32_t in_use : 1;          /* of the slot */
    uint32_t first_seen : 1;      /* a block that the profile lacks may have been there before it */
};

static inline struct tk_allocation_weight tk_block_weight(const struct tk_block *block) {
    return tk_weigh_allocation(block->size, block->interval, block->address ^ block->begin);
}

enum tk_heap_change { TK_BLOCK_MADE, TK_BLOCK_ENDED, TK_BLOCK_RESTORED };

/* Any callback may be NULL; false stops the replay. */
struct tk_heap_observer {
    void *context;
    /* `time` never goes back. */
    bool (*change)(void *context, const struct tk_block *block, enum tk_heap_change change,
                   uint64_t time);
    /* Once for each block, in no order, when its fate can no longer change. */
    bool (*retire)(void *context, const struct tk_block *block);
    /* `block` is the one that was at the address, or NULL. */
    bool (*fault)(void *context, tracekit_memory_fault_kind kind, const struct tk_heap_event *event,
                  const struct tk_block *block);
    /* A free of a block that was made when the profile was not looking. */
    void (*earlier_free)(void *context, const struct tk_heap_event *event);
};

struct tk_pool {
    /* To a slot plus one. A freed block stays for a while, to tell a double free by. */
    struct tk_map addresses;
    uint64_t reset_time;
    uint32_t reset_thread;
};

/* Clocks move in steps, and a processor may read one a little early. So two threads' events at one
 * address that are this close may be in the wrong order. */
enum { TK_CLOCK_SLACK_NS = 1000, TK_MAX_DEFERRED = 64 };

/* Set the observer and `blind_until`, and zero the rest. */
struct tk_heap {
    struct tk_heap_observer observer;
    /* Allocations up to this time may have gone unrecorded; 0 if none can have. */
    uint64_t blind_until;

    TK_ARRAY(struct tk_pool) pools;
    TK_ARRAY(struct tk_block) blocks;
    TK_ARRAY(uint32_t) spare_slots;
    size_t freed_blocks, freed_after_sweep;
    uint64_t now;
    /* Events that made no sense when they came, and those behind them, in order. */
    struct tk_heap_event deferred[TK_MAX_DEFERRED];
    size_t deferred_count;
};

/* Events come in time order. Each of these is false when memory is short or the observer stops. */
bool tk_heap_apply(struct tk_heap *heap, const struct tk_heap_event *events, size_t count);
/* Events are missing here, so nothing more can be said of the blocks that are live. */
bool tk_heap_lose_track(struct tk_heap *heap, uint64_t time);
/* Retires every block. */
bool tk_heap_finish(struct tk_heap *heap, uint64_t time);
void tk_heap_free(struct tk_heap *heap);

#endif
