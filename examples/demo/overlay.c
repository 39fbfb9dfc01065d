#include "overlay.h"

#include <stdio.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { ROWS = 6 };

bool overlay_open(struct overlay *overlay) {
    /* A small flight recorder is enough, however long the game runs. */
    const tracekit_options options = {
        .size = sizeof options, .sample_hz = 1000, .ring_bytes = 16 << 20};
    tracekit_error error;
    if (tracekit_is_recording() || tracekit_start(&options, &error))
        overlay->profile = tracekit_snapshot(&error);
    if (overlay->profile)
        overlay->feed = tracekit_overlay_open(overlay->profile, NULL, &error);
    if (!overlay->feed)
        fprintf(stderr, "tracekit-demo: no overlay: %s\n", error.message);
    return overlay->feed;
}

static void draw(struct overlay *overlay, const tracekit_overlay_view *view) {
    const tracekit_distribution *lengths = &view->frames->lengths;
    double to_ms_a_frame = 1e-6 / (double)lengths->count;
    if (overlay->lines && isatty(STDOUT_FILENO))
        printf("\033[%uA\033[J", overlay->lines);
    printf("Frames %llu to %llu: mean %.2f ms, max %.2f ms\n",
           (unsigned long long)view->frames->first_frame,
           (unsigned long long)view->frames->last_frame, lengths->mean / 1e6, lengths->max / 1e6);
    printf("  %-24s %8s   %s\n", "Scope", "ms/frame",
           view->functions->count ? "Function                 ms/frame"
                                  : "(no samples; set TRACEKIT_SAMPLE_HZ)");
    for (size_t row = 0; row < ROWS; row++) {
        if (row < view->scopes->count)
            printf("  %-24.24s %8.2f", view->scopes->rows[row].name,
                   (double)view->scopes->rows[row].total_ns * to_ms_a_frame);
        else
            printf("%35s", "");
        if (row < view->functions->count)
            printf("   %-24.24s %8.2f", view->functions->nodes[row].label->name,
                   (double)view->functions->nodes[row].self.weight * to_ms_a_frame);
        putchar('\n');
    }
    fflush(stdout);
    overlay->lines = ROWS + 2;
}

void overlay_update(struct overlay *overlay) {
    TRACEKIT_SCOPE_IN("overlay", "overlay", 0x75507b);
    const tracekit_overlay_view *view = tracekit_overlay_read(overlay->feed);
    if (view && view->update != overlay->drawn) {
        overlay->drawn = view->update;
        draw(overlay, view);
    }
}

void overlay_close(struct overlay *overlay) {
    tracekit_overlay_close(overlay->feed);
    tracekit_profile_close(overlay->profile);
    *overlay = (struct overlay){0};
}
