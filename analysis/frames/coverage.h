/* Which frames a result may fairly sum up, and what is known of those that have been dropped. */
#ifndef TK_ANALYSIS_FRAMES_COVERAGE_H
#define TK_ANALYSIS_FRAMES_COVERAGE_H

#include "analysis/frame_index.h"

#include <tracekit/analysis/frames.h>

/* The selected frames, less a flight recorder's old ones (see tracekit_frame_coverage). */
bool tk_fair_frames(const struct tk_selection *selection, struct tk_frames *frames,
                    tracekit_frame_coverage *coverage);
/* False, with the reason and the cure, if there are none. */
bool tk_need_frames(const struct tk_selection *selection, const struct tk_frames *frames);

/* A flight recorder's history, in order. `count`, `total_ns` and `max_ns` leave out the frames that
 * the profile holds; a maximum that was theirs is replaced by the mean. */
struct tk_dropped_frames {
    tracekit_frame_stretch *items;
    size_t count, capacity;
};

/* Those that begin in the selection's range and hold a dropped frame. `all` is every frame of the
 * set. Free the list with tk_array_free(). */
bool tk_list_dropped_frames(const struct tk_selection *selection, const struct tk_frames *all,
                            struct tk_dropped_frames *dropped);

/* The index of the first frame with at least this number; `count` if none has. */
size_t tk_frame_numbered(const struct tk_frames *frames, uint64_t number);

#endif
