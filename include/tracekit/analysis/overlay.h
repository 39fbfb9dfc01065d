/* The newest frames' top scopes and functions, for a game to draw in every frame. A thread of
 * tracekit's refreshes the profile and queries it, so reading costs the same however much is being
 * recorded, and waits for nothing. */
#ifndef TRACEKIT_ANALYSIS_OVERLAY_H
#define TRACEKIT_ANALYSIS_OVERLAY_H

#include "frames.h"
#include "scopes.h"
#include "tree.h"

typedef struct tracekit_overlay tracekit_overlay;

/* Zero is each field's default. */
typedef struct tracekit_overlay_options {
    uint64_t frames;       /* 120 */
    uint64_t interval_ns;  /* between the end of one update and the next: 200 ms */
    const char *frame_set; /* as in a query */
} tracekit_overlay_options;

/* All three are of the same frames. */
typedef struct tracekit_overlay_view {
    uint64_t update; /* counts from 1 */
    const tracekit_frame_times *frames;
    const tracekit_scopes *scopes;  /* without percentiles */
    const tracekit_tree *functions; /* a flat list, by self time */
} tracekit_overlay_view;

/* The profile is usually from tracekit_snapshot(). It must outlive the overlay, and nothing else
 * should refresh it. `options` may be NULL. */
TRACEKIT_API tracekit_overlay *tracekit_overlay_open(tracekit_profile *profile,
                                                     const tracekit_overlay_options *options,
                                                     tracekit_error *error);
/* The latest view, which lasts until the next call on this overlay. NULL until the profile has a
 * frame. One thread at a time; not a signal handler. */
TRACEKIT_API const tracekit_overlay_view *tracekit_overlay_read(tracekit_overlay *overlay);
/* Waits for an update that is in progress. NULL is allowed. */
TRACEKIT_API void tracekit_overlay_close(tracekit_overlay *overlay);

#endif
