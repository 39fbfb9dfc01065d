/* The clock that stamps events: the processor's counter where the kernel trusts it, and otherwise
 * CLOCK_MONOTONIC. */
#ifndef TK_RUNTIME_CLOCK_H
#define TK_RUNTIME_CLOCK_H

#include "base/os.h"
#include "runtime/emit.h"

/* Fixed by tk_clock_choose, before the first recording. */
extern bool tk_ticks_are_ns;
void tk_clock_choose(void);

/* Safe in a signal handler. */
static inline uint64_t tk_clock_ticks(void) {
    return tk_ticks_are_ns ? tk_monotonic_ns() : tracekit_ticks_();
}

/* Both clocks at one moment, with the rate that they have shown since tk_clock_choose. */
struct tk_tick_scale tk_clock_read(void);

/* The step in which the clock really moves. Counting time in steps makes profiles smaller. */
uint64_t tk_clock_step_ns(double ns_per_tick);

#endif
