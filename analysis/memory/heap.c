#include "analysis/memory/heap.h"

#include <string.h>

/* Freed blocks are forgotten once there are this many and they fill half of the slots. The newest
 * are spared, since a realloc may yet fail. */
enum { MIN_SWEEP = 1 << 18, SPARED_NS = 10 * 1000 * 1000 };

static inline struct tk_block *find(const struct tk_heap *heap, const struct tk_heap_event *event) {
    uint64_t slot = tk_map_get(&heap->pools.items[event->pool].addresses, event->address);
    return slot ? &heap->blocks.items[slot - 1] : NULL;
}

static inline bool is_live(const struct tk_block *block) {
    return block && block->fate == TRACEKIT_FATE_LIVE;
}

/* Whether the address may hold a block whose allocation the profile lacks. */
static inline bool may_hide_block(const struct tk_heap *heap, const struct tk_block *block) {
    return heap->blind_until && (!block || (!is_live(block) && block->end <= heap->blind_until));
}

static inline bool report(struct tk_heap *heap, const struct tk_block *block,
                          enum tk_heap_change change) {
    return !heap->observer.change ||
           heap->observer.change(heap->observer.context, block, change, heap->now);
}

static bool report_fault(struct tk_heap *heap, tracekit_memory_fault_kind kind,
                         const struct tk_heap_event *event, const struct tk_block *block) {
    return !heap->observer.fault ||
           heap->observer.fault(heap->observer.context, kind, event, block);
}

static inline bool end_block(struct tk_heap *heap, struct tk_block *block, tracekit_fate fate,
                             uint64_t time, uint32_t thread) {
    block->fate = fate;
    block->end = TK_MAX(time, block->begin);
    block->freeing_thread = thread;
    heap->freed_blocks++;
    return report(heap, block, TK_BLOCK_ENDED);
}

static inline bool retire(struct tk_heap *heap, const struct tk_block *block) {
    heap->freed_blocks -= !is_live(block);
    return !heap->observer.retire || heap->observer.retire(heap->observer.context, block);
}

/* The caller takes it out of its pool's map. */
static bool release_slot(struct tk_heap *heap, struct tk_block *block) {
    block->in_use = false;
    return retire(heap, block) &&
           tk_push(&heap->spare_slots, (uint32_t)(block - heap->blocks.items));
}

static bool sweep(struct tk_heap *heap) {
    TK_EACH (block, &heap->blocks) {
        if (!block->in_use || is_live(block) || heap->now - block->end < SPARED_NS)
            continue;
        tk_map_remove(&heap->pools.items[block->pool].addresses, block->address);
        if (!release_slot(heap, block))
            return false;
    }
    heap->freed_after_sweep = heap->freed_blocks;
    return true;
}

static struct tk_block *take_slot(struct tk_heap *heap, const struct tk_heap_event *event) {
    if (heap->freed_blocks > heap->freed_after_sweep + TK_MAX(heap->blocks.count / 2, MIN_SWEEP) &&
        !sweep(heap))
        return NULL;
    size_t slot = heap->blocks.count;
    if (heap->spare_slots.count)
        slot = heap->spare_slots.items[--heap->spare_slots.count];
    else if (slot >= UINT32_MAX || !tk_push(&heap->blocks, (struct tk_block){0}))
        return NULL;
    return tk_map_put(&heap->pools.items[event->pool].addresses, event->address, slot + 1)
               ? &heap->blocks.items[slot]
               : NULL;
}

static inline bool allocate(struct tk_heap *heap, const struct tk_heap_event *event,
                            struct tk_block *block) {
    bool first_seen = may_hide_block(heap, block);
    if (is_live(block)) {
        /* The free of one that was first seen may have been taken for an earlier block's. */
        if (!block->first_seen && !report_fault(heap, TRACEKIT_MISSING_FREE, event, block))
            return false;
        if (!end_block(heap, block, TRACEKIT_FATE_FREED, event->time, 0))
            return false;
    }
    if (block ? !retire(heap, block) : !(block = take_slot(heap, event)))
        return false;
    *block = (struct tk_block){.address = event->address,
                               .size = event->size,
                               .begin = event->time,
                               .interval = event->interval,
                               .path = event->path,
                               .scope = event->scope,
                               .thread = event->thread,
                               .pool = event->pool,
                               .fate = TRACEKIT_FATE_LIVE,
                               .in_use = true,
                               .first_seen = first_seen};
    return report(heap, block, TK_BLOCK_MADE);
}

