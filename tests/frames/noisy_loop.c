/* 1,500 frames with too much in them for a small flight recorder, and a hitch in the 100th. */
#include <stdlib.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

int main(void) {
    unsigned short seed[3] = {1, 2, 3};
    TRACEKIT_FRAME();
    for (int frame = 1; frame <= 1500; frame++) {
        TRACEKIT_BEGIN("update");
        for (int value = 0; value < 50; value++)
            TRACEKIT_COUNTER("noise", erand48(seed));
        usleep(1000);
        TRACEKIT_END();
        if (frame == 100) {
            TRACEKIT_SCOPE("load level");
            usleep(400000);
        }
        TRACEKIT_FRAME();
    }
}
