/* Work whose division among functions is known. */
#include "scenario.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <tracekit/tracekit.h>

enum { LIGHT, HEAVY, IN_KERNEL, AFTER_KERNEL, FAULTING, PARTS };

/* How long the caller has run since it last asked, near enough. Reading its CPU time would let the
 * scheduler switch it out between ticks, so that on a busy machine few ticks would find it. */
static double lap_ns(void) {
    static __thread double last;
    double now = clock_ns(CLOCK_MONOTONIC), lap = now - last;
    last = now;
    return lap < MS ? lap : 0.1 * MS;
}

#define FOR_ABOUT(ns) for (int64_t left_ = (int64_t)(ns); left_ > 0; left_ -= (int64_t)lap_ns())

static FRAME void light(double ns) {
    FOR_ABOUT(ns)
    spin(30000);
}

static FRAME void heavy(double ns) {
    FOR_ABOUT(ns)
    spin(30000);
}

static FRAME void in_kernel(double ns) {
    static char bytes[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    /* A sanitizer's pread would take far longer over checking the buffer than the kernel does. */
    FOR_ABOUT(ns)
    EXPECT(syscall(SYS_pread64, (long)fd, bytes, sizeof bytes, 0L) > 0);
    close(fd);
}

static FRAME void after_kernel(double ns) {
    FOR_ABOUT(ns)
    spin(30000);
}

static FRAME void faulting(double ns) {
    enum { SIZE = 256 << 10 };
    volatile char *pages =
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FOR_ABOUT(ns) {
        for (size_t at = 0; at < SIZE; at += 4096)
            pages[at] = 1;
        madvise((void *)pages, SIZE, MADV_DONTNEED);
    }
    munmap((void *)pages, SIZE);
}

static const struct {
    const char *name;
    void (*run)(double ns);
    double share;
} parts[PARTS] = {{"light", light, 0.1},
                  {"heavy", heavy, 0.35},
                  {"in_kernel", in_kernel, 0.25},
                  {"after_kernel", after_kernel, 0.15},
                  {"faulting", faulting, 0.15}};
static uint64_t spent[PARTS];

static void *run_parts(void *ns) {
    enum { ROUNDS = 3 };
    for (int i = 0; i < ROUNDS * PARTS; i++) {
        double before = cpu_ns();
        parts[i % PARTS].run(parts[i % PARTS].share * *(double *)ns / ROUNDS);
        __atomic_add_fetch(&spent[i % PARTS], (uint64_t)(cpu_ns() - before), __ATOMIC_RELAXED);
    }
    return NULL;
}

/* The argument is the number of threads. */
SCENARIO(shares) {
    pthread_t threads[8];
    long count = strtol(argument, NULL, 10);
    double ns = (count > 1 ? 3000 : 1800) * MS / (double)count;
    for (int i = 1; i < count; i++)
        threads[i] = start_thread(run_parts, &ns, 0);
    run_parts(&ns);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < PARTS; i++)
        printf("%s=%lu\n", parts[i].name, spent[i]);
    print_total();
}

SCENARIO(faults) {
    struct rusage before, after;
    settle();
    heavy(50 * MS);
    getrusage(RUSAGE_THREAD, &before);
    faulting(200 * MS);
    getrusage(RUSAGE_THREAD, &after);
    heavy(50 * MS);
    printf("faults=%ld\n", after.ru_minflt - before.ru_minflt);
}

SCENARIO(kernel) {
    settle();
    double before = cpu_ns();
    in_kernel(1000 * MS);
    printf("spent=%.0f\n", cpu_ns() - before);
}

SCENARIO(steady) {
    settle();
    double before = cpu_ns();
    heavy(300 * MS);
    printf("spent=%.0f\n", cpu_ns() - before);
}

static FRAME void *brief(void *unused) {
    burn(0.6 * MS);
    return unused;
}

SCENARIO(brief_threads) {
    for (int i = 0; i < 400; i++) {
        pthread_t threads[4];
        for (int k = 0; k < 4; k++)
            threads[k] = start_thread(brief, NULL, 0);
        for (int k = 0; k < 4; k++)
            pthread_join(threads[k], NULL);
    }
    print_total();
}

static pthread_barrier_t barrier;

static FRAME void *one_of_many(void *unused) {
    pthread_barrier_wait(&barrier);
    burn(0.7 * MS);
    return unused;
}

static int count_timers(void) {
    int count = 0;
    char line[128];
    FILE *file = fopen("/proc/self/timers", "r");
    while (file && fgets(line, sizeof line, file))
        count += line[0] == 'I';
    if (file)
        fclose(file);
    return count;
}

SCENARIO(thousand_threads) {
    enum { COUNT = 1000 };
    static pthread_t threads[COUNT];
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    int descriptors = count_entries("/proc/self/fd");
    pthread_barrier_init(&barrier, NULL, COUNT + 1);
    for (int i = 0; i < COUNT; i++)
        threads[i] = start_thread(one_of_many, NULL, 256 << 10);
    usleep(100000);
    EXPECT(count_entries("/proc/self/fd") <= descriptors + 2);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 500 && count_timers() > 1; i++)
        usleep(10000);
    EXPECT(count_timers() <= 1);
    print_total();
}

static FRAME void *made_early(void *unused) {
    pthread_barrier_wait(&barrier);
    settle();
    burn(400 * MS);
    return unused;
}

static void block_everything(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
}

/* With an argument, the thread has every signal blocked, and no hook was active to prevent it. */
SCENARIO(thread_before_start) {
    if (*argument)
        block_everything();
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start_thread(made_early, NULL, 0);
    EXPECT(tracekit_start(
        &(tracekit_options){sizeof(tracekit_options), "p.tracekit", .sample_hz = 1000}, NULL));
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

static FRAME void *masked_worker(void *unused) {
    block_everything();
    burn(200 * MS);
    return unused;
}

static void *signal_taker(void *taken) {
    sigset_t all;
    sigfillset(&all);
    burn(30 * MS);
    sigwait(&all, taken);
    return NULL;
}

SCENARIO(all_signals_blocked) {
    int taken = 0;
    block_everything();
    pthread_t taker = start_thread(signal_taker, &taken, 0);
    pthread_t worker = start_thread(masked_worker, NULL, 0);
    double before = cpu_ns();
    heavy(200 * MS);
    printf("spent=%.0f\n", cpu_ns() - before);
    pthread_join(worker, NULL);
    pthread_kill(taker, SIGUSR1);
    pthread_join(taker, NULL);
    EXPECT(taken == SIGUSR1);
    print_total();
}

SCENARIO(paused) {
    heavy(100 * MS);
    tracekit_pause();
    light(100 * MS);
    tracekit_resume();
    double before = cpu_ns();
    after_kernel(100 * MS);
    printf("spent=%.0f\n", cpu_ns() - before);
}
