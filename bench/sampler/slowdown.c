/* How much of a thread's time sampling at 1 kHz takes, beside an empty handler on the same clock.
 * The thread reads the clock without pause, on changing stacks, and adds up the gaps. */
#include "bench/measure.h"
#include "bench/sampler/chain.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <tracekit/control.h>
#include <unistd.h>

enum { ROUNDS = 7, SHORTEST_GAP_NS = 400, LONGEST_GAP_NS = 200000, STRETCH_NS = 50000 };

enum { WINDOW_NS = 20000000 };

static double watched_ns, missed_ns;

/* A longer gap is another process's turn. */
static void watch_clock(void) {
    for (double last = now_ns(), end = last + STRETCH_NS; last < end;) {
        double now = now_ns(), gap = now - last;
        watched_ns += gap < LONGEST_GAP_NS ? gap : 0;
        missed_ns += gap > SHORTEST_GAP_NS && gap < LONGEST_GAP_NS ? gap : 0;
        last = now;
    }
}

/* The least of windows of 20 ms, since other work on the machine can only add to it. */
static double percent_missed(double length_ns) {
    struct chain chain = {.at_end = watch_clock};
    double least = 100;
    for (int i = 0; i < (int)(length_ns / WINDOW_NS); i++) {
        for (watched_ns = missed_ns = 0; watched_ns < WINDOW_NS;)
            run_chain(&chain, CHAIN_DEPTH);
        least = fmin(least, 100 * missed_ns / watched_ns);
    }
    return least;
}

static void do_nothing(int signal) {
    (void)signal;
}

static double with_empty_handler(tracekit_sample_clock clock) {
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = 1000000,
                                    .exclude_kernel = 1};
    timer_t timer;
    double percent = -1;
    signal(SIGPROF, do_nothing);
    if (clock == TRACEKIT_CLOCK_TIMER) {
        timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_signo = SIGPROF}, &timer);
        timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
        percent = percent_missed(2e8);
        timer_delete(timer);
        return percent;
    }
    int fd = (int)syscall(SYS_perf_event_open, &event, 0L, -1L, -1L, 0L);
    if (fd >= 0 && fcntl(fd, F_SETSIG, SIGPROF) == 0 &&
        fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) == 0 &&
        fcntl(fd, F_SETFL, O_ASYNC) == 0)
        percent = percent_missed(2e8);
    if (fd >= 0)
        close(fd);
    return percent;
}

static double others_cpu_ns(void) {
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static double start(uint32_t hz, tracekit_sample_clock clock) {
    double before = now_ns();
    if (!tracekit_start(&(tracekit_options){sizeof(tracekit_options), "slowdown.tracekit",
                                            .sample_hz = hz, .sample_clock = clock},
                        NULL))
        exit(1);
    return now_ns() - before;
}

static void compare(const char *name, tracekit_sample_clock clock) {
    double none[ROUNDS], empty[ROUNDS], ours[ROUNDS], background[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        none[i] = percent_missed(1e8);
        if ((empty[i] = with_empty_handler(clock)) < 0) {
            printf("skipped: the %s clock is not allowed here\n", name);
            return;
        }
        start(1000, clock);
        percent_missed(6e7);
        double before = others_cpu_ns();
        ours[i] = percent_missed(2e8);
        background[i] = 100 * (others_cpu_ns() - before) / 2e8;
        tracekit_stop();
    }
    char measure[96];
    snprintf(measure, sizeof measure, "Slowdown at 1 kHz, %s clock", name);
    print_row(measure, median(ours, ROUNDS) - median(none, ROUNDS), "%", 0);
    print_row("  an empty handler", median(empty, ROUNDS) - median(none, ROUNDS), "%", 0);
    print_row("  difference", median(ours, ROUNDS) - median(empty, ROUNDS), "points", 0.5);
    print_row("  tracekit's own threads, of one core", median(background, ROUNDS), "%", 0);
}

static void *do_no_work(void *unused) {
    return unused;
}

static double thread_cost_us(void) {
    enum { COUNT = 2000 };
    double before = now_ns();
    for (int i = 0; i < COUNT; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, do_no_work, NULL) == 0)
            pthread_join(thread, NULL);
    }
    return (now_ns() - before) / COUNT / 1000;
}

static void *sleep_for_ever(void *unused) {
    for (;;)
        pause();
    return unused;
}

static double idle_percent(tracekit_sample_clock clock) {
    start(1000, clock);
    sleep(2);
    double before = others_cpu_ns();
    sleep(1);
    double percent = 100 * (others_cpu_ns() - before) / 1e9;
    tracekit_stop();
    return percent;
}

int main(void) {
    double plain_us = thread_cost_us();
    print_row("Starting a sampled recording", start(1000, TRACEKIT_CLOCK_AUTO) / 1e6, "ms", 0);
    print_row("Making and joining a thread, sampled", thread_cost_us(), "us", 0);
    print_row("  dormant", plain_us, "us", 0);
    tracekit_stop();
    compare("perf", TRACEKIT_CLOCK_PERF);
    compare("timer", TRACEKIT_CLOCK_TIMER);
    pthread_t thread;
    for (int i = 0; i < 100; i++)
        pthread_create(&thread, NULL, sleep_for_ever, NULL);
    print_row("100 sleeping threads, wall clock, of one core", idle_percent(TRACEKIT_CLOCK_WALL),
              "%", 0);
    print_row("  auto clock", idle_percent(TRACEKIT_CLOCK_AUTO), "%", 0);
    return 0;
}
