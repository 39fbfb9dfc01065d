/* Stacks for the records that the host asks for: allocations and events. Such a call may come from
 * inside malloc or the loader, so it takes no lock. What it cannot walk, the worker finishes. */
#ifndef TK_SAMPLER_STACKS_CALLS_H
#define TK_SAMPLER_STACKS_CALLS_H

#include "sampler/stacks/finish.h"

/* The hooks of runtime/source.h. */
void tk_calls_emit(struct tk_record *record, const void *return_address);
void tk_calls_complete(struct tk_record *record, uint64_t *fields, uint64_t *frames);

/* The worker hands over each finished stack, and then wakes those who wait. */
void tk_calls_deliver(uint64_t ticket, const struct tk_stack *stack);
void tk_calls_announce(void);

/* Whether there is a worker to ask. */
void tk_calls_open(bool open);
void tk_calls_free(void);
void tk_calls_abandon(void);

#endif
