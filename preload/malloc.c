/* malloc and its family. A free is recorded before the allocator has the block back, and an
 * allocation after it has let go, so that an address's records are in order across threads. */
#include "preload/hooks.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

static inline bool enter(void) {
    if (!tk_allocator_ready())
        return false;
    tk_hook.depth++;
    return true;
}

static inline void *allocated(void *block, size_t size, const void *caller) {
    tk_note_alloc(block, size, caller);
    tk_hook.depth--;
    return block;
}

/* With a size of 0, NULL means that the block was freed; otherwise that it was left alone. */
static inline void *resized(void *old, bool free_recorded, void *block, size_t size,
                            const void *caller) {
    if (!block && size && free_recorded)
        tracekit_heap_undo_free((uintptr_t)old);
    return allocated(block, size, caller);
}

EXPORTED void *malloc(size_t size) {
    return enter() ? allocated(tk_next.malloc(size), size, CALLER) : NULL;
}

EXPORTED void free(void *block) {
    if (!block || !enter())
        return;
    tk_note_free(block, CALLER);
    tk_next.free(block);
    tk_hook.depth--;
}

EXPORTED void *calloc(size_t count, size_t size) {
    return enter() ? allocated(tk_next.calloc(count, size), count * size, CALLER) : NULL;
}

EXPORTED void *realloc(void *old, size_t size) {
    if (!enter())
        return NULL;
    bool recorded = tk_note_free(old, CALLER);
    return resized(old, recorded, tk_next.realloc(old, size), size, CALLER);
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || !enter()) {
        errno = ENOMEM;
        return NULL;
    }
    bool recorded = tk_note_free(old, CALLER);
    return resized(old, recorded, tk_next.reallocarray(old, count, size), total, CALLER);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    if (!enter())
        return ENOMEM;
    int failure = tk_next.posix_memalign(block, alignment, size);
    allocated(failure ? NULL : *block, size, CALLER);
    return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return enter() ? allocated(tk_next.aligned_alloc(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    return enter() ? allocated(tk_next.memalign(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *valloc(size_t size) {
    return enter() ? allocated(tk_next.valloc(size), size, CALLER) : NULL;
}

EXPORTED void *pvalloc(size_t size) {
    return enter() ? allocated(tk_next.pvalloc(size), size, CALLER) : NULL;
}

/* C23's. The size is only a hint, and many allocators have no such function. */
EXPORTED void free_sized(void *block, size_t size) {
    (void)size;
    free(block);
}

EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size) {
    (void)alignment, (void)size;
    free(block);
}
