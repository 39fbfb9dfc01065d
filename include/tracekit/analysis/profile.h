/* Opening a profile, and what every question about one shares.
 *
 * Each tracekit_get_ function takes a profile, a query (NULL for everything), options (NULL for the
 * defaults) and an error. It returns NULL on failure, or a result to release with
 * tracekit_release(). A result never changes. Its strings are never NULL, and last until it is
 * released or its profile is closed. All are safe from several threads at once, also during a
 * refresh; none is safe in a signal handler. Times are nanoseconds since recording started. */
#ifndef TRACEKIT_ANALYSIS_PROFILE_H
#define TRACEKIT_ANALYSIS_PROFILE_H

#include "../api.h"
#include "../error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tracekit_profile tracekit_profile;

/* Opens a profile, finished or not. It reads only the directory and the names. */
TRACEKIT_API tracekit_profile *tracekit_profile_open(const char *path, tracekit_error *error);
/* Takes a consistent view of everything that this process has recorded. Recording goes on. */
TRACEKIT_API tracekit_profile *tracekit_snapshot(tracekit_error *error);
/* Takes in what has been recorded since, and keeps what earlier queries have built. It waits for
 * queries in progress, so a progress callback must not call it. */
TRACEKIT_API bool tracekit_profile_refresh(tracekit_profile *profile, tracekit_error *error);
/* Writes a copy that stands alone, with a name for every frame. */
TRACEKIT_API bool tracekit_profile_save(tracekit_profile *profile, const char *path,
                                        tracekit_error *error);
/* No other call on the profile may be in progress. NULL is allowed. */
TRACEKIT_API void tracekit_profile_close(tracekit_profile *profile);

/* Frees any result. NULL is allowed. */
TRACEKIT_API void tracekit_release(const void *result);

/* The part of a profile to look at: what meets every limit that is set. Zero means everything. */
typedef struct tracekit_query {
    uint64_t begin_ns, end_ns; /* from the first, up to but not including the second */

    const char *frame_set; /* by default "frame", or else the set with most frames */
    uint64_t first_frame;  /* frames are numbered from 1 */
    uint64_t frame_count;
    uint64_t last_frames; /* only the newest so many */

    const uint32_t *threads; /* tracekit_thread ids */
    size_t thread_count;

    /* Called on the asking thread during long work, with 0 to 1. False cancels the query. */
    bool (*progress)(void *context, double done);
    void *progress_context;
} tracekit_query;

/* The time that a query selects, cut to what the profile holds. */
TRACEKIT_API bool tracekit_query_range(tracekit_profile *profile, const tracekit_query *query,
                                       uint64_t *begin_ns, uint64_t *end_ns, tracekit_error *error);

/* A set of values. The percentiles are nearest-rank, within 1%. All are 0 when it is empty. */
typedef struct tracekit_distribution {
    uint64_t count;
    double min, mean, max;
    double p50, p90, p95, p99;
} tracekit_distribution;

/* One bar of a histogram: how many values lie from `low` to `high`. */
typedef struct tracekit_bin {
    double low, high;
    uint64_t count;
} tracekit_bin;

#endif
