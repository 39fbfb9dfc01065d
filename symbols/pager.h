/* Sections too large to copy whole. Each has its place in memory, and a part is read into it just
 * before it is used. That costs what a mapping of the file would, and cannot raise SIGBUS. */
#ifndef TK_SYMBOLS_PAGER_H
#define TK_SYMBOLS_PAGER_H

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

/* The size from which a section is paged. Tests lower it. */
extern size_t tk_paged_section_size;

struct tk_paged_section {
    uint8_t *bytes, *loaded; /* the second has a flag for each page */
    size_t size;
    uint64_t offset;
    char *path;
    struct stat status;
};

/* A zeroed one is empty. */
struct tk_pager {
    TK_ARRAY(struct tk_paged_section) sections;
    struct tk_address_ranges units; /* where those of a paged .debug_info lie in memory */
};

/* `bytes` is zeroed memory for the section. */
bool tk_pager_add(struct tk_pager *pager, void *bytes, const struct tk_elf_file *file,
                  const Elf64_Shdr *section);
void tk_pager_free(struct tk_pager *pager);

/* These do nothing outside the paged sections. They call tk_libdw_escape when the file is no longer
 * the one that was opened. */
void tk_page_in(struct tk_pager *pager, const void *bytes, size_t size);
/* Returns the text, which may be NULL. */
const char *tk_page_in_text(struct tk_pager *pager, const char *text);
/* The start of every unit, which libdw reads on its way to any one. */
void tk_page_in_unit_starts(struct tk_pager *pager, struct tk_cursor info);
/* After that, all of the unit that holds an entry. */
void tk_page_in_unit(struct tk_pager *pager, const Dwarf_Die *entry);

#endif
