#include "heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <tracekit/tracekit.h>

void *heap_allocate(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block) {
        fputs("tracekit-demo: out of memory\n", stderr);
        exit(2);
    }
    TRACEKIT_ALLOC_IN("engine", block, count * size);
    return block;
}

void heap_free(void *block) {
    TRACEKIT_FREE_IN("engine", block);
    free(block);
}
