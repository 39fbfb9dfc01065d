/* Statistics of scopes, and single calls of one. */
#ifndef TRACEKIT_ANALYSIS_SCOPES_H
#define TRACEKIT_ANALYSIS_SCOPES_H

#include "info.h"

typedef enum tracekit_scope_key {
    TRACEKIT_SCOPES_BY_NAME,
    TRACEKIT_SCOPES_BY_GROUP, /* scopes without one are under "" */
    TRACEKIT_SCOPES_BY_SITE
} tracekit_scope_key;

typedef struct tracekit_scope_options {
    tracekit_scope_key by;
    const char *name;    /* only the rows with this name */
    uint32_t bins;       /* give each row a histogram of at most this many bars, on a log scale */
    bool no_percentiles; /* or bars: a repeated query is then quicker */
} tracekit_scope_options;

/* A call belongs to the range in which it ends. Its length is the time for which it ran, so it
 * leaves out the time for which its fiber was suspended. */
typedef struct tracekit_scope_row {
    const char *name;
    tracekit_site site;          /* the first of the row's */
    tracekit_distribution calls; /* their count, and their whole lengths in nanoseconds */
    uint64_t open;               /* calls that were still running at the end of the range */
    uint64_t total_ns;           /* time inside the range; nesting in itself counts once */
    uint64_t self_ns;            /* the part of that with no scope inside */
    uint64_t suspended_ns;       /* summed over the calls */
    uint64_t longest_end_ns;     /* when and where the longest call ended */
    uint32_t longest_thread;
    const tracekit_bin *bins;
    size_t bin_count;
} tracekit_scope_row;

typedef struct tracekit_scopes {
    uint64_t begin_ns, end_ns;
    const tracekit_scope_row *rows; /* largest total first */
    size_t count;
} tracekit_scopes;

TRACEKIT_API const tracekit_scopes *tracekit_get_scopes(tracekit_profile *profile,
                                                        const tracekit_query *query,
                                                        const tracekit_scope_options *options,
                                                        tracekit_error *error);

/* What TRACEKIT_VALUE or TRACEKIT_TEXT attached to a call. */
typedef struct tracekit_attachment {
    uint64_t time_ns;
    bool is_text;
    double value;
    const char *text;
} tracekit_attachment;

typedef struct tracekit_call {
    bool found; /* false when no such scope was open; the rest is then empty */
    bool open;  /* the profile does not hold its end; `end_ns` is when it was last seen */
    bool on_fiber;
    uint64_t fiber;
    tracekit_site site;
    uint32_t thread, depth; /* where it was found */
    uint64_t begin_ns, end_ns;
    uint64_t running_ns, self_ns, suspended_ns;
    const tracekit_attachment *attachments; /* in time order */
    size_t attachment_count;
} tracekit_call;

#define TRACEKIT_INNERMOST UINT32_MAX

/* The whole of the call that was running on a thread at a time: at a depth from 0, or the
 * innermost. */
TRACEKIT_API const tracekit_call *tracekit_get_call(tracekit_profile *profile, uint32_t thread,
                                                    uint64_t time_ns, uint32_t depth,
                                                    tracekit_error *error);

typedef enum tracekit_search {
    TRACEKIT_FIND_FIRST, /* by when they end, like the next */
    TRACEKIT_FIND_LAST,
    TRACEKIT_FIND_LONGEST
} tracekit_search;

/* One of the calls with this name that end in the range. */
TRACEKIT_API const tracekit_call *tracekit_find_call(tracekit_profile *profile,
                                                     const tracekit_query *query, const char *name,
                                                     tracekit_search kind, tracekit_error *error);

#endif
