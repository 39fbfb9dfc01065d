/* Scope statistics and single calls, as JSON. */
#ifndef TK_TOOLS_OUTPUT_SCOPES_H
#define TK_TOOLS_OUTPUT_SCOPES_H

#include "tools/command.h"

/* A list of rows, with the same members as the columns of `tracekit scopes --csv`. */
void write_scopes_json(struct tk_json *json, const char *key, const tracekit_scopes *scopes);
void write_call_json(struct tk_json *json, const char *key, const tracekit_call *call);

#endif
