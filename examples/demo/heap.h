/* The engine's allocator. */
#ifndef DEMO_HEAP_H
#define DEMO_HEAP_H

#include <stddef.h>

/* Zeroed. The demo ends if memory is short. */
void *heap_allocate(size_t count, size_t size);
void heap_free(void *block);

#endif
