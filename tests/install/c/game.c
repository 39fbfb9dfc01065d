#include <time.h>
#include <tracekit/tracekit.h>

static volatile unsigned sink;

__attribute__((noinline)) static void hot_spot(void) {
    for (unsigned i = 0; i < 1000000; i++)
        sink = sink + i;
}

int main(void) {
    while (clock() < CLOCKS_PER_SEC / 10) {
        TRACEKIT_SCOPE("update");
        hot_spot();
        TRACEKIT_FRAME();
    }
    return 0;
}
