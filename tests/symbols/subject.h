/* Building the program in subject/, and asking about it. */
#ifndef TK_TESTS_SYMBOLS_SUBJECT_H
#define TK_TESTS_SYMBOLS_SUBJECT_H

#include "symbols/symbols.h"
#include "testing.h"

struct extent {
    uint64_t address, size;
};

/* Skips the test unless each of these programs is installed. */
void need_programs(const char *names);
/* Makes the file "subject". `compiler` is gcc or clang. */
void build_subject(const char *compiler, const char *flags);
/* The first symbol that nm lists with this in its name. */
struct extent find_symbol(const char *file, const char *part);
char *build_id_of(const char *file);
/* The name of the real function at an address, or "". */
const char *function_at(struct tk_symbolizer *symbolizer, uint64_t address);
/* Whether some address has this chain: names from the innermost, joined by " < ". */
bool has_chain(struct tk_symbolizer *symbolizer, struct extent extent, const char *chain);

#endif
