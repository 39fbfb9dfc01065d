#include "heap.h"

#include <stdio.h>
#include <stdlib.h>

void *heap_allocate(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block) {
        fputs("tracekit-demo: out of memory\n", stderr);
        exit(2);
    }
    return block;
}

void heap_free(void *block) {
    free(block);
}
