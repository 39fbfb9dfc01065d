/* Where time went when it did not go to work: the scheduler, locks and jobs. The first question
 * about each reads all of its records, and later ones take time in proportion to their range. */
#ifndef TRACEKIT_ANALYSIS_WAITS_H
#define TRACEKIT_ANALYSIS_WAITS_H

#include "info.h"
#include "tree.h"

typedef enum tracekit_thread_state {
    TRACEKIT_THREAD_RUNNING,
    TRACEKIT_THREAD_BLOCKED,
    TRACEKIT_THREAD_PREEMPTED,
    TRACEKIT_THREAD_OFF_CPU, /* blocked or preempted: the machine did not say which */
    TRACEKIT_THREAD_UNKNOWN, /* nothing was recorded */
    TRACEKIT_THREAD_STATES
} tracekit_thread_state;

/* A length of time, divided by tracekit_thread_state. */
typedef struct tracekit_time_split {
    uint64_t ns[TRACEKIT_THREAD_STATES];
} tracekit_time_split;

typedef enum tracekit_precision {
    TRACEKIT_SPLIT_NONE,   /* the profile has nothing on scheduling */
    TRACEKIT_SPLIT_COARSE, /* from CPU time: good for a frame, an estimate for a shorter scope */
    TRACEKIT_SPLIT_EXACT   /* from context switches, for at least nine tenths of the time */
} tracekit_precision;

typedef struct tracekit_thread_split {
    uint32_t thread;
    const char *name;
    tracekit_time_split split;
    bool has_switches;
    uint64_t blocks, preemptions; /* how many, if it has */
} tracekit_thread_split;

typedef struct tracekit_scope_split {
    const char *name;
    tracekit_time_split total, self; /* recursion counts once */
} tracekit_scope_split;

typedef struct tracekit_frame_split {
    uint64_t number, begin_ns;
    tracekit_time_split split; /* of the thread that marked it */
} tracekit_frame_split;

typedef struct tracekit_scheduling {
    tracekit_precision precision;
    const char *limit; /* why it is not exact, and what would make it so; or "" */
    const tracekit_thread_split *threads;
    size_t thread_count;
    const tracekit_scope_split *scopes; /* most time off the CPU in the scope itself first */
    size_t scope_count;
    const tracekit_frame_split *frames;
    size_t frame_count;
} tracekit_scheduling;

/* Each thread's, scope's and frame's time, divided. With SPLIT_NONE the lists are empty. */
TRACEKIT_API const tracekit_scheduling *tracekit_get_scheduling(tracekit_profile *profile,
                                                                const tracekit_query *query,
                                                                tracekit_error *error);

typedef struct tracekit_state_span {
    uint64_t begin_ns, end_ns;
    tracekit_time_split split;   /* of several states where it is merged or coarse */
    tracekit_thread_state state; /* the largest part */
    int32_t cpu;                 /* where it ran, or last ran; -1 if unknown or several */
} tracekit_state_span;

typedef struct tracekit_state_lane {
    uint32_t thread;
    const tracekit_state_span *spans; /* in order; none where the state is unknown */
    size_t count;
} tracekit_state_lane;

typedef struct tracekit_state_lanes {
    tracekit_precision precision;
    const tracekit_state_lane *lanes; /* by thread */
    size_t count;
} tracekit_state_lanes;

/* Neighbours shorter than the resolution merge, until together they reach it. */
TRACEKIT_API const tracekit_state_lanes *tracekit_get_state_lanes(tracekit_profile *profile,
                                                                  const tracekit_query *query,
                                                                  uint64_t resolution_ns,
                                                                  tracekit_error *error);

/* Who held a lock while others waited. */
typedef struct tracekit_lock_holder {
    uint32_t thread;    /* 0 when the profile does not show one */
    const char *scope;  /* in which it took the lock, or "" */
    tracekit_site site; /* where */
    uint64_t waits, wait_ns;
} tracekit_lock_holder;

/* Every lock of one name. Times are cut to the range. */
typedef struct tracekit_lock {
    const char *name;
    uint64_t acquisitions, waits;
    uint64_t wait_ns, max_wait_ns, hold_ns, max_hold_ns;
    const tracekit_lock_holder *holders; /* most waited for first */
    size_t holder_count;
} tracekit_lock;

typedef struct tracekit_locks {
    const tracekit_lock *locks; /* most waited for first */
    size_t count;
} tracekit_locks;

/* Reads every lock event up to the end of the range. The query's threads are those that take and
 * wait; a holder may be any. */
