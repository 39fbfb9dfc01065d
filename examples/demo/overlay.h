/* An in-game overlay: the last 120 frames' top scopes and functions, from the running process's own
 * profile. A game would draw it; the demo prints it. */
#ifndef DEMO_OVERLAY_H
#define DEMO_OVERLAY_H

#include <tracekit/analysis.h>

/* A zeroed one is closed. */
struct overlay {
    tracekit_profile *profile;
    tracekit_overlay *feed;
    uint64_t drawn; /* the number of the last update that was printed */
    unsigned lines; /* that are on the terminal */
};

/* Starts a recording if none is running. It prints why when it fails. */
bool overlay_open(struct overlay *overlay);
/* Call it in every frame. */
void overlay_update(struct overlay *overlay);
void overlay_close(struct overlay *overlay);

#endif
