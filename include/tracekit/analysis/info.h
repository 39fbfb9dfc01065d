/* What a profile holds, and how far to trust it. */
#ifndef TRACEKIT_ANALYSIS_INFO_H
#define TRACEKIT_ANALYSIS_INFO_H

#include "profile.h"

typedef enum tracekit_state {
    TRACEKIT_STATE_COMPLETE,  /* recording was stopped, or this is a saved snapshot */
    TRACEKIT_STATE_RUNNING,   /* it is still being written */
    TRACEKIT_STATE_RECOVERED, /* the process died, and every event that it recorded is here */
    TRACEKIT_STATE_CUT        /* the end is missing */
} tracekit_state;

typedef struct tracekit_thread {
    uint32_t id; /* from 1; never used twice, as a tid may be */
    uint32_t tid;
    const char *name;
    uint64_t begin_ns, end_ns; /* `end_ns` is 0 if it lived to the end */
} tracekit_thread;

/* A named place in the source: of a scope, counter, frame set, lock, pool or breadcrumb. */
typedef struct tracekit_site {
    uint32_t id, line;
    uint32_t color; /* 0xRRGGBB, or 0 for none */
    const char *name, *function, *file, *group;
} tracekit_site;

typedef struct tracekit_property {
    const char *key, *value;
} tracekit_property;

/* Time for which the profile holds nothing: a flight recorder has let it go, or it is damaged. */
typedef struct tracekit_gap {
    uint64_t begin_ns, end_ns;
} tracekit_gap;

typedef struct tracekit_info {
    tracekit_state state;
    const char *state_text; /* the state, as a sentence */
    bool flight_recorder;
    uint32_t pid;
    uint64_t start_unix_ns, start_monotonic_ns; /* the clocks at time 0 */
    uint64_t begin_ns, end_ns;                  /* of what it holds */
    uint64_t file_bytes, skipped_bytes;         /* the second hold no intact chunk */
    uint64_t damaged_sections;                  /* that queries have met so far */
    uint64_t chunks;
    bool has_scopes, has_fibers, has_samples, has_counters, has_notes, has_events;
    bool has_switches, has_memory, has_locks, has_flows, has_gpu;

    const tracekit_thread *threads; /* by id, like the sites */
    size_t thread_count;
    const tracekit_site *sites;
    size_t site_count;
    const tracekit_property *properties; /* by key */
    size_t property_count;
    const char *const *limits; /* sentences: what the machine did not allow, and the cure */
    size_t limit_count;
    const tracekit_gap *gaps;
    size_t gap_count;
} tracekit_info;

/* Reads no events, so it is quick at any size. */
TRACEKIT_API const tracekit_info *tracekit_get_info(tracekit_profile *profile,
                                                    tracekit_error *error);

/* A place where scopes did not pair up. */
typedef struct tracekit_imbalance {
    bool missing_end; /* a scope that was never ended; otherwise an end that had no scope */
    tracekit_site site;
    uint64_t count;
    uint64_t first_ns; /* when and where it first happened */
    uint32_t thread;
} tracekit_imbalance;

typedef struct tracekit_totals {
    bool complete;             /* its state is COMPLETE, and no part is damaged */
    uint64_t damaged_sections; /* in the whole file */
    uint64_t begin_ns, end_ns; /* of the range */
    uint64_t scopes;           /* calls that ended */
    uint64_t samples, sampled_ns;
    uint64_t cut_stacks; /* samples whose outer frames are missing */
    uint64_t counter_values, messages;
    uint64_t lost_events, lost_samples, lost_sample_ns;
    const char *lost_samples_reason; /* the commonest, as a clause to follow "because"; or "" */
    uint64_t stalls, stall_ns, longest_stall_ns; /* threads waiting for a free buffer */
    uint64_t unbalanced_ends;
    const tracekit_imbalance *imbalances; /* most frequent first */
    size_t imbalance_count;
} tracekit_totals;

/* Counts the events in a range, and checks the whole file for damage. */
TRACEKIT_API const tracekit_totals *
tracekit_get_totals(tracekit_profile *profile, const tracekit_query *query, tracekit_error *error);

typedef struct tracekit_open_scope {
    uint32_t thread; /* for a suspended fiber, the one that ran it last */
    const char *thread_name;
    bool on_fiber, suspended;
    uint64_t fiber;
    const char *fiber_name;
    uint32_t depth;
    tracekit_site site;
    uint64_t begin_ns; /* its true start, also if the profile no longer holds that time */
} tracekit_open_scope;

typedef struct tracekit_open_scopes {
    uint64_t time_ns;
    const tracekit_open_scope *scopes; /* by thread, outermost first; then suspended fibers' */
    size_t count;
} tracekit_open_scopes;

/* What each thread and fiber was inside at the end of the range. */
TRACEKIT_API const tracekit_open_scopes *tracekit_get_open_scopes(tracekit_profile *profile,
                                                                  const tracekit_query *query,
                                                                  tracekit_error *error);

#endif
