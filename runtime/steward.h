/* A host may close every descriptor at any moment, and the next file that it opens then takes the
 * number of one of ours. So tracekit's working threads have descriptor tables of their own. What
 * they need done among the host's descriptors, a sleeping thread called the steward does for them.
 */
#ifndef TK_RUNTIME_STEWARD_H
#define TK_RUNTIME_STEWARD_H

#include <stdbool.h>

/* Gives the calling thread, which must be tracekit's own, a table that holds only `kept` (or -1).
 * Its tk_log messages go through the steward. False where the kernel cannot, and nothing has
 * changed. */
bool tk_leave_host_descriptors(int kept);

bool tk_steward_start(void);
/* Runs a function on the steward. */
void tk_steward_run(void (*job)(void));
/* Finishes its jobs first. */
void tk_steward_stop(void);
/* In a forked child, which has no steward. */
void tk_steward_forget(void);

#endif
