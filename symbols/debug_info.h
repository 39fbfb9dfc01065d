/* A module's DWARF: from an address to its unit, and to its chain of inlined calls. */
#ifndef TK_SYMBOLS_DEBUG_INFO_H
#define TK_SYMBOLS_DEBUG_INFO_H

#include "format/definitions.h"
#include "symbols/functions.h"
#include "symbols/unit.h"

/* A zeroed one knows nothing. */
struct tk_debug_info {
    struct tk_sections sections, shared;
    struct tk_pager pager;
    struct tk_split_source split_source;
    enum { TK_UNITS_UNINDEXED, TK_UNITS_LISTED, TK_UNITS_WALKED, TK_UNITS_UNUSABLE } indexed;
    struct tk_address_ranges unit_ranges; /* to the offset of a unit's top entry */
    struct tk_map units;                  /* that offset to its struct tk_unit */
    struct tk_function_names names;
};

struct tk_debug_answer {
    uint32_t count;          /* of levels; the only one may have a line and no function */
    uint64_t function_start; /* or 0 */
    bool demangled;          /* the last level's name is a whole C++ signature */
};

/* Takes what it needs from `file`, and from the files that go with it. */
void tk_debug_info_load(struct tk_debug_info *info, const struct tk_elf_file *file,
                        const char *module_path);
struct tk_debug_answer tk_debug_info_find(struct tk_debug_info *info, uint64_t address,
                                          struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH]);
void tk_debug_info_free(struct tk_debug_info *info);

#endif
