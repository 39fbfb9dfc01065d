/* What the programs that are sampled share. They print "word=number" for a test to compare with,
 * and fail if anything is not as it would be without a profiler. */
#ifndef TK_TESTS_SAMPLER_SCENARIO_H
#define TK_TESTS_SAMPLER_SCENARIO_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000.0

/* A function that keeps its name, and its own frame wherever it calls END_OF_FRAME last. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define END_OF_FRAME() __asm__ volatile("" ::: "memory")

#define EXPECT(condition)  \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _exit(1)))

/* A scenario, chosen by its name on the command line. */
#define SCENARIO(name)                                          \
    static FRAME void name(const char *argument);               \
    __attribute__((constructor)) static void add_##name(void) { \
        add_scenario(#name, name);                              \
    }                                                           \
    static void name(__attribute__((unused)) const char *argument)
void add_scenario(const char *name, void (*run)(const char *argument));

static inline double clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double cpu_ns(void) {
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Runs a statement until the thread has used so much CPU time. */
#define FOR_CPU(ns) for (double end_ = cpu_ns() + (ns); cpu_ns() < end_;)

static inline __attribute__((always_inline)) void spin(unsigned steps) {
    for (uint64_t value = 1; steps--;) {
        value = value * 3 + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

/* Burns CPU time in the caller's own code. */
static inline __attribute__((always_inline)) void burn(double ns) {
    FOR_CPU(ns)
    spin(30000);
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument, size_t stack_size) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_size)
        pthread_attr_setstacksize(&attributes, stack_size);
    EXPECT(pthread_create(&thread, &attributes, run, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

/* Waits until the sampler has had time to give the calling thread its perf events. */
void settle(void);
/* Prints, as "total", the CPU time of every thread but tracekit's own. */
void print_total(void);
/* How many entries a folder has. */
int count_entries(const char *folder);

#endif
