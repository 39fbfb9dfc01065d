/* An engine that replaces malloc, with the macros inside it, so that tracekit's own allocations
 * reach them too. */
#include <stdlib.h>
#include <tracekit/tracekit.h>

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

void *malloc(size_t size) {
    void *block = __libc_malloc(size);
    TRACEKIT_ALLOC_IN("engine", block, size);
    return block;
}

void *calloc(size_t count, size_t size) {
    void *block = __libc_calloc(count, size);
    TRACEKIT_ALLOC_IN("engine", block, count * size);
    return block;
}

void *realloc(void *old, size_t size) {
    TRACEKIT_FREE_IN("engine", old);
    void *block = __libc_realloc(old, size);
    TRACEKIT_ALLOC_IN("engine", block, size);
    return block;
}

void free(void *block) {
    TRACEKIT_FREE_IN("engine", block);
    __libc_free(block);
}

#endif

static void *volatile kept;

int main(void) {
    for (int i = 0; i < 1000; i++) {
        TRACEKIT_SCOPE("round");
        free(kept);
        kept = malloc(100);
    }
    return 0;
}
