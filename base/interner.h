/* Gives each distinct run of bytes one copy and a dense id from 1. A zeroed interner is empty. */
#ifndef TK_BASE_INTERNER_H
#define TK_BASE_INTERNER_H

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"

struct tk_interned {
    const char *bytes; /* never moves; 8-byte aligned, with a zero byte after it */
    size_t size;
};

struct tk_interner {
    TK_ARRAY(struct tk_interned) entries; /* by id - 1 */
    struct tk_map ids;
    struct tk_arena arena;
};

/* Zero when memory is short. */
uint32_t tk_intern(struct tk_interner *interner, const void *bytes, size_t size);
/* The one copy of a C string. NULL when memory is short. */
const char *tk_intern_text(struct tk_interner *interner, const char *text);
void tk_interner_free(struct tk_interner *interner);

#endif
