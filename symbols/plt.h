/* The stubs through which a module calls other modules' functions. They have no symbols. */
#ifndef TK_SYMBOLS_PLT_H
#define TK_SYMBOLS_PLT_H

#include "symbols/symtab.h"

/* A zeroed one is empty. */
struct tk_plt {
    struct tk_address_ranges stubs; /* to the address of the slot that a stub jumps through, or 0 */
    TK_ARRAY(Elf64_Rela) slots;     /* the relocations that fill those slots */
};

void tk_plt_load(struct tk_plt *plt, const struct tk_elf_file *file);
/* The linker name of the stub's target: "" when it has none, and NULL outside the stubs. */
const char *tk_plt_find(const struct tk_plt *plt, uint64_t address, struct tk_symtab *dynamic,
                        struct tk_symtab *all);
void tk_plt_free(struct tk_plt *plt);

/* Each architecture's part. */
extern const unsigned tk_plt_machine;
/* Adds the stubs of a section whose bytes are `code`. */
void tk_plt_decode(struct tk_address_ranges *stubs, const Elf64_Shdr *section, const uint8_t *code);

#endif
