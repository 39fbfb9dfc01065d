/* Copies of stacks that could not be walked on the spot, on their way to the worker. They stay in
 * private memory: a stack may hold secrets, and a profile must not. */
#ifndef TK_SAMPLER_HANDLER_SNAPSHOT_H
#define TK_SAMPLER_HANDLER_SNAPSHOT_H

#include "format/sample_records.h"
#include "sampler/handler/space.h"

enum { TK_SNAPSHOTS = 256, TK_SNAPSHOT_BYTES = 1 << 20, TK_USUAL_SNAPSHOT_BYTES = 64 << 10 };
enum tk_snapshot_state { TK_SNAPSHOT_FREE, TK_SNAPSHOT_FILLING, TK_SNAPSHOT_READY };

struct tk_snapshot {
    uint32_t state;
    uint32_t recording;
    struct tk_moment moment;
    struct tk_registers registers;
    uint64_t address;
    size_t size;
    char *bytes;

    /* Either a sample, for the worker to emit, */
    uint32_t thread;
    uint64_t fields[TK_SAMPLE_FIELDS];
    /* or the stack of a record that is already in its thread's buffer. */
    uint64_t ticket, return_address;
};

extern struct tk_mailbox {
    uint32_t bell; /* the worker sleeps on it */
    uint32_t recording;
    bool ranges_wanted;
    struct tk_snapshot snapshots[TK_SNAPSHOTS];
} tk_mailbox;

void tk_wake_worker(void);

/* Claims a snapshot and copies the stack above its registers into it. `stuck_at` is where a walk
 * gave up. NULL when all are in use. */
struct tk_snapshot *tk_snapshot_take(const struct tk_registers *registers,
                                     struct tk_stack_range own_stack, uint64_t stuck_at);
void tk_snapshot_post(struct tk_snapshot *snapshot);

/* A clock's reading in nanoseconds, or 0 on failure. */
uint64_t tk_read_clock(clockid_t clock);

#endif
