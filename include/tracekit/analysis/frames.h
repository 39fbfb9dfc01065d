/* Frame statistics: the lengths of frames, and what each frame spent its time on. A scope that
 * crosses a frame mark gives each frame the time that it spent there, and its call to the frame in
 * which it ends. GPU queues take part like threads, unless the query names threads. */
#ifndef TRACEKIT_ANALYSIS_FRAMES_H
#define TRACEKIT_ANALYSIS_FRAMES_H

#include "frame_index.h"
#include "notes.h"

/* Consecutive frames of which a flight recorder has kept only the lengths. */
typedef struct tracekit_frame_stretch {
    uint64_t first_frame, count;
    uint64_t begin_ns, total_ns;
    uint64_t min_ns, max_ns;
} tracekit_frame_stretch;

typedef struct tracekit_frame_times {
    const char *set; /* "" in a profile without marks */
    uint64_t first_frame, last_frame;
    /* Nanoseconds. With dropped frames, which it includes, the percentiles are estimates. */
    tracekit_distribution lengths;
    uint64_t longest_frame; /* the number of the longest that the profile holds */
    uint64_t dropped_frames;
    const tracekit_frame_stretch *dropped; /* in order; a stretch may surround frames it holds */
    size_t dropped_count;
} tracekit_frame_times;

/* It reads only the marks. A range without frames gives a count of 0. */
TRACEKIT_API const tracekit_frame_times *tracekit_get_frame_times(tracekit_profile *profile,
                                                                  const tracekit_query *query,
                                                                  tracekit_error *error);

/* The frames that a result sums up. A flight recorder's old frames are kept for being slow, so
 * without a range in the query only its newest unbroken run of frames is used. */
typedef struct tracekit_frame_coverage {
    const char *set;
    uint64_t first_frame, last_frame, count;
    uint64_t left_out; /* a flight recorder's older frames */
    double mean_ns, max_ns;
} tracekit_frame_coverage;

typedef enum tracekit_frame_node_kind {
    TRACEKIT_NODE_THREAD, /* a root; its time is the whole frame */
    TRACEKIT_NODE_QUEUE,  /* the same, for a GPU queue */
    TRACEKIT_NODE_SCOPE,
    TRACEKIT_NODE_SELF /* the part of its parent that is in no other child; only beside others */
} tracekit_frame_node_kind;

/* A frame in which it did not run counts as 0. For one frame, the mean and maximum are the same. */
typedef struct tracekit_frame_node {
    tracekit_frame_node_kind kind;
    const char *name;
    uint32_t thread; /* 0 on a GPU queue */
    uint32_t depth;
    double mean_ns, mean_calls;
    uint64_t max_ns, max_calls;
    uint64_t max_frame; /* the first frame in which it took `max_ns` */
} tracekit_frame_node;

typedef struct tracekit_frame_hierarchy {
    tracekit_frame_coverage frames;
    /* Depth first. Threads are in order of id, then queues; other siblings are heaviest first. */
    const tracekit_frame_node *nodes;
    size_t count;
} tracekit_frame_hierarchy;

typedef struct tracekit_hierarchy_options {
    bool by_maximum; /* order by the maximum, not the mean */
} tracekit_hierarchy_options;

/* The average and maximum hierarchy, by thread. It fails if the range has no frame. */
TRACEKIT_API const tracekit_frame_hierarchy *
tracekit_get_frame_hierarchy(tracekit_profile *profile, const tracekit_query *query,
                             const tracekit_hierarchy_options *options, tracekit_error *error);

typedef enum tracekit_subject {
    TRACEKIT_SUBJECT_FRAME, /* the frame's own length */
    TRACEKIT_SUBJECT_SCOPE,
    TRACEKIT_SUBJECT_GROUP,
    TRACEKIT_SUBJECT_COUNTER,
    TRACEKIT_SUBJECT_GPU,     /* a breadcrumb */
    TRACEKIT_SUBJECT_FUNCTION /* the CPU time of the samples whose innermost function it is */
} tracekit_subject;