/* It is a fault only if the profile would have shown an allocation that explains it. */
static bool unmatched_free(struct tk_heap *heap, const struct tk_heap_event *event,
                           const struct tk_block *block) {
    const struct tk_pool *pool = &heap->pools.items[event->pool];
    bool raced_reset = pool->reset_thread && pool->reset_thread != event->thread &&
                       event->time <= pool->reset_time + TK_CLOCK_SLACK_NS;
    if (event->kind == TK_RECORD_FREE_IF_KNOWN || raced_reset)
        return true;
    if (!is_live(block) && !may_hide_block(heap, block))
        return report_fault(heap, block ? TRACEKIT_DOUBLE_FREE : TRACEKIT_UNKNOWN_FREE, event,
                            block);
    if (heap->observer.earlier_free)
        heap->observer.earlier_free(heap->observer.context, event);
    return true;
}

static bool undo_free(struct tk_heap *heap, const struct tk_heap_event *event,
                      struct tk_block *block) {
    if (!block || is_live(block) || block->freeing_thread != event->thread)
        return true;
    block->fate = TRACEKIT_FATE_LIVE;
    block->freeing_thread = 0;
    heap->freed_blocks--;
    return report(heap, block, TK_BLOCK_RESTORED);
}

static bool empty_pool(struct tk_heap *heap, struct tk_pool *pool, tracekit_fate fate,
                       uint32_t thread) {
    struct tk_map *addresses = &pool->addresses;
    for (size_t i = 0; i < addresses->capacity; i++) {
        if (!addresses->slots[i].value)
            continue;
        struct tk_block *block = &heap->blocks.items[addresses->slots[i].value - 1];
        if ((is_live(block) && !end_block(heap, block, fate, heap->now, thread)) ||
            !release_slot(heap, block))
            return false;
    }
    /* A table that one large frame grew would otherwise be walked at every reset. */
    if (addresses->count * 16 < addresses->capacity)
        tk_map_free(addresses);
    else
        tk_map_clear(addresses);
    return true;
}

static inline bool perform(struct tk_heap *heap, const struct tk_heap_event *event,
                           struct tk_block *block) {
    heap->now = TK_MAX(heap->now, event->time);
    if (event->kind == TK_RECORD_ALLOC)
        return allocate(heap, event, block);
    if (event->kind == TK_RECORD_FREE_UNDONE)
        return undo_free(heap, event, block);
    /* Nothing orders these two; the likelier is that the free made the address available. */
    bool of_earlier = is_live(block) && block->first_seen && block->begin == event->time &&
                      block->thread != event->thread;
    if (!is_live(block) || of_earlier)
        return unmatched_free(heap, event, block);
    return end_block(heap, block, TRACEKIT_FATE_FREED, event->time, event->thread);
}

static inline bool makes_sense(const struct tk_heap *heap, const struct tk_heap_event *event,
                               const struct tk_block *block) {
    if (event->kind == TK_RECORD_ALLOC)
        return !is_live(block);
    return event->kind != TK_RECORD_FREE || is_live(block) || may_hide_block(heap, block);
}

/* Whether one of the first `count` deferred events has to come before this one. */
static bool is_behind(const struct tk_heap *heap, size_t count, const struct tk_heap_event *event) {
    for (const struct tk_heap_event *other = heap->deferred; other < heap->deferred + count;
         other++)
        if (other->address == event->address && other->pool == event->pool &&
            other->thread == event->thread)
            return true;
    return false;
}

static bool perform_deferred(struct tk_heap *heap, size_t index) {
    struct tk_heap_event event = heap->deferred[index];
    memmove(&heap->deferred[index], &heap->deferred[index + 1],
            (--heap->deferred_count - index) * sizeof event);
    return perform(heap, &event, find(heap, &event));
}

/* Performs the deferred events that a change at this address has made sense of. */
static bool retry(struct tk_heap *heap, uint64_t address) {
    for (size_t i = 0; i < heap->deferred_count;) {
        const struct tk_heap_event *event = &heap->deferred[i];
        bool ready = event->address == address && makes_sense(heap, event, find(heap, event)) &&
                     !is_behind(heap, i, event);
        if (ready && !perform_deferred(heap, i))
            return false;
        i = ready ? 0 : i + 1;
    }
    return true;
}

