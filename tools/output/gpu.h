/* The GPU summary as JSON, for the command and the viewer. Any thread. */
#ifndef TK_TOOLS_OUTPUT_GPU_H
#define TK_TOOLS_OUTPUT_GPU_H

#include "base/json.h"

#include <tracekit/analysis.h>

void write_gpu_json(struct tk_json *json, const char *key, const tracekit_gpu *gpu);

#endif
