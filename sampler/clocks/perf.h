/* The perf events that the sampler uses. Each is on one thread, and lives as long as its ring. */
#ifndef TK_SAMPLER_CLOCKS_PERF_H
#define TK_SAMPLER_CLOCKS_PERF_H

#include "sampler/handler/account.h"

/* 0 if this process may watch itself, in user code or in the kernel too; else the error. Quick. */
int tk_perf_refusal(bool in_kernel);
/* What would lift a refusal, to end a sentence. */
const char *tk_perf_cure(int refusal, bool in_kernel);

/* The first event on an idle machine takes tens of milliseconds to open. This one pays for that,
 * and keeps the rest quick for as long as it is open. */
bool tk_perf_open_keeper(struct tk_ring *ring);

/* Cycles, instructions and cache misses. Tests put software events here. */
extern struct tk_perf_counter {
    uint32_t type;
    uint64_t config;
} tk_perf_counters[TK_COUNTERS];
/* How many of those, from the first, this machine has. */
unsigned tk_perf_count_counters(void);

struct tk_perf_clock {
    struct tk_ring ring, counters[TK_COUNTERS];
};

/* Signals the thread after each period that ends in user code. Ending in the kernel too would
 * interrupt its sleeps and restart its forks. */
bool tk_perf_open_clock(struct tk_perf_clock *clock, pid_t tid, uint64_t period_ns,
                        unsigned counters);
void tk_perf_close_clock(struct tk_perf_clock *clock);

/* Records: the call chain, sp and pc, after each period that ends in the kernel. */
bool tk_perf_open_kernel(struct tk_ring *ring, pid_t tid, uint64_t period_ns);
/* Records: the time and the CPU of each context switch. */
bool tk_perf_open_switches(struct tk_ring *ring, pid_t tid, size_t size);
/* Records: the time, the CPU, the registers and some stack, with no signal. */
bool tk_perf_open_stacks(struct tk_ring *ring, pid_t tid, uint64_t period_ns, bool in_kernel);
enum { TK_PERF_STACK_BYTES = 24 << 10 };
uint64_t tk_perf_register_mask(void);

void tk_perf_close(struct tk_ring *ring);

#endif