/* Gives up waiting for an explanation of the events that are too old by `time`, or too many. */
static bool expire(struct tk_heap *heap, uint64_t time) {
    while (heap->deferred_count == TK_MAX_DEFERRED ||
           (heap->deferred_count && time - heap->deferred[0].time > TK_CLOCK_SLACK_NS)) {
        uint64_t address = heap->deferred[0].address;
        if (!perform_deferred(heap, 0) || !retry(heap, address))
            return false;
    }
    return true;
}

static bool expire_all(struct tk_heap *heap) {
    while (heap->deferred_count)
        if (!expire(heap, heap->deferred[0].time + TK_CLOCK_SLACK_NS + 1))
            return false;
    return true;
}

static bool reset_pool(struct tk_heap *heap, const struct tk_heap_event *event) {
    /* What the same thread did earlier does come first. Another's allocation may have come after.
     */
    for (size_t i = 0; i < heap->deferred_count;) {
        bool first =
            heap->deferred[i].thread == event->thread && heap->deferred[i].pool == event->pool;
        if (first && !perform_deferred(heap, i))
            return false;
        i += !first;
    }
    struct tk_pool *pool = &heap->pools.items[event->pool];
    heap->now = TK_MAX(heap->now, event->time);
    pool->reset_time = event->time;
    pool->reset_thread = event->thread;
    return empty_pool(heap, pool, TRACEKIT_FATE_FREED, event->thread);
}

/* An event that makes no sense waits for another thread's to explain it. */
static inline bool apply(struct tk_heap *heap, const struct tk_heap_event *event) {
    if (heap->deferred_count && !expire(heap, event->time))
        return false;
    if (event->kind == TK_RECORD_POOL_RESET)
        return reset_pool(heap, event);
    struct tk_block *block = find(heap, event);
    if (!makes_sense(heap, event, block) || is_behind(heap, heap->deferred_count, event)) {
        heap->deferred[heap->deferred_count++] = *event;
        return true;
    }
    return perform(heap, event, block) && (!heap->deferred_count || retry(heap, event->address));
}

static inline const struct tk_map_slot *home_of(const struct tk_heap *heap,
                                                const struct tk_heap_event *event) {
    const struct tk_map *addresses = &heap->pools.items[event->pool].addresses;
    return addresses->count ? &addresses->slots[tk_map_home(addresses, event->address)] : NULL;
}

/* In a large heap each event misses the cache twice, for its slot and then for its block. Fetching
 * both ahead lets the misses overlap. */
bool tk_heap_apply(struct tk_heap *heap, const struct tk_heap_event *events, size_t count) {
    enum { AHEAD = 12 };
    for (size_t i = 0; i < count + 2 * AHEAD; i++) {
        if (i < count)
            __builtin_prefetch(home_of(heap, &events[i]));
        const struct tk_block *block = i - AHEAD < count ? find(heap, &events[i - AHEAD]) : NULL;
        if (block) {
            __builtin_prefetch(block, 1);
            __builtin_prefetch((const char *)(block + 1) - 1, 1);
        }
        if (i - 2 * AHEAD < count && !apply(heap, &events[i - 2 * AHEAD]))
            return false;
    }
    return true;
}

bool tk_heap_lose_track(struct tk_heap *heap, uint64_t time) {
    if (!expire_all(heap))
        return false;
    heap->now = TK_MAX(heap->now, time);
    bool holds_any = heap->blocks.count > heap->spare_slots.count;
    for (size_t i = 0; holds_any && i < heap->pools.count; i++)
        if (!empty_pool(heap, &heap->pools.items[i], TRACEKIT_FATE_UNTRACKED, 0))
            return false;
    return true;
}

bool tk_heap_finish(struct tk_heap *heap, uint64_t time) {
    if (!expire_all(heap))
        return false;
    TK_EACH (block, &heap->blocks) {
        if (is_live(block))
            block->end = TK_MAX(time, block->begin);
        if (block->in_use && !retire(heap, block))
            return false;
    }
    return true;
}

void tk_heap_free(struct tk_heap *heap) {
    TK_EACH (pool, &heap->pools)
        tk_map_free(&pool->addresses);
    tk_array_free(&heap->pools);
    tk_array_free(&heap->blocks);
    tk_array_free(&heap->spare_slots);
}
