/* Hitches as JSON, for the command and the viewer. */
#ifndef TK_TOOLS_OUTPUT_HITCHES_H
#define TK_TOOLS_OUTPUT_HITCHES_H

#include "base/json.h"

#include <tracekit/analysis/hitches.h>

void write_hitch_json(struct tk_json *json, const char *key, const tracekit_hitch *hitch);

#endif
