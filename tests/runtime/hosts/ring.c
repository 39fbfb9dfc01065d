#include "host.h"
#include "load.h"

static void *brief_thread(void *unused) {
    TRACEKIT_SCOPE("brief");
    return unused;
}

/* Frame 100 is by far the slowest, and frame 200 the next. */
static void game(void) {
    TRACEKIT_SCOPE("session");
    long early_kib = 0;
    for (int frame = 0; frame <= 3000; frame++) {
        REPEAT_SCOPE("particle", PARTICLES);
        if (frame == 100 || frame == 200) {
            TRACEKIT_SCOPE("load asset");
            usleep(frame == 100 ? 900000 : 600000);
        }
        run_threads(brief_thread, 3);
        TRACEKIT_FRAME();
        if (frame == 1000)
            early_kib = status_of("VmRSS:");
        if (frame == 2000) {
            printf("%ld", status_of("VmRSS:") - early_kib);
            EXPECT(tracekit_save("saved", NULL));
        }
    }
}

int main(int argc, char **argv) {
    SCENARIO(game);
    return 0;
}
