/* An instrumented program that, deep inside its scopes, says "ready" and hangs, or dies of the
 * signal whose number it is given. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

static volatile unsigned sink;

__attribute__((noinline)) static void decode(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
        for (unsigned i = 0; i < 100000; i++)
            sink = sink + i;
}

int main(int count, char **words) {
    TRACEKIT_THREAD_NAME("game");
    for (int i = 0; i < 1000; i++) {
        TRACEKIT_SCOPE("tick");
    }
    TRACEKIT_SCOPE("level");
    TRACEKIT_SCOPE("load");
    TRACEKIT_TEXT("castle.map");
    decode();
    TRACEKIT_MESSAGE("decoded");
    if (count > 1)
        raise((int)strtol(words[1], NULL, 10));
    puts("ready");
    fflush(stdout);
    sleep(100);
    return 0;
}
