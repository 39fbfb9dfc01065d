#include "host.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

__attribute__((noinline)) static void burn_before_dying(void) {
    for (clock_t until = clock() + CLOCKS_PER_SEC / 20; clock() < until;)
        for (volatile int i = 0; i < 100000; i++)
            ;
}

static void die(const char *how) {
    TRACEKIT_SCOPE("level");
    burn_before_dying();
    REPEAT_SCOPE("step", 12345);
    TRACEKIT_SCOPE("last words");
    struct sigaction action;
    for (int number = 1; number < SIGRTMIN; number++)
        if (number != SIGURG && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            printf("handler for %d\n", number);
    fflush(stdout);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    if (strcmp(how, "exec") == 0)
        execle("/bin/sh", "sh", "-c", "exit 8", NULL, (char *[]){NULL});
    if (strcmp(how, "hang") == 0 && close(open("hanging", O_CREAT | O_WRONLY, 0600)) == 0)
        for (;;)
            pause();
    raise((int)strtol(how, NULL, 10));
}

/* The file "counts" has a word for each thread: how many of its scopes have ended. */
static uint64_t *counts;

static void *count_forever(void *number) {
    uint64_t *count = &counts[(long)number];
    TRACEKIT_SCOPE("forever");
    for (uint64_t done = 1;; done++) {
        if (number) {
            TRACEKIT_FIBER_ENTER(done % 3, "fiber");
            TRACEKIT_BEGIN("paced");
            TRACEKIT_COUNTER("done", done);
            usleep(done % 64 ? 0 : 200);
            TRACEKIT_END();
        } else {
            TRACEKIT_SCOPE("flat out");
        }
        __atomic_store_n(count, done, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void victim(void) {
    counts = mmap(NULL, 2 * sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED,
                  open("counts", O_RDWR), 0);
    run_threads(count_forever, 2);
}

int main(int argc, char **argv) {
    SCENARIO(victim);
    if (argc == 2)
        die(argv[1]);
    return 1;
}
