/* The frame index: built when first asked for, and extended after a refresh. */
#ifndef TK_ANALYSIS_FRAME_INDEX_H
#define TK_ANALYSIS_FRAME_INDEX_H

#include "analysis/selection.h"

#include <tracekit/analysis/frame_index.h>

/* Frames in order of time and of number, none overlapping. They last until tk_answer(). */
struct tk_frames {
    const char *set; /* "" when the profile has no marks */
    const tracekit_frame *items;
    size_t count;
};

/* Every frame of the query's set, or those that lie wholly in the selection's range. */
bool tk_all_frames(const struct tk_selection *selection, struct tk_frames *frames);
bool tk_selected_frames(const struct tk_selection *selection, struct tk_frames *frames);

/* Applies the query's frame range to the selection. */
bool tk_narrow_to_frames(struct tk_selection *selection);

/* The index of the first frame that ends after a time; `count` if none does. */
size_t tk_frame_after(const struct tk_frames *frames, uint64_t time);

#endif
