/* The sampler's two threads. The worker finishes stacks and tends the host's threads, and must be
 * prompt; the namer does what may take long. */
#ifndef TK_SAMPLER_WORKER_H
#define TK_SAMPLER_WORKER_H

#include <stdbool.h>

bool tk_worker_start(void);
/* Stops every clock, and finishes the samples in hand. */
void tk_worker_stop_clocks(void);
/* Names the frames, and ends both threads. */
void tk_worker_finish(void);
/* In a forked child, which has neither. */
void tk_worker_forget(void);

/* Whether new threads are to be sampled. */
bool tk_worker_samples(void);
/* Waits, briefly, until nothing in hand depends on the modules that are loaded now. */
void tk_worker_catch_up(void);

#endif
