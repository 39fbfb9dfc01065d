/* The error for a scope or function that the profile does not have. */
#ifndef TK_TOOLS_OUTPUT_UNKNOWN_NAME_H
#define TK_TOOLS_OUTPUT_UNKNOWN_NAME_H

#include "tools/command.h"

/* Offers the closest scope's name, or function's too, or else the command that lists them. Returns
 * as `fail` does. */
int refuse_name(struct call *call, const char *name, bool functions, const char *lister);

#endif
