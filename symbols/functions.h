/* What DWARF calls a function. */
#ifndef TK_SYMBOLS_FUNCTIONS_H
#define TK_SYMBOLS_FUNCTIONS_H

#include "base/arena.h"
#include "base/map.h"
#include "symbols/entries.h"
#include "symbols/ranges.h"

struct tk_function_name {
    const char *text; /* "" when unknown */
    uint32_t line;
    bool demangled; /* otherwise it has its scopes but no parameters */
};

/* A cache. Set `pager` and zero the rest. */
struct tk_function_names {
    struct tk_pager *pager;
    struct tk_map names;         /* an entry's address to its struct tk_function_name */
    struct tk_map scope_indexes; /* an entry's address to its place in `scopes`, from 1 */
    TK_ARRAY(struct tk_address_ranges) scopes; /* where the children that have children lie */
    struct tk_arena arena;
};

/* For a function's entry or an inlined call's. */
struct tk_function_name tk_function_name(struct tk_function_names *names, Dwarf_Die entry);
void tk_function_names_free(struct tk_function_names *names);

#endif
