/* One unit's line table.
 *
 * libdw expands and sorts every row, which would take most of the time of naming a profile, and
 * mixes the rows of code that the linker dropped with those of real code at low addresses. So the
 * table's program is run here: once to leave bookmarks, then from a bookmark for each address. */
#ifndef TK_SYMBOLS_LINES_H
#define TK_SYMBOLS_LINES_H

#include "base/arena.h"
#include "symbols/line_header.h"
#include "symbols/ranges.h"

struct tk_line_row {
    const uint8_t *next; /* the instruction after the one that made the row */
    uint64_t address;
    uint32_t file, line;
};

/* A zeroed one is empty. */
struct tk_lines {
    struct tk_line_header header;
    TK_ARRAY(struct tk_line_row) bookmarks;
    struct tk_address_ranges ranges; /* to an index into `bookmarks` */
    struct tk_arena paths;
};

/* `offset` is into .debug_line, and `folder` is where the unit was compiled. */
void tk_lines_load(struct tk_lines *lines, const struct tk_sections *sections,
                   struct tk_pager *pager, uint64_t offset, const char *folder);
bool tk_lines_find(struct tk_lines *lines, uint64_t address, const char **file, uint32_t *line);
/* The path of the file that has this number: "" when there is none. */
const char *tk_lines_file(struct tk_lines *lines, uint64_t number);
void tk_lines_free(struct tk_lines *lines);

#endif
