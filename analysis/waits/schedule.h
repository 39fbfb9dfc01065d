/* Each thread's life as a run of pieces: running, blocked, preempted, or a known mix of those. */
#ifndef TK_ANALYSIS_WAITS_SCHEDULE_H
#define TK_ANALYSIS_WAITS_SCHEDULE_H

#include "analysis/search.h"
#include "analysis/selection.h"

#include <tracekit/analysis/waits.h>

/* It lasts until the next begins. */
struct tk_piece {
    uint64_t begin;
    uint16_t running, preempted; /* with `mixed`: shares of UINT16_MAX; `state` has the rest */
    int16_t cpu;                 /* -1: unknown */
    uint8_t state;               /* a tracekit_thread_state */
    bool mixed;
};

/* The first begins at 0, and the last at UINT64_MAX, so every time has a piece and a next. */
struct tk_pieces {
    struct tk_piece *items;
    size_t count, capacity;
};

struct tk_schedule {
    tracekit_precision precision;
    TK_ARRAY(struct tk_scheduled_thread {
        uint32_t id;
        struct tk_pieces pieces;
        bool has_reading; /* of its CPU time, taken where the last piece begins */
        uint64_t running_ns, preempted_ns;
    }) threads; /* by id */
    struct tk_map indexes;
};

/* Built once. It lasts until tk_answer(); NULL on failure. */
const struct tk_schedule *tk_schedule_of(const struct tk_selection *selection);
/* Any thread has some: one that the profile says nothing of is unknown throughout. */
const struct tk_pieces *tk_pieces_of(const struct tk_schedule *schedule, uint32_t thread);

static inline const struct tk_piece *tk_piece_at(const struct tk_pieces *pieces, uint64_t time) {
    return &pieces
                ->items[TK_FIRST_WHERE(at, pieces->count - 1, pieces->items[at].begin > time) - 1];
}

/* Adds so much of a piece. */
static inline void tk_split_add_piece(tracekit_time_split *split, const struct tk_piece *piece,
                                      uint64_t ns) {
    if (piece->mixed) {
        uint64_t running = (uint64_t)((unsigned __int128)ns * piece->running / UINT16_MAX);
        uint64_t preempted = (uint64_t)((unsigned __int128)ns * piece->preempted / UINT16_MAX);
        split->ns[TRACEKIT_THREAD_RUNNING] += running;
        split->ns[TRACEKIT_THREAD_PREEMPTED] += preempted;
        ns -= running + preempted;
    }
    split->ns[piece->state] += ns;
}

/* Adds a stretch of time, which begins in `piece`. */
static inline void tk_split_add_stretch(tracekit_time_split *split, const struct tk_piece *piece,
                                        uint64_t begin, uint64_t end) {
    for (; begin < end; begin = (++piece)->begin)
        tk_split_add_piece(split, piece, TK_MIN(end, piece[1].begin) - begin);
}

#endif
