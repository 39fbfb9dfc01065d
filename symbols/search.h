/* Finding the files that hold a module's names, on this machine only. Each function leaves `found`
 * open on success, and accepts only a file that proves to be of the same build. */
#ifndef TK_SYMBOLS_SEARCH_H
#define TK_SYMBOLS_SEARCH_H

#include "symbols/elf_file.h"

/* The module itself. */
bool tk_find_module(struct tk_elf_file *found, const char *path, const char *build_id);
/* Its separate debug file, by build id or debug link. `module` may be closed. */
bool tk_find_debug_file(struct tk_elf_file *found, const struct tk_elf_file *module,
                        const char *path, const char *build_id);
/* The file into which dwz moved what several debug files share. */
bool tk_find_shared_debug_file(struct tk_elf_file *found, const struct tk_elf_file *debug);

#endif
