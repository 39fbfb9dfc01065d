/* Where the frames are. */
#ifndef TRACEKIT_ANALYSIS_FRAME_INDEX_H
#define TRACEKIT_ANALYSIS_FRAME_INDEX_H

#include "profile.h"

/* The time from one mark to the next. There is no frame before the first mark, after the last, or
 * where a pause, a gap or a lost mark would give a false length; the numbers then skip. */
typedef struct tracekit_frame {
    uint64_t number; /* from 1 */
    uint64_t begin_ns, end_ns;
    uint32_t thread; /* that marked its end */
} tracekit_frame;

typedef struct tracekit_frame_set {
    const char *name;
    uint64_t frame_count, first_frame, last_frame;
} tracekit_frame_set;

typedef struct tracekit_frame_sets {
    const tracekit_frame_set *sets; /* the default one first */
    size_t count;
} tracekit_frame_sets;

TRACEKIT_API const tracekit_frame_sets *tracekit_get_frame_sets(tracekit_profile *profile,
                                                                tracekit_error *error);

typedef struct tracekit_frame_list {
    const char *set;
    const tracekit_frame *frames; /* in order */
    size_t count;
} tracekit_frame_list;

/* The frames of the query's set that lie wholly in its range. */
TRACEKIT_API const tracekit_frame_list *tracekit_get_frame_list(tracekit_profile *profile,
                                                                const tracekit_query *query,
                                                                tracekit_error *error);

#endif
