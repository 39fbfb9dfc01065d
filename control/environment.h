/* The TRACEKIT_ variables. All are ignored in a set-user-id program. */
#ifndef TK_CONTROL_ENVIRONMENT_H
#define TK_CONTROL_ENVIRONMENT_H

#include <stdbool.h>

enum { TK_MAX_SAMPLE_HZ = 10000, TK_DEFAULT_SAMPLE_HZ = 1000 };

/* Starts a recording if the variables ask for one. */
void tk_environment_start(void);

/* Whether a variable is set to "on". */
bool tk_environment_switch(const char *name);

#endif
