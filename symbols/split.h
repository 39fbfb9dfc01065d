/* Split DWARF: a unit's entries in a .dwo file, or in a .dwp package of them. */
#ifndef TK_SYMBOLS_SPLIT_H
#define TK_SYMBOLS_SPLIT_H

#include "symbols/sections.h"

/* Where a module's split units are. Set `pager` and zero the rest. */
struct tk_split_source {
    struct tk_pager *pager;
    struct tk_sections package;
    struct tk_buffer package_index;
    char *module_path;
};

/* Loads the package beside the module, if there is one. */
void tk_split_source_load(struct tk_split_source *source, const char *module_path);
void tk_split_source_free(struct tk_split_source *source);

/* Opens the unit that a skeleton stands for into `split`, which the caller frees in any case, and
 * gives its top entry. False when it is missing, or is from another build. */
bool tk_split_open(const struct tk_split_source *source, const struct tk_sections *module,
                   Dwarf_Die *skeleton, struct tk_sections *split, Dwarf_Die *unit);

#endif
