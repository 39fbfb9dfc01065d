/* A walk (analysis/walk.h) for a reader that pairs records up, and so has to know where some are
 * missing. */
#ifndef TK_ANALYSIS_WATCH_H
#define TK_ANALYSIS_WATCH_H

#include "analysis/walk.h"

enum tk_break {
    TK_BREAK_GAP, /* the profile lacks chunks from `begin` to `end` */
    TK_BREAK_LOSS,
    TK_BREAK_PAUSE,
    TK_BREAK_RESUME
};

struct tk_watch {
    struct tk_walk walk;
    /* Called in time order with the records. Only a gap has a length. */
    bool (*on_break)(void *context, enum tk_break kind, uint64_t begin, uint64_t end);
};

/* Visits every thread's records from `begin` up to `end`, whatever the selection's own limits. */
bool tk_watch(const struct tk_selection *selection, uint64_t begin, uint64_t end,
              const struct tk_watch *watch);

/* Where the profile's last chunk ends. */
static inline uint64_t tk_profile_end(const struct tk_selection *selection) {
    return selection->store->chunks.count ? tk_last(&selection->store->chunks).end : 0;
}

#endif
