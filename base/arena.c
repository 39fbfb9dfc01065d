#include "base/arena.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_PAGE = 4096, LARGEST_PAGE = 1 << 20 };

struct tk_arena_page {
    struct tk_arena_page *previous;
    char bytes[];
};

void *tk_arena_alloc(struct tk_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + 7) & ~(size_t)7;
    if (!arena->page || size > arena->size - arena->used) {
        size_t page_size = TK_MAX(size, TK_MIN(arena->size * 2 + FIRST_PAGE, LARGEST_PAGE));
        struct tk_arena_page *page = calloc(1, sizeof *page + page_size);
        if (!page)
            return NULL;
        page->previous = arena->page;
        *arena = (struct tk_arena){.page = page, .size = page_size};
    }
    arena->used += size;
    return arena->page->bytes + arena->used - size;
}

void *tk_arena_copy(struct tk_arena *arena, const void *bytes, size_t size) {
    void *copy = tk_arena_alloc(arena, size + 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *tk_arena_format(struct tk_arena *arena, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    char *copy = tk_arena_copy(arena, text, (size_t)length);
    free(text);
    return copy;
}

void tk_arena_free(struct tk_arena *arena) {
    while (arena->page) {
        struct tk_arena_page *previous = arena->page->previous;
        free(arena->page);
        arena->page = previous;
    }
    *arena = (struct tk_arena){0};
}
