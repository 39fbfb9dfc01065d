/* What the benchmarks share: clocks, a median, and one way to print a result. */
#ifndef TK_BENCH_MEASURE_H
#define TK_BENCH_MEASURE_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static inline double clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline double peak_memory_mib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
}

static inline int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. */
static inline double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* `target` is the most that the value may be, or 0 where there is none. */
static inline void print_row(const char *measure, double value, const char *unit, double target) {
    printf("%-62s %10.3f %-6s", measure, value, unit);
    if (target > 0)
        printf(" target %g: %s", target, value <= target ? "met" : "MISSED");
    printf("\n");
    fflush(stdout);
}

#endif
