/* One compilation unit's indexes: of its functions, and of the calls inlined into each. */
#ifndef TK_SYMBOLS_UNIT_H
#define TK_SYMBOLS_UNIT_H

#include "symbols/entries.h"
#include "symbols/lines.h"
#include "symbols/split.h"
#include "symbols/walker.h"

/* A function, or a call that was inlined into one. Calls are known by their index in the unit's
 * list, from 1. */
struct tk_call {
    void *entry;
    uint32_t caller;                   /* 0 for a function */
    uint32_t first_callee, sibling;    /* of a function: known once it is `expanded` */
    uint32_t first_range, range_count; /* its callees', in `callee_ranges`, once it is `indexed` */
    bool expanded, indexed;
};

struct tk_unit {
    Dwarf_Die top;
    struct tk_sections *split; /* or NULL */
    uint64_t split_base;       /* what a split unit's ranges count from */
    struct tk_lines lines;
    struct tk_walker walker;
    TK_ARRAY(struct tk_call) calls;
    struct tk_address_ranges functions, callee_ranges; /* to calls; the second is not sorted */
};

/* Sets up a zeroed unit. */
void tk_unit_open(struct tk_unit *unit, Dwarf_Die top, const struct tk_sections *sections,
                  const struct tk_split_source *split_source);
/* The innermost call that holds the address, or NULL. It lasts until the next search. */
const struct tk_call *tk_unit_find(struct tk_unit *unit, uint64_t address);
/* The start of the first part of a function, which is its way in. */
uint64_t tk_unit_function_start(const struct tk_unit *unit, const struct tk_call *function);
void tk_unit_free(struct tk_unit *unit);

static inline Dwarf_Die tk_call_entry(const struct tk_unit *unit, const struct tk_call *call) {
    return (Dwarf_Die){.addr = call->entry, .cu = unit->top.cu};
}

#endif
