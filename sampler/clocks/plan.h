/* What this recording does, given what was asked for and what the machine allows. */
#ifndef TK_SAMPLER_CLOCKS_PLAN_H
#define TK_SAMPLER_CLOCKS_PLAN_H

#include "sampler/handler/ring.h"

#include <tracekit/control.h>

extern struct tk_plan {
    bool sampling, perf_clock, wall, switches, kernel;
    /* Set by tk_plan_prepare_perf; until then, timers and CPU times serve. */
    bool perf_ready;
    unsigned counters;
    struct tk_ring keeper;
} tk_plan;

/* Decides, and says so in the recording. */
void tk_plan_make(const tracekit_options *options);
/* The slow part, for a thread that can wait. */
void tk_plan_prepare_perf(void);

static inline bool tk_perf_ready(void) {
    return __atomic_load_n(&tk_plan.perf_ready, __ATOMIC_ACQUIRE);
}

/* Sets a property; a limit is a sentence. */
void tk_state_fact(const char *key, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