TRACEKIT_API const tracekit_locks *
tracekit_get_locks(tracekit_profile *profile, const tracekit_query *query, tracekit_error *error);

typedef struct tracekit_lock_wait_span {
    uint64_t begin_ns, end_ns; /* not cut to the range */
    const char *lock, *scope;
    uint64_t address;
    uint32_t thread;
    uint32_t holder; /* the thread that held it for most of the wait, or 0 */
    const char *holder_scope;
    bool unfinished; /* still waiting where the profile ends, as in a deadlock */
} tracekit_lock_wait_span;

typedef struct tracekit_lock_waits {
    uint64_t matching;                    /* how many there would be without the limit */
    const tracekit_lock_wait_span *waits; /* unfinished ones, then the longest first */
    size_t count;
} tracekit_lock_waits;

/* The waits that overlap the range; a limit of 0 gives all. */
TRACEKIT_API const tracekit_lock_waits *tracekit_get_lock_waits(tracekit_profile *profile,
                                                                const tracekit_query *query,
                                                                size_t limit,
                                                                tracekit_error *error);

typedef struct tracekit_wait_tree_options {
    bool blocked; /* the wall clock's samples of blocked threads; by default, waits for locks */
    tracekit_tree_source source; /* SAMPLES: the stacks */
    bool by_thread;
    tracekit_tree_shape shape;
} tracekit_wait_tree_options;

/* Weights are nanoseconds, cut to the range. */
TRACEKIT_API const tracekit_tree *tracekit_get_wait_tree(tracekit_profile *profile,
                                                         const tracekit_query *query,
                                                         const tracekit_wait_tree_options *options,
                                                         tracekit_error *error);

/* One job. A thread is 0 where the profile lacks that moment. */
typedef struct tracekit_flow {
    const char *name;
    uint64_t id;
    uint64_t submit_ns, begin_ns, end_ns;
    uint32_t submit_thread, begin_thread, end_thread;
} tracekit_flow;

/* The jobs of one name that began in the range. */
typedef struct tracekit_job_kind {
    const char *name;
    uint64_t count;
    tracekit_distribution queued_ns, run_ns;
} tracekit_job_kind;

typedef struct tracekit_flows {
    uint64_t matching; /* how many there would be without the limit */
    /* Those that overlap the range from submission to beginning, with either on a chosen thread. In
     * order of beginning; past the limit, an even spread of them. */
    const tracekit_flow *flows;
    size_t count;
    const tracekit_job_kind *kinds; /* most run time first */
    size_t kind_count;
} tracekit_flows;

TRACEKIT_API const tracekit_flows *tracekit_get_flows(tracekit_profile *profile,
                                                      const tracekit_query *query, size_t limit,
                                                      tracekit_error *error);

typedef enum tracekit_step_kind {
    TRACEKIT_STEP_THREAD, /* a thread's work outside any job */
    TRACEKIT_STEP_JOB,
    TRACEKIT_STEP_QUEUED, /* the job was ready, and no thread had taken it */
    TRACEKIT_STEP_WAKING  /* the job had ended, and the thread that waited had not gone on */
} tracekit_step_kind;

typedef struct tracekit_path_step {
    tracekit_step_kind kind;
    uint32_t thread;
    const char *name; /* the job's, or the thread's */
    uint64_t begin_ns, end_ns;
} tracekit_path_step;

/* The chain of work that decided when a frame ended. Its steps fill the frame, in order. */
typedef struct tracekit_critical_path {
    uint64_t frame, begin_ns, end_ns;
    /* The frame's thread marks no waits, so it is taken to have waited for the jobs it submitted.
     */
    bool inferred;
    const tracekit_path_step *steps;
    size_t count;
} tracekit_critical_path;

/* The steps of one kind and name, over all of the frames. */
typedef struct tracekit_path_part {
    tracekit_step_kind kind;
    const char *name;
    uint64_t frames, total_ns;
} tracekit_path_part;

typedef struct tracekit_critical_paths {
    const tracekit_critical_path *paths; /* of each frame in the range, if there are any flows */
    size_t count;
    const tracekit_path_part *parts; /* largest first */
    size_t part_count;
} tracekit_critical_paths;

/* The query's threads choose frames by the thread that marked them. */
TRACEKIT_API const tracekit_critical_paths *tracekit_get_critical_paths(tracekit_profile *profile,
                                                                        const tracekit_query *query,
                                                                        tracekit_error *error);

#endif
