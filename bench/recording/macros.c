/* The cost of each other macro, the slowest scopes, and the delay at start and exit. Usage: macros
 * FILE */
#include "bench/measure.h"

#include <tracekit/tracekit.h>
#include <unistd.h>

enum { BURST = 2048, BURSTS = 60, NAMES = 100000, TAIL_SCOPES = 4000000 };

#define MEASURE(title, ...)                                             \
    do {                                                                \
        double times[BURSTS];                                           \
        for (int burst = 0; burst < BURSTS; burst++) {                  \
            usleep(2000);                                               \
            double begin = now_ns();                                    \
            for (int i = burst * BURST; i < (burst + 1) * BURST; i++) { \
                __VA_ARGS__;                                            \
            }                                                           \
            times[burst] = (now_ns() - begin) / BURST;                  \
        }                                                               \
        print_row(title, median(times, BURSTS), "ns", 0);               \
    } while (0)

static char names[NAMES][16];

static void each_macro(void) {
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "script_%d", i);
    tracekit_enable_group("off", false);
    MEASURE("TRACEKIT_SCOPE", TRACEKIT_SCOPE("scope"));
    MEASURE("TRACEKIT_BEGIN and TRACEKIT_END", TRACEKIT_BEGIN("pair"); TRACEKIT_END());
    MEASURE("TRACEKIT_SCOPE, 64 run-time names", TRACEKIT_SCOPE(names[i % 64]));
    MEASURE("TRACEKIT_SCOPE, a new run-time name each time", TRACEKIT_SCOPE(names[i % NAMES]));
    MEASURE("TRACEKIT_SCOPE_IN, group off", TRACEKIT_SCOPE_IN("off", "hidden", 0));
    MEASURE("TRACEKIT_VALUE", TRACEKIT_VALUE(i));
    MEASURE("TRACEKIT_TEXT", TRACEKIT_TEXT(names[i % 64]));
    MEASURE("TRACEKIT_COUNTER", TRACEKIT_COUNTER("counter", i));
    MEASURE("TRACEKIT_MESSAGE", TRACEKIT_MESSAGE("the level has been loaded"));
    MEASURE("TRACEKIT_FRAME", TRACEKIT_FRAME());
    MEASURE("TRACEKIT_FIBER_ENTER, a switch",
            TRACEKIT_FIBER_ENTER((uint64_t)i % 64, names[i % 64]));
    TRACEKIT_FIBER_LEAVE();
}

/* Each scope is timed alone. The same loop with no scope shows what is the machine's own doing. */
static void slowest(bool with_scope) {
    static double ticks[TAIL_SCOPES];
    for (int i = 0; i < TAIL_SCOPES; i++)
        ticks[i] = 1;
    double begin_ns = now_ns(), begin_ticks = (double)tracekit_ticks_();
    for (int i = 0; i < TAIL_SCOPES; i++) {
        if (i % 8192 == 0)
            usleep(2000);
        uint64_t begin = tracekit_ticks_();
        if (with_scope) {
            TRACEKIT_SCOPE("timed");
        }
        ticks[i] = (double)(tracekit_ticks_() - begin);
    }
    double ns_per_tick = (now_ns() - begin_ns) / ((double)tracekit_ticks_() - begin_ticks);
    median(ticks, TAIL_SCOPES);
    print_row(with_scope ? "A scope, p99.99" : "No scope, p99.99",
              ticks[TAIL_SCOPES - TAIL_SCOPES / 10000] * ns_per_tick / 1e3, "us", 0);
    print_row(with_scope ? "A scope, worst" : "No scope, worst",
              ticks[TAIL_SCOPES - 1] * ns_per_tick / 1e3, "us", 0);
}

static bool start_and_stop(const char *path, uint32_t sample_hz) {
    double begin = now_ns();
    if (!tracekit_start(&(tracekit_options){.path = path, .sample_hz = sample_hz}, NULL))
        return false;
    print_row(sample_hz ? "Start, with sampling" : "Start", (now_ns() - begin) / 1e6, "ms", 0);
    while (now_ns() - begin < 2e8) {
        TRACEKIT_SCOPE("busy");
        for (double until = now_ns() + 1e4; now_ns() < until;)
            ;
    }
    begin = now_ns();
    tracekit_stop();
    print_row(sample_hz ? "Stop, with sampling" : "Stop", (now_ns() - begin) / 1e6, "ms", 0);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 2 || !start_and_stop(argv[1], 0) || !start_and_stop(argv[1], 1000) ||
        !tracekit_start(&(tracekit_options){.path = argv[1]}, NULL))
        return 2;
    slowest(false);
    slowest(true);
    each_macro();
    return 0;
}
