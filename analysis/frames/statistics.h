/* Statistics for each subject over a list of frames. */
#ifndef TK_ANALYSIS_FRAMES_STATISTICS_H
#define TK_ANALYSIS_FRAMES_STATISTICS_H

#include "analysis/frames/sweep.h"

/* As for a sweep. */
struct tk_row_choice {
    unsigned subjects;
    bool per_call, without_waits;
};

/* Fills in the rows of a result. */
bool tk_fill_frame_rows(const struct tk_selection *selection, const struct tk_frames *frames,
                        struct tk_row_choice choice, tracekit_frame_statistics *statistics);

#endif
