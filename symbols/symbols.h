/* Addresses in an ELF file to functions, inline chains, files and lines. */
#ifndef TK_SYMBOLS_SYMBOLS_H
#define TK_SYMBOLS_SYMBOLS_H

#include "format/definitions.h"

/* One module's indexes, built as they are needed. One thread at a time. */
struct tk_symbolizer;

/* NULL when libdw is not installed, or no file with this build id (hex; "" to take the path on
 * trust) can be found. It never uses the network. */
struct tk_symbolizer *tk_symbolizer_open(const char *path, const char *build_id);
/* Fills `levels`, innermost first, and returns how many: 0 when nothing is known of the address.
 * Strings last until the symbolizer is closed. */
uint32_t tk_symbolizer_resolve(struct tk_symbolizer *symbolizer, uint64_t address,
                               struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH]);
void tk_symbolizer_close(struct tk_symbolizer *symbolizer);

#endif
