/* Walking all the entries below one, to find those of functions and inlined calls.
 *
 * libdw's own steps parse an entry's abbreviation again for each question, and a subtree again for
 * each of its ancestors. This works out once how to step over each kind of entry. */
#ifndef TK_SYMBOLS_WALKER_H
#define TK_SYMBOLS_WALKER_H

#include "base/bytes.h"
#include "symbols/libdw.h"

/* What the entries of one abbreviation have in common. */
struct tk_entry_shape {
    uint32_t first_step; /* from 1; 0 until it is known */
    uint16_t tag;
    bool has_children, has_code;
};

/* So many bytes, then one value of a variable size. */
struct tk_entry_step {
    uint16_t bytes, then;
};

/* For one unit. Set `unit` and `end`, and zero the rest. */
struct tk_walker {
    Dwarf_CU *unit;
    const uint8_t *end;                     /* of its section */
    TK_ARRAY(struct tk_entry_shape) shapes; /* by abbreviation code */
    TK_ARRAY(struct tk_entry_step) steps;
};

/* Start one as {.next = entry.addr}. */
struct tk_walk_place {
    const uint8_t *next;
    unsigned next_depth;
    bool finished;
    /* The entry that was found. The first has depth 0. */
    Dwarf_Die entry;
    unsigned depth;
    unsigned least_depth; /* on the way to it: earlier entries this deep or deeper have ended */
    struct tk_entry_shape shape;
};

/* Moves to the next function or inlined call. False at the end of the first entry's subtree. */
bool tk_walk_to_call(struct tk_walker *walker, struct tk_walk_place *place);
void tk_walker_free(struct tk_walker *walker);

#endif
