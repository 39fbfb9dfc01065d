/* What the hooks share. They run inside malloc, from before main until after the last destructor.
 */
#ifndef TK_PRELOAD_HOOKS_H
#define TK_PRELOAD_HOOKS_H

#include "runtime/memory_heap.h"

#include <stddef.h>
#include <tracekit/inline.h>

#define EXPORTED __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

/* The allocator that the program would have used. */
struct tk_allocator {
    void *(*malloc)(size_t);
    void (*free)(void *);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*reallocarray)(void *, size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
};

struct tk_hook_thread {
    /* Calls that an allocator or tracekit makes from inside a hook are passed straight on. */
    unsigned depth;
    /* Who called operator new, for the first allocation inside it to take. */
    const void *new_caller;
    const void *newest; /* the block that a hook last handed out */
};

extern struct tk_allocator tk_next;
extern __thread struct tk_hook_thread tk_hook;
extern uintptr_t tk_loader_begin, tk_loader_size;

/* Fills in `tk_next`. False for a call from inside dlsym, which copes with a failed allocation. */
bool tk_find_allocator(void);
void tk_find_operators(void);

static inline bool tk_allocator_ready(void) {
    /* Acquire: pairs with the store that ends tk_find_allocator. */
    return __builtin_expect(__atomic_load_n(&tk_next.malloc, __ATOMIC_ACQUIRE) != NULL, 1) ||
           tk_find_allocator();
}

/* The next two are for a hook that has raised `depth`. */
static inline void tk_note_alloc(const void *block, size_t size, const void *caller) {
    if (tk_hook.depth > 1)
        return;
    if (tk_hook.new_caller) {
        caller = tk_hook.new_caller;
        tk_hook.new_caller = NULL;
    }
    tk_hook.newest = block;
    if (block && tracekit_gate_() & 2)
        tracekit_heap_alloc((uintptr_t)block, size, caller);
}

/* The loader frees, on any thread, what it allocated for tracekit's threads and libraries. */
static inline bool tk_note_free(const void *block, const void *caller) {
    return block && tk_hook.depth == 1 && tracekit_gate_() &&
           tracekit_heap_free((uintptr_t)block,
                              (uintptr_t)caller - tk_loader_begin >= tk_loader_size);
}

#endif
