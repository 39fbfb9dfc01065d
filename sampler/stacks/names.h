/* Naming the frames that a recording holds. Most wait for its end. A plugin's file may be rebuilt
 * and a JIT's code replaced, so theirs are named as they come, on a thread that may be slow. */
#ifndef TK_SAMPLER_STACKS_NAMES_H
#define TK_SAMPLER_STACKS_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The naming thread's work, until tk_names_end. It then names all that is left, and returns. */
void tk_names_run(void);
void tk_names_end(void);
void tk_names_reset(void);

/* The collector's hook. */
void tk_names_frames_seen(const uint64_t *frames, size_t count);

void tk_names_wake(void);
/* Waits, until the deadline at most, for the symbols of the plugins in use to be read. */
void tk_names_await_plugins(uint64_t deadline);

#endif
