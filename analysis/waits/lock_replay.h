/* Pairs lock records into holds and waits, and works out whom each wait was for. */
#ifndef TK_ANALYSIS_WAITS_LOCK_REPLAY_H
#define TK_ANALYSIS_WAITS_LOCK_REPLAY_H

#include "analysis/paths.h"

/* Who took a lock or asked for it, and where. Any part may be 0. */
struct tk_lock_user {
    uint32_t thread, scope, site;
};

/* A hold or a wait. */
struct tk_lock_use {
    uint64_t begin, end, address;
    struct tk_lock_user user, holder;
    uint32_t path;
    bool unfinished; /* it was open where the replay ended */
};

static inline bool tk_lock_use_is_selected(const struct tk_selection *selection,
                                           const struct tk_lock_use *use) {
    return tk_selects_thread(selection, use->user.thread) && use->begin < selection->end &&
           (use->begin >= selection->begin || use->end > selection->begin);
}

/* Any callback may be NULL; false stops the replay. */
struct tk_lock_observer {
    void *context;
    struct tk_paths *paths; /* NULL if waits need no paths */
    unsigned path_parts;
    bool (*acquired)(void *context, const struct tk_record *record);
    /* A recursive lock is held once, from its outermost acquisition. */
    bool (*held)(void *context, const struct tk_lock_use *hold);
    bool (*waited)(void *context, const struct tk_lock_use *wait);
};

/* Plays every thread's records, from the profile's start to the selection's end. */
bool tk_replay_locks(const struct tk_selection *selection, const struct tk_lock_observer *observer);

#endif
