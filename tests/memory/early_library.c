/* A library that allocates before main, and frees after it. */
#include <stdlib.h>

void *early_block;

__attribute__((constructor)) static void library_starts(void) {
    early_block = malloc(12345);
}

__attribute__((destructor)) static void library_ends(void) {
    free(early_block);
}
