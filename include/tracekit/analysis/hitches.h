/* Hitches: the frames that are much slower than those around them, and why. */
#ifndef TRACEKIT_ANALYSIS_HITCHES_H
#define TRACEKIT_ANALYSIS_HITCHES_H

#include "frames.h"

/* What the extra time was spent on. */
typedef enum tracekit_cause_kind {
    TRACEKIT_CAUSE_WORK, /* or nothing in the profile says otherwise */
    TRACEKIT_CAUSE_GPU,
    TRACEKIT_CAUSE_LOCK,
    TRACEKIT_CAUSE_BLOCKED,
    TRACEKIT_CAUSE_PREEMPTED,
    TRACEKIT_CAUSE_OFF_CPU, /* one of the last two; the profile does not say which */
    TRACEKIT_CAUSE_ALLOCATION,
    TRACEKIT_CAUSE_PROFILER /* the thread waited for one of tracekit's buffers */
} tracekit_cause_kind;

/* How the scope differs from typical frames. */
typedef enum tracekit_cause_change {
    TRACEKIT_RAN_LONGER,
    TRACEKIT_RAN_MORE_OFTEN,
    TRACEKIT_RAN_UNUSUALLY, /* typical frames do not have it */
    TRACEKIT_RAN_SPREAD     /* many scopes inside it each took a little longer */
} tracekit_cause_change;

/* Words for programs, such as "lock" and "more_often". */
TRACEKIT_API const char *tracekit_cause_kind_name(tracekit_cause_kind kind);
TRACEKIT_API const char *tracekit_cause_change_name(tracekit_cause_change change);

/* A string that does not apply, or is not known, is "". */
typedef struct tracekit_cause {
    /* The frame's extra time that it accounts for. What a thread lost by waiting for another is
     * put down to the other's work. */
    uint64_t extra_ns;
    tracekit_cause_kind kind;
    tracekit_cause_change change;

    const char *scope;       /* the last of the path; "" outside every scope */
    const char *const *path; /* outermost first */
    size_t depth;
    const char *instance; /* the full name of a breadcrumb whose `scope` is a format */
    const char *function; /* the deepest of the program's own with most of the extra samples */
    const char *callee;   /* the system's function that it called, if the time was there */
    uint32_t thread;      /* that had most of it; 0 for a GPU queue */
    const char *thread_name;
    uint64_t begin_ns, end_ns; /* where to look on a timeline */
    const char *waiter;        /* the scope that waited for it, on another thread */

    uint64_t time_ns, typical_ns; /* summed over threads, without the other causes inside it */
    uint64_t calls, typical_calls;
    /* More than in a typical frame, where the profile has them. */
    uint64_t blocked_ns, preempted_ns, allocations, allocated_bytes;
    const char *lock, *holder, *holder_scope;

    const char *text; /* a clause: "pathfind" ran 40 times instead of 2 (+18.1 ms) */
} tracekit_cause;

typedef struct tracekit_hitch {
    uint64_t frame;
    uint64_t begin_ns, duration_ns;
    uint64_t typical_ns;
    uint64_t paced_ns;            /* extra time that only went on waiting for the next refresh */
    const tracekit_cause *causes; /* largest first */
    size_t cause_count;
    const char *sentence; /* the frame's length and its first cause */
} tracekit_hitch;

typedef struct tracekit_hitches {
    const char *set;
    uint64_t frames;               /* that were looked at */
    uint64_t total;                /* hitches among them, listed or not */
    const tracekit_hitch *hitches; /* worst first */
    size_t count;
    uint64_t warm_up_frames; /* slow frames at the start of the run, which are not hitches */
    /* A flight recorder has only the lengths of some frames. At least so many were hitches. */
    uint64_t dropped_frames, dropped_hitches, longest_dropped_ns;
} tracekit_hitches;

typedef struct tracekit_hitch_options {
    /* Every frame longer than this. By default, those that are at least 1.5 times and 4 ms longer
     * than the frames around them, and well outside those frames' spread. */
    uint64_t over_ns;
    size_t limit;   /* list only the worst so many; 0 for all */
    bool warm_up;   /* count slow frames at the start of the run too */
    bool no_causes; /* read only the marks */
} tracekit_hitch_options;

/* Typical frames may lie outside the query's range. With threads in the query, causes are looked
 * for on those alone. A range without frames gives `frames` of 0. */
TRACEKIT_API const tracekit_hitches *tracekit_get_hitches(tracekit_profile *profile,
                                                          const tracekit_query *query,
                                                          const tracekit_hitch_options *options,
                                                          tracekit_error *error);

/* The same for one frame of the query's set, slow or not. */
TRACEKIT_API const tracekit_hitch *tracekit_explain_frame(tracekit_profile *profile,
                                                          const tracekit_query *query,
                                                          uint64_t frame, tracekit_error *error);

#endif
