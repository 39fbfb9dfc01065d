/* TRACEKIT_OUT=minimal.tracekit ./minimal && tracekit report minimal.tracekit */
#include <tracekit/tracekit.h>
#include <unistd.h>

int main(void) {
    for (int frame = 0; frame < 60; frame++) {
        TRACEKIT_FRAME();
        TRACEKIT_SCOPE("update");
        usleep(frame == 40 ? 30000 : 2000);
    }
}
