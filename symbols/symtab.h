/* The functions of an ELF symbol table. */
#ifndef TK_SYMBOLS_SYMTAB_H
#define TK_SYMBOLS_SYMTAB_H

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

/* A zeroed one is empty. */
struct tk_symtab {
    struct tk_buffer symbols, names;
    TK_ARRAY(uint64_t) code_ends; /* by section; 0 for one that holds no code */
    bool whole;                   /* it is not just the exported symbols */
    bool indexed;
    struct tk_address_ranges functions; /* to an index into `symbols` */
};

/* Copies the table in the named section. False when there is none. */
bool tk_symtab_load(struct tk_symtab *table, const struct tk_elf_file *file, const char *section);
/* The linker's name for a symbol: "" when there is none. */
const char *tk_symtab_name(const struct tk_symtab *table, uint64_t index);
/* The friendliest linker name of the function that holds the address, or NULL. */
const char *tk_symtab_find(struct tk_symtab *table, uint64_t address);
void tk_symtab_free(struct tk_symtab *table);

#endif
