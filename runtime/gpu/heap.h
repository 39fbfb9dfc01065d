/* Memory for tracekit's own use on a host's thread, which allocation tracking must leave out. */
#ifndef TK_RUNTIME_GPU_HEAP_H
#define TK_RUNTIME_GPU_HEAP_H

#include "base/array.h"
#include "runtime/emit.h"

/* Zeroed. */
static inline void *tk_gpu_allocate(size_t size) {
    tk_busy_begin();
    void *block = calloc(1, size);
    tk_busy_end();
    return block;
}

static inline void tk_gpu_free(void *block) {
    tk_busy_begin();
    free(block);
    tk_busy_end();
}

/* As tk_reserve and tk_push. */
#define tk_gpu_reserve(array, wanted)                                                    \
    ((wanted) <= (array)->capacity || (tk_busy_begin(), (void)tk_reserve(array, wanted), \
                                       tk_busy_end(), (wanted) <= (array)->capacity))
#define tk_gpu_push(array, ...)                   \
    (tk_gpu_reserve(array, (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

#endif