/* "frame", "scope", "group", "counter", "gpu" or "function". */
TRACEKIT_API const char *tracekit_subject_name(tracekit_subject subject);

/* Times are nanoseconds, summed over threads; nesting in itself counts once. A frame in which it
 * did not run counts as 0. A counter's value in a frame is the last that was set there, and frames
 * in which none was set do not count. */
typedef struct tracekit_frame_row {
    tracekit_subject subject;
    const char *name;
    tracekit_counter_type type; /* of a counter */
    uint64_t frames;            /* in which it appears */
    uint64_t max_frame;         /* the first in which `per_frame` was at its maximum */
    tracekit_distribution per_frame;
    double p10_ns, self_p10_ns;            /* a frame: the least disturbed by a busy machine */
    tracekit_distribution self_per_frame;  /* empty for a counter */
    tracekit_distribution calls_per_frame; /* or values, or samples */
    tracekit_distribution per_call;        /* whole lengths, or every value; empty for a function */
} tracekit_frame_row;

typedef struct tracekit_frame_statistics {
    tracekit_frame_coverage frames;
    const tracekit_frame_row *rows; /* by subject; then counters by name, others heaviest first */
    size_t count;
} tracekit_frame_statistics;

typedef struct tracekit_statistics_options {
    bool functions;   /* give rows for sampled functions too */
    bool no_per_call; /* leave `per_call` empty, which is quicker */
} tracekit_statistics_options;

/* It fails if the range has no frame. */
TRACEKIT_API const tracekit_frame_statistics *
tracekit_get_frame_statistics(tracekit_profile *profile, const tracekit_query *query,
                              const tracekit_statistics_options *options, tracekit_error *error);

typedef enum tracekit_measure {
    TRACEKIT_MEASURE_TOTAL, /* a counter's value */
    TRACEKIT_MEASURE_SELF,
    TRACEKIT_MEASURE_CALLS,
    TRACEKIT_MEASURE_PER_CALL /* the total over the calls, in frames that have any */
} tracekit_measure;

/* With neither step, there is a point for each frame. */
typedef struct tracekit_series_options {
    tracekit_subject subject;
    const char *name; /* not for TRACEKIT_SUBJECT_FRAME */
    tracekit_measure measure;
    uint64_t step_frames; /* a point for each run of so many frame numbers, from 1 */
    /* A point for the frames that end in each step of this length. In a profile without marks,
     * each step is taken as one frame. */
    uint64_t step_ns;
    bool wall_clock; /* combining by time: line the profiles up by the clock, not by their starts */
} tracekit_series_options;

typedef struct tracekit_series_point {
    uint64_t frame;        /* the step's first number; by time, that of its first frame */
    uint64_t time_ns;      /* the step's start; by frame, that of its first frame */
    uint64_t count;        /* of frames; combined, of the profiles that have this point */
    double min, mean, max; /* over the frames; combined, over the profiles' means */
} tracekit_series_point;

typedef enum tracekit_series_unit {
    TRACEKIT_UNIT_NS,
    TRACEKIT_UNIT_NUMBER,
    TRACEKIT_UNIT_BYTES
} tracekit_series_unit;

typedef struct tracekit_series {
    tracekit_series_unit unit;
    const tracekit_series_point *points; /* in order; a step without a value has none */
    size_t count;
} tracekit_series;

/* It fails if the profile has nothing of that name. */
TRACEKIT_API const tracekit_series *tracekit_get_series(tracekit_profile *profile,
                                                        const tracekit_query *query,
                                                        const tracekit_series_options *options,
                                                        tracekit_error *error);

/* One of several profiles. */
typedef struct tracekit_run {
    tracekit_profile *profile;
    const tracekit_query *query; /* may be NULL */
    const char *name;            /* for messages; may be NULL */
} tracekit_run;

/* One series across profiles, such as a server's and its clients'. Those that have nothing of that
 * name are left out; it fails if all are. */
TRACEKIT_API const tracekit_series *
tracekit_get_combined_series(const tracekit_run *runs, size_t run_count,
                             const tracekit_series_options *options, tracekit_error *error);

#endif
