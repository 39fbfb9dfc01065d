#include "workloads.h"

#include "bench/measure.h"

#include <tracekit/tracekit.h>

#define SCOPE TRACEKIT_SCOPE
#define SHAPE with_scopes
#include "shape.h"
#undef SCOPE
#undef SHAPE

static inline int read_clock(const int *unused) {
    (void)unused;
    __asm__ __volatile__("" : : "r"(tracekit_ticks_()));
    return 0;
}

#define SCOPE(name)                                                                          \
    const int TRACEKIT_JOIN_(scope, __LINE__) __attribute__((cleanup(read_clock), unused)) = \
        read_clock(NULL)
#define SHAPE with_clock_reads
#include "shape.h"
#undef SCOPE
#undef SHAPE

#define SCOPE(name) __asm__ __volatile__("")
#define SHAPE with_nothing
#include "shape.h"

static uint64_t state = 1;

#define TIMED(statement)     \
    double begin = now_ns(); \
    statement;               \
    return now_ns() - begin

double run_scopes(uint64_t scopes, bool work) {
    TIMED(state = work ? with_scopes(scopes / SCOPES_PER_ROUND, state, true)
                       : with_scopes(scopes / SCOPES_PER_ROUND, state, false));
}

double run_clock_reads(uint64_t scopes) {
    TIMED(state = with_clock_reads(scopes / SCOPES_PER_ROUND, state, false));
}

double run_nothing(uint64_t scopes) {
    TIMED(state = with_nothing(scopes / SCOPES_PER_ROUND, state, false));
}

static void chain(uint64_t rounds) {
    TRACEKIT_BEGIN("first");
    for (uint64_t round = 0; round < rounds; round++) {
        TRACEKIT_NEXT("input");
        TRACEKIT_NEXT("cull");
        TRACEKIT_NEXT("sort");
        TRACEKIT_NEXT("draw");
    }
    TRACEKIT_END();
}

double run_chained(uint64_t scopes) {
    TIMED(chain(scopes / SCOPES_PER_ROUND));
}
