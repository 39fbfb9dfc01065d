/* What the parts of a timeline export share: its lanes, and the slices that are open on each. */
#ifndef TK_ANALYSIS_EXPORT_LANES_H
#define TK_ANALYSIS_EXPORT_LANES_H

#include "analysis/export/timeline.h"

/* A slice that a later chunk may lengthen, or that later slices may lie in. */
struct tk_open_slice {
    struct tk_slice slice;
    uint64_t identity; /* a continuation has the same */
    bool continues, written, has_value;
    double value;
    struct tk_buffer name, text; /* copies; the second is empty if the scope has none */
};

struct tk_lane_state {
    struct tk_export_lane lane;
    TK_ARRAY(struct tk_open_slice) open; /* by depth; those from `depth` on are spare */
    size_t depth;
};

struct tk_lanes {
    struct tk_export *export;
    const struct tk_timeline_writer *writer;
    TK_ARRAY(struct tk_lane_state *) all;
    struct tk_map by_key, tids;
    struct tk_arena arena;
    uint64_t arrows;
};

enum tk_lane_kind {
    TK_LANE_THREAD,
    TK_LANE_FIBERS,
    TK_LANE_LOCKS,
    TK_LANE_STATE,
    TK_LANE_FRAMES,
    TK_LANE_GPU
};

/* A thread's own lane, or one of the three that go with it. NULL when memory is short. */
struct tk_lane_state *tk_thread_lane(struct tk_lanes *lanes, enum tk_lane_kind kind,
                                     uint32_t thread);
/* A lane of the whole process. Its name is the two parts joined. */
struct tk_lane_state *tk_process_lane(struct tk_lanes *lanes, enum tk_lane_kind kind,
                                      uint32_t index, const char *name, const char *ending);

/* Cuts a slice to the export's range. False when nothing of it lies there. */
bool tk_clip_slice(const struct tk_lanes *lanes, struct tk_slice *slice);
/* Closes the slices from `depth` down, and begins one there. NULL when memory is short. The caller
 * may add to the result, then calls tk_slice_settle. */
struct tk_open_slice *tk_slice_open(struct tk_lanes *lanes, struct tk_lane_state *lane,
                                    size_t depth, const struct tk_slice *slice);
/* Writes the slice now if it is whole, so that it comes before those inside it. */
void tk_slice_settle(struct tk_lanes *lanes, struct tk_open_slice *open);
/* All three steps, for a slice that is whole. */
bool tk_slice_add(struct tk_lanes *lanes, struct tk_lane_state *lane, size_t depth,
                  struct tk_slice slice);
/* Each ignores what lies outside the range. */
bool tk_instant_add(struct tk_lanes *lanes, struct tk_lane_state *lane, uint64_t time,
                    struct tk_slice instant);
bool tk_arrow_add(struct tk_lanes *lanes, const char *name, const struct tk_slice *from,
                  const struct tk_slice *to);
/* Closes every slice, and frees the lanes. */
void tk_lanes_finish(struct tk_lanes *lanes);

/* The parts, in timeline_*.c. */
bool tk_export_scopes(struct tk_lanes *lanes);
bool tk_export_records(struct tk_lanes *lanes);
bool tk_export_gpu(struct tk_lanes *lanes);
bool tk_export_waits(struct tk_lanes *lanes);

static inline struct tk_event_field tk_number_argument(const char *name, uint64_t value) {
    return (struct tk_event_field){name, TK_EVENT_UINT, {.bits = value}};
}

static inline struct tk_event_field tk_text_argument(const char *name, const char *text) {
    return (struct tk_event_field){name, TK_EVENT_TEXT, {.text = text}};
}

#endif
