/* The header of a DWARF line table, versions 2 to 5: its files, and how to run its program. */
#ifndef TK_SYMBOLS_LINE_HEADER_H
#define TK_SYMBOLS_LINE_HEADER_H

#include "symbols/sections.h"

struct tk_line_file {
    const char *name;
    uint64_t folder;
    const char *path; /* once it has been asked for */
};

struct tk_line_files {
    struct tk_line_file *items;
    size_t count, capacity;
};

/* A zeroed one is empty. */
struct tk_line_header {
    struct tk_cursor program;
    const uint8_t *operand_counts; /* by opcode - 1 */
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct tk_line_files folders, files; /* by the numbers that the unit uses */
};

/* `folder` is where the unit was compiled. The caller frees the header in any case. */
bool tk_line_header_read(struct tk_line_header *header, const struct tk_sections *sections,
                         struct tk_pager *pager, uint64_t offset, const char *folder);
void tk_line_header_free(struct tk_line_header *header);

#endif
