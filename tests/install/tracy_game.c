/* A program as it would be written for Tracy's C API. */
#include <tracy/TracyC.h>

static TracyCZoneCtx begin_loading(void) {
    TracyCZoneNC(zone, "load", 0xff0000, 1);
    TracyCZoneText(zone, "level one", 5);
    return zone;
}

static void simulate(int frame) {
    (void)frame; /* without TRACY_ENABLE nothing else uses it */
    TracyCZone(zone, 1);
    TracyCZoneN(odd, "odd", frame % 2);
    TracyCZoneValue(odd, frame);
    TracyCZoneTextF(odd, "frame %d", frame);
    TracyCZoneEnd(odd);
    TracyCZoneEnd(zone);
}

int main(void) {
    TracyCSetThreadName("game");
    TracyCZoneCtx loading = begin_loading();
    TracyCAllocN(&loading, 100, "pool");
    TracyCAlloc(&loading, 28);
    TracyCFree(&loading);
    TracyCZoneEnd(loading);
    TracyCFiberEnter("job");
    TracyCFiberLeave;
    TracyCMessageL("loaded");
    for (int frame = 0; frame < 10; frame++) {
        simulate(frame);
        TracyCPlotI("frame", frame);
        TracyCFrameMark;
    }
    return 0;
}
