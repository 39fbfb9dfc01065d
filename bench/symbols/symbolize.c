/* symbolize FILE: names the hex addresses on standard input, laid out as llvm-symbolizer does. */
#include "symbols/symbols.h"

#include <stdio.h>

int main(int argc, char **argv) {
    struct tk_symbolizer *symbolizer = argc == 2 ? tk_symbolizer_open(argv[1], "") : NULL;
    if (!symbolizer) {
        fprintf(stderr, "usage: symbolize ELF-FILE < ADDRESSES\n");
        return 2;
    }
    struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
    for (char line[64]; fgets(line, sizeof line, stdin); putchar('\n')) {
        uint32_t count = tk_symbolizer_resolve(symbolizer, strtoull(line, NULL, 16), levels);
        for (uint32_t i = 0; i < count; i++)
            printf("%s\n%s:%u\n", levels[i].function, *levels[i].file ? levels[i].file : "??",
                   levels[i].line);
        if (!count)
            printf("??\n??:0\n");
    }
    tk_symbolizer_close(symbolizer);
    return 0;
}
