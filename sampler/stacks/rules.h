/* Turns a module's .eh_frame into rules, with libdw. It works from a copy of the loaded image, so
 * what becomes of the module or its file afterwards does not matter. */
#ifndef TK_SAMPLER_STACKS_RULES_H
#define TK_SAMPLER_STACKS_RULES_H

#include "sampler/handler/code.h"
#include "symbols/libdw.h"

enum { TK_UNWIND_TABLE_OFFSET = 12 }; /* in .eh_frame_hdr */

struct tk_unwind_info {
    uint64_t header, header_size; /* .eh_frame_hdr in memory; the caller sets these */
    char *image;
    uint64_t address; /* `size` bytes of memory from here have been copied to `bytes` */
    const char *bytes;
    size_t size;
    const struct tk_unwind_entry { int32_t function, entry; /* from `header` */ } * table;
    uint32_t count;
    Elf *elf;
    Dwarf_CFI *cfi; /* NULL without libdw */
};

/* On failure the module has no rules. */
void tk_unwind_info_load(struct tk_unwind_info *info);
void tk_unwind_info_free(struct tk_unwind_info *info);
/* The start of the last function that begins at or before the address; or 0. */
uint64_t tk_unwind_info_function(const struct tk_unwind_info *info, uint64_t address);

/* The rules of one block, for free(). NULL when memory is short. */
struct tk_rule_block *tk_rules_build(const struct tk_unwind_info *info, uint64_t start);

#endif
