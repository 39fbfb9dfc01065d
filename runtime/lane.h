/* A writer's place in its current block, and the slow paths that move it to the next. */
#ifndef TK_RUNTIME_LANE_H
#define TK_RUNTIME_LANE_H

#include "runtime/emit.h"

struct tk_lane {
    /* What the macros see. Its limit is NULL whenever every event must take the slow path. */
    tracekit_lane fast;
    uint64_t *end;
    uint32_t stream, sequence; /* of its next block */
    uint32_t thread;           /* 0 on tracekit's own threads */
    bool frees_blocks;         /* it is the collector's, so it cannot wait for one */

    bool dropping;
    uint32_t dropped_depth; /* scopes that began while dropping, and are still open */
    uint64_t dropped;
};

/* Whether a host's thread loses events, rather than wait, when the pool is full. */
extern bool tk_drop_when_full;

void tk_lane_write_edge(struct tk_lane *lane, uint32_t code);
void tk_lane_write_record(struct tk_lane *lane, const struct tk_record *fitted);
/* Never waits. Safe in a signal handler. */
bool tk_lane_try_record(struct tk_lane *lane, const struct tk_record *fitted);

#endif
