/* libunwind's remote unwinder, for the frames that rules cannot describe. Its local one keeps a
 * pipe open and takes the loader's lock, so it is never used. */
#ifndef TK_SAMPLER_STACKS_FALLBACK_H
#define TK_SAMPLER_STACKS_FALLBACK_H

#include "sampler/handler/step.h"
#include "sampler/stacks/libraries.h"

/* Follows one walk, so that it knows the registers that a position does not hold. */
struct tk_fallback {
    struct tk_walk *walk;
    struct tk_registers registers; /* at the walk's start */
    unw_addr_space_t space;
    unw_cursor_t cursor;
};

/* Moves the walk to the caller. */
enum tk_step tk_fallback_step(struct tk_fallback *fallback);
void tk_fallback_end(struct tk_fallback *fallback);

#endif
