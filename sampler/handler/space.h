/* A thread's private memory for walking its stack. It is claimed on first use, and passes to
 * another thread once its owner has gone, so it needs no destructor and outlasts any recording. */
#ifndef TK_SAMPLER_HANDLER_SPACE_H
#define TK_SAMPLER_HANDLER_SPACE_H

#include "sampler/handler/walker.h"
#include "sampler/stacks/recent.h"

#include <signal.h>

/* Generous, since a host's handler that asks for a signal stack gets it if the host set none. */
enum { TK_SIGNAL_STACK_SIZE = 256 << 10 };

struct tk_space {
    struct tk_walker for_handler, for_calls;
    struct tk_space *next;
    pid_t owner;
    uint32_t slow_walks;
    /* Until the worker has found the thread's stack from `anchor`, the stack is read by copying. */
    uint64_t anchor, range_anchor;
    bool wants_range;
    struct tk_stack_range range;
    stack_t signal_stack;
    stack_t hosts_signal_stack; /* what the host believes to be set, while ours is */
    uint64_t kernel_entry[TK_MAX_STACK_FRAMES]; /* the frames of tk_account.last_in_kernel */

    struct tk_recent recent_calls;
};

extern __thread struct tk_space *tk_own_space;
/* All of them, in a list that only grows at its head. */
extern struct tk_space *tk_spaces;
/* The stack on which the process began. */
extern struct tk_stack_range tk_first_stack;

struct tk_space *tk_space_claim(void);

/* NULL when memory is short. */
static inline struct tk_space *tk_space(void) {
    return tk_own_space ? tk_own_space : tk_space_claim();
}

struct tk_stack_range tk_space_find_stack(struct tk_space *space);

/* The range that holds `sp`, if that is the calling thread's own stack. */
static inline struct tk_stack_range tk_space_stack(struct tk_space *space, uint64_t sp) {
    if (sp >= tk_first_stack.low && sp < tk_first_stack.high)
        return tk_first_stack;
    /* Acquire: pairs with the worker's store, which follows that of the range. */
    return __atomic_load_n(&space->range_anchor, __ATOMIC_ACQUIRE) == space->anchor
               ? space->range
               : tk_space_find_stack(space);
}

#endif
