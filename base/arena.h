/* The arena: many allocations that never move, freed together. A zeroed one is empty. */
#ifndef TK_BASE_ARENA_H
#define TK_BASE_ARENA_H

#include <stddef.h>

struct tk_arena {
    struct tk_arena_page *page;
    size_t used, size; /* of the newest page */
};

/* Zeroed and 8-byte aligned. NULL when memory is short, as for the functions below. */
void *tk_arena_alloc(struct tk_arena *arena, size_t size);
/* A copy, with a zero byte after it. */
void *tk_arena_copy(struct tk_arena *arena, const void *bytes, size_t size);
char *tk_arena_format(struct tk_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void tk_arena_free(struct tk_arena *arena);

#endif
