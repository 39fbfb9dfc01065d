/* Sharing the sampling signal, the signal mask and the signal stack with the host. */
#ifndef TK_SAMPLER_SIGNAL_H
#define TK_SAMPLER_SIGNAL_H

#include <signal.h>
#include <stdbool.h>

void tk_signal_install(void);
/* Takes the signal back, and returns true, if the host has set it since. The host's handler still
 * gets the signals that are not ours. */
bool tk_signal_keep(void);
void tk_signal_remove(void);

/* Lets the calling thread take the signal, on a stack of ours if it has no roomy one. */
void tk_signal_prepare_thread(void);

/* What the hooks of the same names do. `next` is the C library's. */
typedef int tk_mask_function(int how, const sigset_t *set, sigset_t *old);
typedef int tk_stack_function(const stack_t *stack, stack_t *old);
int tk_signal_set_mask(tk_mask_function *next, int how, const sigset_t *set, sigset_t *old);
int tk_signal_set_stack(tk_stack_function *next, const stack_t *stack, stack_t *old);

#endif
