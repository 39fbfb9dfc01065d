/* Reading DWARF's entries through libdw. */
#ifndef TK_SYMBOLS_ENTRIES_H
#define TK_SYMBOLS_ENTRIES_H

#include "symbols/pager.h"

/* Bounds every walk down a tree of entries or along their references. */
enum { TK_MAX_ENTRY_DEPTH = 256 };

#define TK_EACH_CHILD(child, parent)                                 \
    for (int more = tk_dw.dwarf_child((parent), (child)); more == 0; \
         more = tk_dw.dwarf_siblingof((child), (child)))

/* An entry's own attribute: `otherwise` when it is missing. */
static inline uint64_t tk_entry_number(Dwarf_Die *entry, unsigned name, uint64_t otherwise) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    bool found = tk_dw.dwarf_formudata(tk_dw.dwarf_attr(entry, name, &attribute), &value) == 0;
    return found ? value : otherwise;
}

/* NULL when it is missing. */
static inline const char *tk_entry_text(struct tk_pager *pager, Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return tk_page_in_text(pager,
                           tk_dw.dwarf_formstring(tk_dw.dwarf_attr(entry, name, &attribute)));
}

/* Replaces the entry with the one that an attribute refers to. False when there is none. */
static inline bool tk_entry_follow(struct tk_pager *pager, Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!tk_dw.dwarf_formref_die(tk_dw.dwarf_attr(entry, name, &attribute), &target))
        return false;
    tk_page_in_unit(pager, &target);
    *entry = target;
    return true;
}

#endif
