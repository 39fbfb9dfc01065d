/* Games call exit() from signal handlers. The handler may have interrupted malloc, whose lock is
 * then held for good, so the exiting thread must not be the one to finish the profile. */
#ifndef TK_CONTROL_SIGNAL_EXIT_H
#define TK_CONTROL_SIGNAL_EXIT_H

#include <stdbool.h>

bool tk_is_in_signal_handler(void);
/* Runs `finish` on a new thread, and waits only so long for it: the shared memory has whatever it
 * does not write. A recording must be running. */
void tk_finish_elsewhere(void (*finish)(void *));

#endif
