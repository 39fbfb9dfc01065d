/* A perf event's ring. The mapping keeps the event alive, so no descriptor stays open for the host
 * to close, inherit or run out of. */
#ifndef TK_SAMPLER_HANDLER_RING_H
#define TK_SAMPLER_HANDLER_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is closed. Positions count bytes from the ring's opening. */
struct tk_ring {
    struct perf_event_mmap_page *header;
    const char *data;
    size_t size; /* of the data: a power of two, or 0 */
};

static inline uint64_t tk_ring_head(const struct tk_ring *ring) {
    /* Acquire: pairs with the kernel's barrier between a record and the head. */
    return __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
}

/* Lets the kernel write over everything before this position. */
static inline void tk_ring_consume(struct tk_ring *ring, uint64_t position) {
    __atomic_store_n(&ring->header->data_tail, position, __ATOMIC_RELEASE);
}

/* Word `index` of the record at a position; its header is word 0. */
static inline uint64_t tk_ring_word(const struct tk_ring *ring, uint64_t position, uint64_t index) {
    return *(const uint64_t *)(ring->data + ((position + 8 * index) & (ring->size - 1)));
}

static inline struct perf_event_header tk_ring_record(const struct tk_ring *ring,
                                                      uint64_t position) {
    uint64_t word = tk_ring_word(ring, position, 0);
    uint16_t size = (uint16_t)(word >> 48);
    return (struct perf_event_header){(uint32_t)word, (uint16_t)(word >> 32), size ? size : 8};
}

/* Walks `at` over the positions of the unread records before `head`. */
#define TK_RING_EACH(at, ring, head)                              \
    for (uint64_t(at) = (ring)->header->data_tail; (at) < (head); \
         (at) += tk_ring_record(ring, at).size)

#endif
