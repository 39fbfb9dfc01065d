/* Reading the host's memory without ever faulting. */
#ifndef TK_SAMPLER_HANDLER_MEMORY_H
#define TK_SAMPLER_HANDLER_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TK_SMALLEST_PAGE = 4096, TK_WINDOW_SIZE = 2 * TK_SMALLEST_PAGE };

/* A word at any alignment, of any type. */
typedef uint64_t __attribute__((aligned(1), may_alias)) tk_word;

/* Copies as much as can be read, and returns how much. It costs a system call, and may set errno.
 */
size_t tk_peek(void *out, uint64_t address, size_t size);

/* A stretch of a stack that is safe to read: the stack itself, or a copy. */
struct tk_stack_view {
    uint64_t low;
    uint64_t words_end; /* how far above `low` a word may begin, plus one */
    uint64_t shift;     /* from an address to its bytes */
    char *window;       /* TK_WINDOW_SIZE bytes into which anything else is copied, or NULL */
};

static inline void tk_view_set(struct tk_stack_view *view, uint64_t address, const void *bytes,
                               size_t size) {
    view->low = address;
    view->words_end = size < sizeof(uint64_t) ? 0 : size - sizeof(uint64_t) + 1;
    view->shift = (uintptr_t)bytes - address;
}

bool tk_view_move(struct tk_stack_view *view, uint64_t address);

static inline bool tk_view_read(struct tk_stack_view *view, uint64_t address, uint64_t *value) {
    if (__builtin_expect(address - view->low >= view->words_end, 0) && !tk_view_move(view, address))
        return false;
    *value = *(const tk_word *)(address + view->shift);
    return true;
}

/* Zeroed pages that cost nothing until they are touched. NULL on failure. */
void *tk_raw_pages(size_t size);

#endif
