/* Hosts that care about signals, processes and descriptors. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tracekit/tracekit.h>

static volatile sig_atomic_t received;

static void count_signal(int signal) {
    (void)signal;
    received++;
}

SCENARIO(own_sigprof) {
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    burn(300 * MS);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    printf("received=%d\n", received);
    print_total();
}

static struct sigaction replaced;

static void count_and_pass_on(int signal, siginfo_t *info, void *context) {
    received += info->si_code == SI_TKILL;
    if (replaced.sa_flags & SA_SIGINFO)
        replaced.sa_sigaction(signal, info, context);
}

SCENARIO(own_sigurg) {
    sigaction(SIGURG,
              &(struct sigaction){.sa_sigaction = count_and_pass_on, .sa_flags = SA_SIGINFO},
              &replaced);
    for (int i = 0; i < 20; i++) {
        burn(15 * MS);
        raise(SIGURG);
    }
    EXPECT(received == 20);
}

SCENARIO(signals_reset) {
    for (int signal = 1; signal < 32; signal++)
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    burn(300 * MS);
    print_total();
}

SCENARIO(errno_kept) {
    settle();
    FOR_CPU(150 * MS) {
        EXPECT(close(-1) == -1);
        for (int i = 0; i < 10000; i++)
            EXPECT(*(volatile int *)&errno == EBADF);
    }
}

SCENARIO(sleeps) {
    int epoll = epoll_create1(0);
    struct epoll_event event;
    settle();
    for (int i = 0; i < 300; i++) {
        burn(0.2 * MS);
        double before = clock_ns(CLOCK_MONOTONIC);
        EXPECT((i % 3 == 0   ? poll(NULL, 0, 1)
                : i % 3 == 1 ? epoll_wait(epoll, &event, 1, 1)
                             : nanosleep(&(struct timespec){0, 1000000}, NULL)) == 0);
        EXPECT(clock_ns(CLOCK_MONOTONIC) - before >= 1 * MS);
    }
}

static void expect_success(pid_t child) {
    int status;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(large_fork) {
    enum { SIZE = 128 << 20 };
    char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, SIZE, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < SIZE; at += 4096)
        pages[at] = 1;
    settle();
    alarm(100);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        expect_success(child);
    }
}

static void forget_variables(void) {
    unsetenv("TRACEKIT_OUT");
    unsetenv("TRACEKIT_SAMPLE_CLOCK");
    unsetenv("TRACEKIT_SAMPLE_HZ");
}

SCENARIO(unblock_and_work) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    burn(20 * MS);
}

SCENARIO(exec_with_sample_pending) {
    char self[4096] = "";
    EXPECT(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    char *arguments[] = {self, "unblock_and_work", NULL};
    settle();
    forget_variables();
    for (int i = 0; i < 5; i++) {
        pid_t child;
        burn(5 * MS);
        EXPECT(system("true") == 0);
        EXPECT(posix_spawn(&child, self, NULL, NULL, arguments, environ) == 0);
        expect_success(child);
    }
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGURG);
    sigprocmask(SIG_BLOCK, &set, NULL);
    do {
        burn(1 * MS);
        sigpending(&set);
    } while (!sigismember(&set, SIGURG));
    execv(self, arguments);
    EXPECT(!"exec failed");
}

static FRAME void in_child(void) {
    burn(150 * MS);
}

SCENARIO(forked_child) {
    burn(30 * MS);
    pid_t child = fork();
    if (child == 0) {
        usleep(100000);
        in_child();
        exit(0);
    }
    expect_success(child);
    printf("child=%d\n", child);
}

static int stopping;

static void *keep_busy(void *unused) {
    while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED))
        burn(0.1 * MS);
    return unused;
}

static FRAME void last_recording(void) {
    burn(60 * MS);
}

SCENARIO(start_and_stop) {
    tracekit_options options = {sizeof options, "p.tracekit", .sample_hz = 10000};
    pthread_t thread = start_thread(keep_busy, NULL, 0);
    for (int i = 0; i < 12; i++) {
        EXPECT(tracekit_start(&options, NULL));
        burn(i % 4 * MS);
        if (i == 11)
            last_recording();
        tracekit_stop();
    }
    __atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    struct sigaction action;
    EXPECT(sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
}

SCENARIO(closed_descriptors) {
    for (int round = 0; round < 30; round++) {
        int fds[8];
        closefrom(3);
        for (int i = 0; i < 8; i++)
            EXPECT((fds[i] = memfd_create("host", 0)) == 3 + i &&
                   pwrite(fds[i], "host", 4, 0) == 4);
        burn(5 * MS);
        for (int i = 0; i < 8; i++) {
            struct stat status;
            EXPECT(fstat(fds[i], &status) == 0 && status.st_size == 4);
            EXPECT(lseek(fds[i], 0, SEEK_CUR) == 0);
        }
    }
}

/* Memory with an inaccessible page on each side. */
static char *guarded(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), rounded = (size + page - 1) / page * page;
    char *pages = mmap(NULL, rounded + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(mprotect(pages + page, rounded, PROT_READ | PROT_WRITE) == 0);
    return pages + page;
}

static FRAME void at_the_brink(void) {
    burn(100 * MS);
}

static FRAME void *on_small_stack(void *unused) {
    pthread_attr_t attributes;
    char *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, (void **)&low, &size);
    pthread_attr_destroy(&attributes);
    cpu_ns(); /* the loader binds it now, while there is room */
    volatile char filler[(char *)__builtin_frame_address(0) - low - 1024];
    filler[0] = 0;
    at_the_brink();
    return filler[0] ? NULL : unused;
}

SCENARIO(small_stack) {
    size_t least = PTHREAD_STACK_MIN; /* 16 KiB on x86-64, and more on AArch64 */
    pthread_join(start_thread(on_small_stack, NULL, least), NULL);
}

static FRAME void crash_handler(int signal) {
    (void)signal;
    burn(100 * MS);
    tracekit_stop();
    _exit(0);
}

static FRAME void crash(void) {
    *(volatile char *)(guarded(1) - 1) = 0;
    END_OF_FRAME();
}

/* The argument is the size of the host's signal stack. */
SCENARIO(crash_on_signal_stack) {
    size_t size = strtoul(argument, NULL, 10);
    stack_t stack = {.ss_sp = guarded(size), .ss_size = size}, seen;
    EXPECT(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
    if (sigaltstack(&stack, NULL) != 0)
        stack.ss_sp = guarded(stack.ss_size = 8192), sigaltstack(&stack, NULL);
    EXPECT(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == stack.ss_sp &&
           seen.ss_size == stack.ss_size);
    burn(50 * MS);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = crash_handler, .sa_flags = SA_ONSTACK},
              NULL);
    crash();
    END_OF_FRAME();
}
