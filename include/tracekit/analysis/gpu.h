/* What the GPUs did. Bad timestamps are repaired first, so spans are always well nested. A query's
 * threads select breadcrumbs by the thread that recorded them; queues are always whole. */
#ifndef TRACEKIT_ANALYSIS_GPU_H
#define TRACEKIT_ANALYSIS_GPU_H

#include "../gpu_types.h"
#include "info.h"
#include "timeline.h"

typedef struct tracekit_gpu_queue_info {
    uint32_t id;
    uint32_t gpu, index; /* the GPU's, and the queue's among those of its type */
    tracekit_gpu_queue_type type;
    const char *type_name; /* "graphics", "compute", "copy" or "other" */
    const char *name, *gpu_name;
} tracekit_gpu_queue_info;

/* Statistics */

/* A span is counted in the range in which it ends; totals are of the time inside the range. */
typedef struct tracekit_gpu_row {
    const char *name; /* the format, so all of a site's instances are together */
    tracekit_site site;
    tracekit_distribution calls; /* their count, and their lengths in nanoseconds */
    uint64_t total_ns, self_ns;  /* nesting in itself counts once */
    const char *longest;         /* the longest instance's own name, and when it began */
    uint64_t longest_begin_ns;
    const char *cpu_scope; /* in the first 100 rows, the scope that recorded that instance; or "" */
} tracekit_gpu_row;

typedef struct tracekit_gpu_stall {
    uint32_t queue; /* whose signal it was waiting for; 0 for one from outside the profile */
    const char *name;
    uint64_t count, total_ns, max_ns;
} tracekit_gpu_stall;

typedef enum tracekit_gpu_fault_kind {
    TRACEKIT_GPU_INTERLEAVED, /* an edge lies before the one that was reported ahead of it */
    TRACEKIT_GPU_REVERSED,    /* interleaved, and the whole span lies before that edge */
    TRACEKIT_GPU_MISMATCHED,  /* an end without a begin, or a begin without an end */
    TRACEKIT_GPU_NEGATIVE,    /* it ends before it begins */
    TRACEKIT_GPU_UNTIMED,     /* a timestamp is missing or impossible, so the span is left out */
    TRACEKIT_GPU_FAULT_KINDS
} tracekit_gpu_fault_kind;

typedef struct tracekit_gpu_fault {
    const char *name; /* of the kind */
    uint64_t count;
    uint64_t largest_ns; /* error; for a begin without an end, the length that it was given */
} tracekit_gpu_fault;

typedef struct tracekit_gpu_marker_state {
    const char *name;
    tracekit_gpu_progress progress;
    uint32_t depth;
    bool inferred; /* it has no marker of its own, and lies between two that differ */
} tracekit_gpu_marker_state;

/* Where a queue stood, if it was still making no progress at the end of the range. */
typedef struct tracekit_gpu_hang {
    bool stalled, device_lost;
    uint64_t since_ns, seen_ns; /* its last progress, and when the markers were read */
    const tracekit_gpu_marker_state *markers; /* in the order of execution */
    size_t marker_count;
    uint64_t left_out; /* markers far from where it stopped */
} tracekit_gpu_hang;

typedef struct tracekit_gpu_queue_summary {
    tracekit_gpu_queue_info info;
    /* These add up to the time observed: the range, less pauses, gaps, and the time before
     * the profile's first GPU span and after its last. Busy is under work or a breadcrumb. */
    uint64_t busy_ns, waiting_ns, idle_ns;
    uint64_t submissions;
    tracekit_distribution latency; /* from submission to the start of the work, in nanoseconds */
    /* For each of the queue's own frames: its length in nanoseconds, and its counts. */
    tracekit_distribution frames, draws, primitives;
    const tracekit_gpu_row *rows; /* largest total first */
    size_t row_count;
    const tracekit_tree *tree;        /* the breadcrumbs' hierarchy */
    const tracekit_gpu_stall *stalls; /* largest total first */
    size_t stall_count;
    tracekit_gpu_fault faults[TRACEKIT_GPU_FAULT_KINDS];
    tracekit_gpu_hang hang;
} tracekit_gpu_queue_summary;

