/* Macros for an engine's own allocators. For malloc and new, use `tracekit run --memory`.
 * The rules at the top of tracekit.h apply. */
#ifndef TRACEKIT_MEMORY_H
#define TRACEKIT_MEMORY_H

#include "inline.h"

/* Put ALLOC after the block has been taken, and FREE before it is given back. `pointer` may also be
 * an integer, such as a GPU address. A null one is ignored. */
#define TRACEKIT_ALLOC(pointer, size) TRACEKIT_ALLOC_IN("default", pointer, size)
#define TRACEKIT_FREE(pointer) TRACEKIT_FREE_IN("default", pointer)

/* The same in a named pool. Each pool has addresses of its own, so one may lie inside another. */
#define TRACEKIT_ALLOC_IN(pool, pointer, size)                                             \
    TRACEKIT_USING_(pointer, TRACEKIT_UNUSED_(size); TRACEKIT_WITH_SITE_(                  \
                        pool, tracekit_record_alloc(tracekit_id_, TRACEKIT_WORD_(pointer), \
                                                    TRACEKIT_WORD_(size))))
#define TRACEKIT_FREE_IN(pool, pointer) \
    TRACEKIT_USING_(                    \
        pointer,                        \
        TRACEKIT_EVEN_PAUSED_(pool, tracekit_record_free(tracekit_id_, TRACEKIT_WORD_(pointer))))

/* Frees every block of a pool at once, as a frame arena does. */
#define TRACEKIT_POOL_RESET(pool) TRACEKIT_EVEN_PAUSED_(pool, tracekit_record_reset(tracekit_id_))

/* A pointer or an integer as an integer, with no warning in either language. */
#ifdef __cplusplus
#define TRACEKIT_WORD_(value) uintptr_t(value)
#else
#define TRACEKIT_WORD_(value) ((uintptr_t)(value))
#endif

#if TRACEKIT_ENABLED

/* Records only about one allocation in every `bytes` bytes, weighted so that totals stay right; 0
 * records all. It takes the place of TRACEKIT_MEMORY_SAMPLE. Any thread, at any time. */
TRACEKIT_API void tracekit_sample_memory(uint64_t bytes);

/* Frees are recorded during a pause too: one that was missed would look like a leak. */
#define TRACEKIT_EVEN_PAUSED_(name, ...)                                                      \
    do {                                                                                      \
        if (tracekit_gate_()) {                                                               \
            const uint32_t tracekit_id_ =                                                     \
                TRACEKIT_SITE_(2, name, "", 0) >> (TRACEKIT_GROUP_BITS_ + TRACEKIT_OP_BITS_); \
            if (tracekit_id_) {                                                               \
                __VA_ARGS__;                                                                  \
            }                                                                                 \
        }                                                                                     \
    } while (0)

/* What the macros call. */
TRACEKIT_API void tracekit_record_alloc(uint32_t site, uint64_t address, uint64_t size);
TRACEKIT_API void tracekit_record_free(uint32_t site, uint64_t address);
TRACEKIT_API void tracekit_record_reset(uint32_t site);

#else

#define tracekit_sample_memory(bytes) TRACEKIT_UNUSED_(bytes)
#define TRACEKIT_EVEN_PAUSED_(name, ...) TRACEKIT_UNUSED_(name)

#endif
#endif
