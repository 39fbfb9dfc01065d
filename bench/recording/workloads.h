#ifndef TK_BENCH_WORKLOADS_H
#define TK_BENCH_WORKLOADS_H

#include <stdbool.h>
#include <stdint.h>

enum { SCOPES = 20000000, BURST = 8192, BURSTS = 300, SCOPES_PER_ROUND = 4 };

/* Each returns the nanoseconds that it took. */
double run_scopes(uint64_t scopes, bool work);
/* The limit: the same code, with two bare clock reads in place of each scope. */
double run_clock_reads(uint64_t scopes);
/* And with nothing in their place. */
double run_nothing(uint64_t scopes);
double run_chained(uint64_t scopes);

static inline void spend(bool work, uint64_t random) {
    uint64_t value = random;
    for (unsigned steps = work ? random & 255 : 0; steps; steps--) {
        value = value * 31 + 7;
        __asm__ __volatile__("" : "+r"(value));
    }
}

#endif
