#include "sampler/clocks/plan.h"

#include "base/log.h"
#include "runtime/emit.h"
#include "sampler/clocks/perf.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { SECOND = 1000000000 };

struct tk_plan tk_plan;

void tk_state_fact(const char *key, const char *format, ...) {
    char value[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    tk_set_property(key, value);
}

static void state_values(void) {
    char list[128];
    int length = 0;
    for (unsigned i = 0; i < TK_SAMPLE_CYCLES + tk_plan.counters; i++)
        length += sprintf(list + length, "%s%s", i ? "," : "", tk_sample_value_name(i));
    tk_set_property(TK_PROPERTY_SAMPLE_VALUES, list);
}

static void state_timer(uint32_t hz, const char *cure) {
    uint64_t tick = tk_ledger.tick_ns;
    tk_set_property(TK_PROPERTY_SAMPLE_CLOCK, tk_plan.wall ? "wall" : "timer");
    tk_state_fact(TK_PROPERTY_SAMPLE_INTERVAL, "%" PRIu64,
                  TK_MAX((tk_ledger.period_ns + tick / 2) / tick, 1) * tick);
    if (hz > SECOND / tick)
        tk_state_fact(TK_LIMIT_SAMPLE_RATE,
                      "Samples came at the kernel's tick, %" PRIu64 " Hz; for more, %s.",
                      SECOND / tick, cure);
    tk_state_fact(TK_LIMIT_COUNTERS,
                  "Cycles, instructions, cache misses and kernel frames need the perf clock; %s.",
                  cure);
}

static void state_coarse(const char *cure) {
    tk_set_property(TK_PROPERTY_SWITCHES, "coarse");
    tk_state_fact(TK_LIMIT_SWITCHES,
                  "Context switches were not available, so running and waiting are split coarsely, "
                  "by thread CPU time; %s.",
                  cure);
}

static void plan_sampling(const tracekit_options *options, int refusal) {
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    tk_ledger.tick_ns = TK_MAX((uint64_t)tick.tv_nsec, SECOND / 1000);
    /* A period that is not round cannot keep in step with frames that are. */
    tk_ledger.period_ns = SECOND / options->sample_hz - SECOND / options->sample_hz / 97;
    tk_plan.wall = options->sample_clock == TRACEKIT_CLOCK_WALL;
    tk_plan.perf_clock = !refusal && options->sample_clock != TRACEKIT_CLOCK_TIMER;
    tk_state_fact(TK_PROPERTY_SAMPLE_HZ, "%" PRIu32, options->sample_hz);
    state_values();
    if (!tk_plan.perf_clock) {
        const char *cure =
            refusal ? tk_perf_cure(refusal, false) : "set TRACEKIT_SAMPLE_CLOCK=perf";
        state_timer(options->sample_hz, cure);
        if (options->sample_clock == TRACEKIT_CLOCK_PERF)
            tk_log("the perf clock is not allowed (%s); %s. Sampling with the timer clock.",
                   strerror(refusal), cure);
        return;
    }
    tk_set_property(TK_PROPERTY_SAMPLE_CLOCK, tk_plan.wall ? "wall" : "perf");
    tk_state_fact(TK_PROPERTY_SAMPLE_INTERVAL, "%" PRIu64, tk_ledger.period_ns);
    refusal = tk_perf_refusal(true);
    tk_plan.kernel = !refusal;
    if (refusal)
        tk_state_fact(TK_LIMIT_KERNEL_FRAMES,
                      "Kernel frames were not allowed, so time in the kernel is shown in the "
                      "function that entered it; %s.",
                      tk_perf_cure(refusal, true));
}

void tk_plan_make(const tracekit_options *options) {
    int refusal = tk_perf_refusal(false);
    tk_plan = (struct tk_plan){.sampling = options->sample_hz != 0, .switches = !refusal};
    if (refusal)
        state_coarse(tk_perf_cure(refusal, false));
    else
        tk_set_property(TK_PROPERTY_SWITCHES, "exact");
    if (options->sample_hz)
        plan_sampling(options, refusal);
}

void tk_plan_prepare_perf(void) {
    if (!tk_plan.switches)
        return;
    if (!tk_perf_open_keeper(&tk_plan.keeper)) {
        const char *cure =
            "raise the limit on locked memory (ulimit -l, kernel.perf_event_mlock_kb)";
        state_coarse(cure);
        if (tk_plan.perf_clock)
            state_timer((uint32_t)(SECOND / tk_ledger.period_ns), cure);
        return;
    }
    if (tk_plan.perf_clock) {
        tk_plan.counters = tk_perf_count_counters();
        state_values();
        if (tk_plan.counters < TK_COUNTERS)
            tk_state_fact(TK_LIMIT_COUNTERS,
                          "This machine has no hardware counter for %s; in a virtual machine, turn "
                          "on its virtual PMU.",
                          tk_plan.counters
                              ? tk_sample_value_name(TK_SAMPLE_CYCLES + tk_plan.counters)
                              : "cycles, instructions or cache misses");
    }
    __atomic_store_n(&tk_plan.perf_ready, true, __ATOMIC_RELEASE);
}
