/* Where functions begin and end, from the unwind information that stripping leaves in place. */
#ifndef TK_SYMBOLS_BOUNDS_H
#define TK_SYMBOLS_BOUNDS_H

#include "symbols/elf_file.h"

/* A zeroed one is empty. */
struct tk_function_bounds {
    struct tk_buffer table, entries; /* .eh_frame_hdr and .eh_frame */
    uint64_t table_address, entries_address;
};

void tk_bounds_load(struct tk_function_bounds *bounds, const struct tk_elf_file *file);
/* The start of the function that holds the address, or 0. */
uint64_t tk_bounds_find(const struct tk_function_bounds *bounds, uint64_t address);
void tk_bounds_free(struct tk_function_bounds *bounds);

#endif
