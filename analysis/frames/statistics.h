/* Statistics for each subject over a list of frames. */
#ifndef TK_ANALYSIS_FRAMES_STATISTICS_H
#define TK_ANALYSIS_FRAMES_STATISTICS_H

#include "analysis/frames/sweep.h"

/* Fills in the rows of a result. `wanted` and `without_waits` are as for a sweep. */
bool tk_fill_frame_rows(const struct tk_selection *selection, const struct tk_frames *frames,
                        unsigned wanted, bool without_waits, tracekit_frame_statistics *statistics);

#endif
