/* Gives slow frames their causes. */
#ifndef TK_ANALYSIS_HITCHES_EXPLAIN_H
#define TK_ANALYSIS_HITCHES_EXPLAIN_H

#include "analysis/hitches/detect.h"

/* The hitches are in time order and close together, so that they can share their evidence. What
 * they point to is put in the arena. Any thread. */
bool tk_explain_hitches(const struct tk_selection *selection, const struct tk_frames *frames,
                        tracekit_hitch *hitches, size_t count, struct tk_arena *arena);

#endif
