#include "overlay.h"

#include <stdio.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { FRAMES_SHOWN = 120, FRAMES_BETWEEN_UPDATES = 30, ROWS = 6 };

struct panel {
    const tracekit_frame_times *frames;
    const tracekit_scopes *scopes;
    const tracekit_tree *functions;
};

bool overlay_open(struct overlay *overlay) {
    /* A small flight recorder is enough, however long the game runs. */
    const tracekit_options options = {
        .size = sizeof options, .sample_hz = 1000, .ring_bytes = 16 << 20};
    tracekit_error error;
    if (tracekit_is_recording() || tracekit_start(&options, &error))
        overlay->profile = tracekit_snapshot(&error);
    if (!overlay->profile)
        fprintf(stderr, "tracekit-demo: no overlay: %s\n", error.message);
    return overlay->profile;
}

/* Each call works out only what was recorded since the last time. */
static bool query(tracekit_profile *profile, struct panel *panel, tracekit_error *error) {
    TRACEKIT_SCOPE_IN("overlay", "overlay query", 0x75507b);
    const tracekit_query recent = {.last_frames = FRAMES_SHOWN};
    const tracekit_scope_options totals = {.no_percentiles = true};
    /* Reading debug information would be a hitch, so a new function's name comes a little later. */
    const tracekit_tree_options flat = {
        .shape = {.bottom_up = true, .max_depth = 1, .no_lookup = true}};
    if (!tracekit_profile_refresh(profile, error))
        return false;
    panel->frames = tracekit_get_frame_times(profile, &recent, error);
    panel->scopes = panel->frames ? tracekit_get_scopes(profile, &recent, &totals, error) : NULL;
    panel->functions = panel->scopes ? tracekit_get_tree(profile, &recent, &flat, error) : NULL;
    return panel->functions;
}

static void draw(struct overlay *overlay, const struct panel *panel) {
    const tracekit_distribution *lengths = &panel->frames->lengths;
    double to_ms_a_frame = 1e-6 / (double)lengths->count;
    if (overlay->lines && isatty(STDOUT_FILENO))
        printf("\033[%uA\033[J", overlay->lines);
    printf("Frames %llu to %llu: mean %.2f ms, max %.2f ms\n",
           (unsigned long long)panel->frames->first_frame,
           (unsigned long long)panel->frames->last_frame, lengths->mean / 1e6, lengths->max / 1e6);
    printf("  %-24s %8s   %s\n", "Scope", "ms/frame",
           panel->functions->count ? "Function                 ms/frame"
                                   : "(no samples; set TRACEKIT_SAMPLE_HZ)");
    for (size_t row = 0; row < ROWS; row++) {
        if (row < panel->scopes->count)
            printf("  %-24.24s %8.2f", panel->scopes->rows[row].name,
                   (double)panel->scopes->rows[row].total_ns * to_ms_a_frame);
        else
            printf("%35s", "");
        if (row < panel->functions->count)
            printf("   %-24.24s %8.2f", panel->functions->nodes[row].label->name,
                   (double)panel->functions->nodes[row].self.weight * to_ms_a_frame);
        putchar('\n');
    }
    fflush(stdout);
    overlay->lines = ROWS + 2;
}

void overlay_update(struct overlay *overlay, unsigned frame) {
    if ((frame + 1) % FRAMES_BETWEEN_UPDATES)
        return;
    struct panel panel = {0};
    tracekit_error error;
    if (query(overlay->profile, &panel, &error))
        draw(overlay, &panel);
    else
        fprintf(stderr, "tracekit-demo: no overlay: %s\n", error.message);
    tracekit_release(panel.frames);
    tracekit_release(panel.scopes);
    tracekit_release(panel.functions);
}

void overlay_close(struct overlay *overlay) {
    tracekit_profile_close(overlay->profile);
    *overlay = (struct overlay){0};
}
