/* Threads that wait, and events. */
#include "scenario.h"

#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <tracekit/tracekit.h>

static double now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static FRAME void nap(void) {
    EXPECT(nanosleep(&(struct timespec){0, 30000000}, NULL) == 0);
}

static FRAME void wait_for_input(void) {
    EXPECT(poll(NULL, 0, 10) == 0);
}

/* Its size is not known when it is compiled, so it needs its frame pointer. */
static FRAME void with_frame_pointer(size_t size) {
    char bytes[size];
    memset(bytes, 0, size);
    __asm__ volatile("" : : "r"(bytes) : "memory");
    wait_for_input();
    END_OF_FRAME();
}

static FRAME void *sleeper(void *pipe_end) {
    char byte;
    EXPECT(read(*(int *)pipe_end, &byte, 1) == 1);
    return NULL;
}

SCENARIO(waits) {
    int ends[2];
    double napped = 0, polled = 0, begin = now_ns();
    EXPECT(pipe(ends) == 0);
    pthread_t thread = start_thread(sleeper, ends, 0);
    for (int i = 0; i < 15; i++) {
        burn(5 * MS);
        double before = now_ns();
        nap();
        double between = now_ns();
        with_frame_pointer(200);
        napped += between - before;
        polled += now_ns() - between;
    }
    printf("napped=%.0f polled=%.0f slept=%.0f\n", napped, polled, now_ns() - begin);
    EXPECT(write(ends[1], "", 1) == 1);
    pthread_join(thread, NULL);
}

static void *rival(void *unused) {
    burn(60 * MS);
    return unused;
}

/* Between its two frame marks it blocks and is preempted, as often as it prints. */
SCENARIO(switches) {
    cpu_set_t one;
    int cpu = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
    settle();
    settle();
    pthread_t thread = start_thread(rival, NULL, 0);
    struct rusage before, after;
    TRACEKIT_FRAME();
    double begin = now_ns(), cpu_before = cpu_ns();
    getrusage(RUSAGE_THREAD, &before);
    burn(60 * MS);
    for (int i = 0; i < 50; i++)
        usleep(500);
    getrusage(RUSAGE_THREAD, &after);
    printf("begin=%.0f end=%.0f running=%.0f ", begin, now_ns(), cpu_ns() - cpu_before);
    TRACEKIT_FRAME();
    printf("blocked=%ld preempted=%ld cpu=%d\n", after.ru_nvcsw - before.ru_nvcsw,
           after.ru_nivcsw - before.ru_nivcsw, cpu);
    pthread_join(thread, NULL);
}

static FRAME void load_asset(int number) {
    TRACEKIT_EVENT_WITH_STACK(
        "loaded", TRACEKIT_FIELD_INT("number", -number), TRACEKIT_FIELD_TEXT("path", "maps/e1m1"),
        TRACEKIT_FIELD_UINT("bytes", UINT64_MAX), TRACEKIT_FIELD_REAL("ratio", 0.25));
    END_OF_FRAME();
}

SCENARIO(events) {
    static char long_text[20000];
    for (size_t i = 0; i + 2 < sizeof long_text; i += 2)
        long_text[i] = '\xc3', long_text[i + 1] = '\xa9';
    TRACEKIT_EVENT("bare");
    TRACEKIT_EVENT("long", TRACEKIT_FIELD_TEXT("first", long_text),
                   TRACEKIT_FIELD_TEXT("null", NULL), TRACEKIT_FIELD_INT("last", 7));
    for (int i = 0; i < 1000; i++)
        load_asset(i);
    END_OF_FRAME();
}