/* A frame is GPU-bound when some queue was busy for nine tenths of it, or for longer than the CPU,
 * whose time is the frame's less that under TRACEKIT_GPU_WAITING. */
typedef struct tracekit_gpu_frame {
    uint64_t number, begin_ns, end_ns;
    uint64_t gpu_ns;     /* for which any queue was busy */
    uint64_t blocked_ns; /* for which the CPU waited for the GPU */
    bool gpu_bound;
} tracekit_gpu_frame;

typedef struct tracekit_gpu {
    uint64_t begin_ns, end_ns;
    const tracekit_gpu_queue_summary *queues; /* by id; none if the profile has no GPU data */
    size_t queue_count;
    /* The query's frames that lie in the time observed; without any, the first queue's own. */
    const tracekit_gpu_frame *frames;
    size_t frame_count, gpu_bound_frames;
    const char *const *warnings; /* sentences on the first few spans that were repaired */
    size_t warning_count;
    uint64_t more_warnings;
} tracekit_gpu;

TRACEKIT_API const tracekit_gpu *
tracekit_get_gpu(tracekit_profile *profile, const tracekit_query *query, tracekit_error *error);

/* Timelines */

typedef enum tracekit_gpu_lane_kind {
    TRACEKIT_GPU_BREADCRUMBS, /* each labelled with its own name */
    TRACEKIT_GPU_WORK,
    TRACEKIT_GPU_WAITS, /* labelled with the queue that was waited for */
    TRACEKIT_GPU_FRAMES,
    TRACEKIT_GPU_LANE_KINDS
} tracekit_gpu_lane_kind;

typedef struct tracekit_gpu_lane {
    const tracekit_gpu_queue_info *queue;
    tracekit_gpu_lane_kind kind;
} tracekit_gpu_lane;

/* From a signal to the end of a wait for it. */
typedef struct tracekit_gpu_link {
    uint32_t from_queue, to_queue;
    uint64_t from_ns, to_ns;
    uint64_t fence, value;
    uint64_t stall_ns; /* 0 unless this signal was the last that the wait needed */
} tracekit_gpu_link;

typedef struct tracekit_gpu_timeline {
    tracekit_timeline timeline;     /* lanes by queue, then kind; their `thread` is 0 */
    const tracekit_gpu_lane *lanes; /* one for each of the timeline's */
    /* In order of the waits. With a resolution, those of one pair of queues are thinned to it. */
    const tracekit_gpu_link *links;
    size_t link_count;
} tracekit_gpu_timeline;

/* Of the options, it reads `resolution_ns` and `max_depth`. In a long profile, the count and busy
 * time of a merged span that the range cuts are in proportion to its length. */
TRACEKIT_API const tracekit_gpu_timeline *
tracekit_get_gpu_timeline(tracekit_profile *profile, const tracekit_query *query,
                          const tracekit_timeline_options *options, tracekit_error *error);

typedef struct tracekit_gpu_span {
    bool found; /* false when no such breadcrumb was running; the rest is then empty */
    const char *name;
    tracekit_site site;
    uint32_t depth;
    uint64_t begin_ns, end_ns;
    /* Where it was recorded, for tracekit_get_call(); the thread is 0 if that is not known. */
    uint32_t cpu_thread;
    uint64_t cpu_ns;
    const char *cpu_scope; /* the innermost scope there, or "" */
} tracekit_gpu_span;

/* The breadcrumb that was running on a queue at a time: at a depth, or TRACEKIT_INNERMOST. */
TRACEKIT_API const tracekit_gpu_span *tracekit_get_gpu_span(tracekit_profile *profile,
                                                            uint32_t queue, uint64_t time_ns,
                                                            uint32_t depth, tracekit_error *error);

#endif
