/* Timelines: spans in lanes, at the resolution that the caller can show. */
#ifndef TRACEKIT_ANALYSIS_TIMELINE_H
#define TRACEKIT_ANALYSIS_TIMELINE_H

#include "tree.h"

typedef enum tracekit_timeline_source {
    TRACEKIT_TIMELINE_SCOPES, /* a lane for each thread, with the scopes of the fibers that it ran
                               */
    TRACEKIT_TIMELINE_FIBERS, /* a lane for each fiber: depth 0 is its runs, named by thread */
    /* A lane for each thread, made from stacks: consecutive samples merge in the outer frames that
     * they share. A sample ends at its time and lasts for one sampling interval, or for up to two
     * if that reaches the sample before. One of a blocked thread lasts for the time that it weighs.
     */
    TRACEKIT_TIMELINE_SAMPLES
} tracekit_timeline_source;

typedef struct tracekit_timeline_options {
    tracekit_timeline_source source;
    /* Neighbours that are shorter than this, and closer, merge. With 0 there is no merging, and
     * the result is as large as the range's events. */
    uint64_t resolution_ns;
    uint32_t max_depth;           /* 0 for no limit */
    bool fold_inlines, no_lookup; /* for samples, as in tracekit_tree_shape */
} tracekit_timeline_options;

enum {
    TRACEKIT_SPAN_CUT_BEFORE = 1, /* it began before the range, or in a gap */
    TRACEKIT_SPAN_RESUMED = 2,    /* its fiber was entered again here */
    TRACEKIT_SPAN_CUT_AFTER = 4,  /* it goes on past the range, or the profile lacks its end */
    TRACEKIT_SPAN_SUSPENDED = 8,  /* its fiber was left here */
    TRACEKIT_SPAN_MERGED = 16     /* it stands for `count` spans that are too small to see */
};

#define TRACEKIT_NO_LABEL UINT32_MAX

/* A stretch for which something ran. Time for which a fiber was suspended is in no span. */
typedef struct tracekit_span {
    uint64_t begin_ns, end_ns; /* within the range */
    uint64_t busy_ns;          /* less than the length where merged spans had gaps between */
    uint64_t count;
    uint32_t label; /* an index into the timeline's labels; NO_LABEL if merged ones differ */
    uint16_t depth, flags;
} tracekit_span;

typedef struct tracekit_timeline_lane {
    uint32_t thread; /* 0 in a fiber's lane */
    uint64_t fiber;
    const char *name;
    uint32_t depth;             /* one more than its deepest span's */
    const tracekit_span *spans; /* by depth, then by time */
    size_t span_count;
} tracekit_timeline_lane;

typedef struct tracekit_timeline {
    uint64_t begin_ns, end_ns, resolution_ns;
    const tracekit_timeline_lane *lanes; /* those with spans in the range, by thread or fiber */
    size_t lane_count;
    const tracekit_label *labels; /* the distinct scopes or functions */
    size_t label_count;
    uint64_t span_count;
    uint64_t samples, frames; /* stacks in the range, and the frames in all of them */
    uint32_t deepest;         /* stack or nest of scopes */
} tracekit_timeline;

TRACEKIT_API const tracekit_timeline *
tracekit_get_timeline(tracekit_profile *profile, const tracekit_query *query,
                      const tracekit_timeline_options *options, tracekit_error *error);

#endif
