/* Speaks up about variables that were set in vain. */
#ifndef TK_CONTROL_MISSPELT_H
#define TK_CONTROL_MISSPELT_H

#include <stdbool.h>

/* One message for each. `recording` is whether the variables have asked for a recording. */
void tk_report_idle_variables(bool recording);

#endif
