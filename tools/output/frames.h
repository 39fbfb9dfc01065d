/* Frame statistics as text, JSON and CSV. */
#ifndef TK_TOOLS_OUTPUT_FRAMES_H
#define TK_TOOLS_OUTPUT_FRAMES_H

#include "tools/command.h"

/* Lines of text, or members of the open JSON object; in CSV, nothing. */
void print_frame_times(struct call *call, const tracekit_frame_times *times,
                       const tracekit_frame_coverage *covered);
/* Text shows either the times a frame or those a call; JSON and CSV have both. */
void print_frame_statistics(struct call *call, const tracekit_frame_statistics *statistics,
                            bool per_call);
void print_frame_hierarchy(struct call *call, const tracekit_frame_hierarchy *hierarchy);

/* Without a command: from any thread. */
void write_frame_hierarchy_json(struct tk_json *json, const char *key,
                                const tracekit_frame_hierarchy *hierarchy);

#endif
