/* Linker names to the names that programmers wrote. */
#ifndef TK_SYMBOLS_NAMES_H
#define TK_SYMBOLS_NAMES_H

#include "base/arena.h"

#include <stdbool.h>

static inline bool tk_is_mangled(const char *name) {
    return name[0] == '_' && name[1] == 'Z';
}

/* Demangled, and without a symbol version or the suffixes that compilers give to the parts and
 * copies of a function, such as ".cold" and ".isra.0". NULL when memory is short. */
const char *tk_source_name(struct tk_arena *arena, const char *linker_name);

#endif
