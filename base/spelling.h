/* Finds the name that a mistyped word was meant to be. It allocates nothing. Any thread. */
#ifndef TK_BASE_SPELLING_H
#define TK_BASE_SPELLING_H

#include <stddef.h>

/* Set `typed` and `size`, and leave the rest zero. */
struct tk_guess {
    const char *typed;
    size_t size;
    const char *best; /* NULL while no name has come close */
    size_t distance;
};

/* Makes `name` the best if it is close to what was typed, and closer than the best so far. Letter
 * case, hyphens and underscores do not count. */
void tk_guess_consider(struct tk_guess *guess, const char *name);

#endif
