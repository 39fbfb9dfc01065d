/* One compilation unit's indexes: of its functions, and of the calls inlined into each. */
#ifndef TK_SYMBOLS_UNIT_H
#define TK_SYMBOLS_UNIT_H

#include "symbols/entries.h"
#include "symbols/lines.h"
#include "symbols/split.h"

/* A function, or a call that was inlined into one. */
struct tk_call {
    Dwarf_Die entry;
    uint32_t caller;  /* an index into the unit's calls, from 1; 0 for a function */
    uint32_t inlined; /* of a function: an index into the unit's, from 1; or 0 */
};

struct tk_unit {
    Dwarf_Die top;
    struct tk_sections *split; /* or NULL */
    uint64_t split_base;       /* what a split unit's ranges count from */
    struct tk_lines lines;
    TK_ARRAY(struct tk_call) calls;
    struct tk_address_ranges functions;         /* to an index into `calls`, from 1 */
    TK_ARRAY(struct tk_address_ranges) inlined; /* likewise */
    enum { TK_UNSCANNED, TK_SCANNED_NAMESPACES, TK_SCANNED_ALL } scanned;
};

/* Sets up a zeroed unit. */
void tk_unit_open(struct tk_unit *unit, Dwarf_Die top, const struct tk_sections *sections,
                  const struct tk_split_source *split_source);
/* The innermost call that holds the address, or NULL. It lasts until the next search. */
struct tk_call *tk_unit_find(struct tk_unit *unit, uint64_t address);
/* The start of the first part of a function, which is its way in. */
uint64_t tk_unit_function_start(const struct tk_unit *unit, struct tk_call *function);
void tk_unit_free(struct tk_unit *unit);

#endif
