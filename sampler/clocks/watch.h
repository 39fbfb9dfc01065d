/* What the worker keeps for each of the host's threads, beside its account. */
#ifndef TK_SAMPLER_CLOCKS_WATCH_H
#define TK_SAMPLER_CLOCKS_WATCH_H

#include "sampler/clocks/perf.h"
#include "sampler/stacks/finish.h"

struct tk_watch {
    bool live; /* the rest is set, and is the worker's from then on */
    pid_t tid; /* a reused watch is cleared from here on, since the worker may be reading `live` */
    uint32_t thread_id;
    bool tried_switches;       /* for switches.c */
    bool masked, tried_stacks; /* for masked.c */
    struct tk_account *account;
    uint64_t cpu_ns; /* at the worker's last visit */

    /* clocks.c */
    uint64_t first_cpu_ns;
    uint64_t remainder_ns; /* once closed: its CPU time after the last sample */
    bool checked;          /* it is known whether the thread takes the signal */
    bool has_timer, tried_clock, tried_kernel;
    int timer;
    struct tk_perf_clock clock;

    /* switches.c */
    struct tk_ring switches;
    uint64_t times_cpu_ns;

    /* masked.c */
    struct tk_ring stacks;
    uint64_t masked_cpu_ns;
    int64_t masked_owed_ns;

    /* wall.c */
    struct tk_sleep {
        uint64_t next_look;
        uint64_t since, seen_at; /* when it was first and last seen blocked at this place */
        uint64_t cpu_ns;
        uint64_t off_cpu_ns; /* a running total, at `seen_at` */
        uint64_t pending_ns;
        uint64_t *frames;
        uint32_t frame_count;
        bool cut, known, asleep;
    } sleep;
};

/* With a count of 0, it is worked out from the time. */
void tk_emit_loss(uint32_t thread_id, uint64_t count, uint64_t ns, enum tk_loss_reason reason);

/* The clocks that signal the thread. A newborn one has all of its CPU time still to be charged. */
void tk_clocks_open_account(struct tk_watch *watch, struct tk_thread *thread, bool newborn);
void tk_clocks_start_timer(struct tk_watch *watch);
/* A timer whose signal has been ignored may never fire again. */
void tk_clocks_restart_timer(struct tk_watch *watch);
void tk_clocks_visit(struct tk_watch *watch, bool ran, bool paused);
void tk_clocks_close_account(struct tk_watch *watch, bool paused);

/* Context switches where they can be had, else CPU times. True if the ring is filling fast. */
bool tk_switches_visit(struct tk_watch *watch, bool paused);
void tk_switches_close(struct tk_watch *watch);
/* The hook for a frame mark. */
void tk_switches_frame_marked(void);
void tk_switches_reset(void);

/* A thread that holds back the signal, where no hook could prevent it. With perf, the kernel copies
 * its stacks; without, its time is recorded as lost. */
void tk_masked_visit(struct tk_watch *watch, bool paused);
void tk_masked_end(struct tk_watch *watch, bool paused);
/* If little time has gone unsampled, hands it back to be charged later. */
uint64_t tk_masked_forgive(struct tk_watch *watch);

/* The wall clock: blocked threads' stacks, read from outside so that no call is interrupted.
 * Returns when to look again. */
uint64_t tk_wall_visit(struct tk_watch *watch, uint64_t now);
void tk_wall_end(struct tk_watch *watch);

#endif
