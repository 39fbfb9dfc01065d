/* Telling slow frames from typical ones, by their lengths alone. */
#ifndef TK_ANALYSIS_HITCHES_DETECT_H
#define TK_ANALYSIS_HITCHES_DETECT_H

#include "analysis/frames/coverage.h"

#include <tracekit/analysis/hitches.h>

enum { TK_MAX_TYPICAL_FRAMES = 16 };

/* All that is known of a set's lengths. */
struct tk_frame_record {
    struct tk_frames frames;
    struct tk_dropped_frames dropped;
    bool flight_recorder;
};

bool tk_read_frame_record(const struct tk_selection *selection, struct tk_frame_record *record);

struct tk_hitch_list {
    tracekit_hitch *items;
    size_t count, capacity;
};

/* Lists the selection's hitches in time order, without causes, and fills in the counts. */
bool tk_detect_hitches(const struct tk_selection *selection, const struct tk_frame_record *record,
                       const tracekit_hitch_options *options, struct tk_hitch_list *list,
                       tracekit_hitches *counts);

/* Any frame, without causes. */
tracekit_hitch tk_measure_frame(const struct tk_frame_record *record, size_t index);

/* Fills in the indexes of the nearest typical frames, and returns how many. */
size_t tk_typical_frames(const struct tk_frames *frames, size_t index, uint64_t typical_ns,
                         size_t indexes[TK_MAX_TYPICAL_FRAMES]);

#endif
