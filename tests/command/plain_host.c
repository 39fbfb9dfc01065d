/* A program that knows nothing of tracekit. With "wait", it says "ready", counts interrupts until
 * SIGTERM, and exits with 40 more than their number. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile unsigned sink;
static void *volatile block;

__attribute__((noinline)) static void spin(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (unsigned i = 0; i < 100000; i++)
            sink = sink + i;
}

static int count_interrupts(void) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    int status = 40, signal;
    for (puts("ready"); !fflush(stdout) && !sigwait(&awaited, &signal) && signal == SIGINT;
         status++)
        puts("interrupted");
    return status;
}

int main(int count, char **words) {
    if (count > 1 && strcmp(words[1], "wait") == 0)
        return count_interrupts();
    for (int i = 0; i < 1000; i++) {
        block = malloc(1000);
        free(block);
    }
    spin();
    return 0;
}
