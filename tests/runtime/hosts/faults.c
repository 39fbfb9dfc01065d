/* A host whose machine lets tracekit down. Each scenario that ends well prints "survived". */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static void fail_system_call(unsigned number, unsigned error) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                &(struct sock_fprog){4, filter}) != 0)
        _exit(77);
}

static void start(void) {
    EXPECT(tracekit_start(&(tracekit_options){.path = "p", .sample_hz = 1000}, NULL));
    REPEAT_SCOPE("before", 1000);
    EXPECT(tracekit_save("flushed", NULL));
}

static void *work(void *unused) {
    REPEAT_SCOPE("after", 100000);
    return unused;
}

static void work_until_recording_ends(void) {
    while (tracekit_is_recording())
        work(NULL);
    run_threads(work, 2);
}

static void full_disk(void) {
    start();
    fail_system_call(SYS_pwrite64, ENOSPC);
    work_until_recording_ends();
}

static void file_size_limit(void) {
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){200000, 200000}) == 0);
    start();
    work_until_recording_ends();
}

static void shared_memory_full_at_first(void) {
    fail_system_call(SYS_fallocate, ENOSPC);
    start();
    run_threads(work, 40);
}

static void shared_memory_full_later(void) {
    start();
    fail_system_call(SYS_fallocate, ENOSPC);
    run_threads(work, 40);
}

static void plain(void) {
    start();
    run_threads(work, 40);
}

/* The host's next file takes the lowest number, as one of tracekit's did before it was closed. */
static void closes_descriptors(void) {
    start();
    for (int i = 0; i < 3000; i++) {
        struct stat status;
        closefrom(3);
        int fd = open("hosts", O_RDWR | O_CREAT | O_TRUNC, 0600);
        EXPECT(fd == 3 && dup2(fd, 512) == 512 && write(fd, "x", 1) == 1);
        REPEAT_SCOPE("after", 1000);
        EXPECT(fstat(fd, &status) == 0 && status.st_size == 1 && lseek(fd, 0, SEEK_CUR) == 1);
    }
}

static void closed_standard_error(void) {
    int ends[2];
    EXPECT(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    start();
    tracekit_stop();
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

/* An engine's own malloc: instrumented, with a lock, and able to run out. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
static long allocations_left = -1;
static bool instrumented;
static pthread_mutex_t heap_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

/* Not the loader's: glibc ends any process in which it cannot allocate a library's thread-local
 * data. */
static bool is_from_loader(const void *caller) {
    enum { LOADER_SIZE = 256 << 10 };
    return (uintptr_t)caller - getauxval(AT_BASE) < LOADER_SIZE;
}

static bool may_allocate(const void *caller) {
    if (__atomic_load_n(&instrumented, __ATOMIC_RELAXED)) {
        EXPECT(pthread_mutex_lock(&heap_lock) == 0);
        { TRACEKIT_SCOPE("allocate"); }
        pthread_mutex_unlock(&heap_lock);
    }
    long left = is_from_loader(caller) ? -1 : __atomic_load_n(&allocations_left, __ATOMIC_RELAXED);
    if (left > 0)
        __atomic_store_n(&allocations_left, left - 1, __ATOMIC_RELAXED);
    errno = left ? errno : ENOMEM;
    return left;
}

void *malloc(size_t size) {
    return may_allocate(__builtin_return_address(0)) ? __libc_malloc(size) : NULL;
}

void *calloc(size_t count, size_t size) {
    return may_allocate(__builtin_return_address(0)) ? __libc_calloc(count, size) : NULL;
}

void *realloc(void *block, size_t size) {
    return may_allocate(__builtin_return_address(0)) ? __libc_realloc(block, size) : NULL;
}

static void out_of_memory(void) {
    const char *left = getenv("ALLOCATIONS");
    allocations_left = left ? strtol(left, NULL, 10) : 0;
    if (tracekit_start(&(tracekit_options){.path = "p", .sample_hz = 1000}, NULL))
        for (int i = 0; i < 3; i++)
            work(NULL);
    tracekit_stop();
    allocations_left = -1;
}

static void out_of_memory_later(void) {
    start();
    __atomic_store_n(&allocations_left, 0, __ATOMIC_RELAXED);
    while (tracekit_is_recording())
        work(NULL);
    __atomic_store_n(&allocations_left, -1, __ATOMIC_RELAXED);
}

static void *allocate(void *unused) {
    for (int i = 0; i < 100000; i++) {
        void *volatile block = malloc(16);
        free(block);
    }
    return unused;
}

static void instrumented_allocator(void) {
    instrumented = true;
    start();
    run_threads(allocate, 4);
}

static void exit_at_once(int number) {
    if (write(STDOUT_FILENO, "survived", 8) != 8)
        _exit(1);
    exit(number - SIGTERM); /* NOLINT(bugprone-signal-handler): games do this */
}

static void exits_in_handler(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    start();
    work(NULL);
    signal(SIGTERM, exit_at_once);
    if (getenv("INSIDE_MALLOC")) {
        pthread_mutex_lock(&heap_lock);
        __atomic_store_n(&instrumented, true, __ATOMIC_RELAXED);
    }
    raise(SIGTERM);
}

#else
static void out_of_memory(void) {
    _exit(77);
}
#define out_of_memory_later out_of_memory
#define instrumented_allocator out_of_memory
#define exits_in_handler out_of_memory
#endif

int main(int argc, char **argv) {
    SCENARIO(full_disk);
    SCENARIO(file_size_limit);
    SCENARIO(shared_memory_full_at_first);
    SCENARIO(shared_memory_full_later);
    SCENARIO(plain);
    SCENARIO(closes_descriptors);
    SCENARIO(closed_standard_error);
    SCENARIO(out_of_memory);
    SCENARIO(out_of_memory_later);
    SCENARIO(instrumented_allocator);
    SCENARIO(exits_in_handler);
    printf("survived");
    return 0;
}
