/* Plays a profile's memory records into a model of its pools. */
#ifndef TK_ANALYSIS_MEMORY_REPLAY_H
#define TK_ANALYSIS_MEMORY_REPLAY_H

#include "analysis/memory/heap.h"
#include "analysis/name_rows.h"
#include "analysis/paths.h"

/* Set the first fields, and zero the rest. Every thread's records are played. */
struct tk_replay {
    const struct tk_selection *selection;
    uint64_t begin, end;
    const char *pool;       /* from tk_find_pool, or NULL for all */
    struct tk_paths *paths; /* NULL if blocks need no paths */
    unsigned path_parts;
    struct tk_heap heap; /* set its observer */

    bool satisfied;   /* an observer that has seen enough sets this, and stops the replay */
    bool lost_events; /* so faults may be false */

    struct tk_name_rows pools; /* in the heap's order; those that are not chosen stay empty */
    uint64_t last_site;
    uint32_t last_pool;
    TK_ARRAY(struct tk_heap_event) batch; /* that the heap has yet to see */
};

bool tk_replay(struct tk_replay *replay);
void tk_replay_free(struct tk_replay *replay);

/* Turns a pool's name as typed, or NULL, into one that lasts with the profile. */
bool tk_find_pool(const struct tk_selection *selection, const char *typed, const char **pool);

static inline const char *tk_pool_name(const struct tk_selection *selection, uint64_t site) {
    return site ? tk_site_name(selection, site) : TK_HEAP_POOL_NAME;
}

/* Whether a retired block is among those that a query and a set choose. */
static inline bool tk_block_in_set(const struct tk_selection *selection,
                                   const struct tk_block *block, tracekit_allocation_set set) {
    if (!tk_selects_time(selection, block->begin) || !tk_selects_thread(selection, block->thread))
        return false;
    bool live = block->fate == TRACEKIT_FATE_LIVE || block->end >= selection->end;
    if (set == TRACEKIT_ALLOCATIONS_LIVE)
        return live;
    return set == TRACEKIT_ALLOCATIONS_ALL || (!live && block->fate == TRACEKIT_FATE_FREED);
}

#endif
