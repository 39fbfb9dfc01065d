/* What kept threads from working, for hitches and exports. */
#ifndef TK_ANALYSIS_WAITS_DELAYS_H
#define TK_ANALYSIS_WAITS_DELAYS_H

#include "analysis/paths.h"

enum tk_delay_kind {
    TK_DELAY_LOCK,
    TK_DELAY_BLOCKED,
    TK_DELAY_PREEMPTED,
    TK_DELAY_OFF_CPU /* one of the last two: the machine did not say which */
};

/* A wait for a lock usually overlaps a BLOCKED delay of its thread. */
struct tk_delay {
    enum tk_delay_kind kind;
    uint32_t thread;
    uint64_t begin, end; /* cut to the range */
    /* The length; less where only CPU time was recorded, and it lies somewhere in the stretch. */
    uint64_t ns;
    /* For a lock: sites, and the thread that held it for most of the wait. Each may be 0. */
    uint32_t lock, scope, holder, holder_scope;
};

struct tk_delays {
    struct tk_delay *items;
    size_t count, capacity;
};

/* Appends the delays of the selected threads that overlap a stretch of time: the waits for locks,
 * then each thread's others in order. Any thread. */
bool tk_delays_between(const struct tk_selection *selection, uint64_t begin, uint64_t end,
                       struct tk_delays *delays);

/* Charges the selection's waits for locks, in nanoseconds, to their paths (tk_path_parts). */
bool tk_lock_wait_costs(const struct tk_selection *selection, unsigned parts,
                        struct tk_paths *paths);

#endif
