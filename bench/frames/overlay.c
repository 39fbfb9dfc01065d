/* The overlay, read in every frame of a live game, while another thread records without
 * ever sleeping. Usage: overlay SCOPES_A_FRAME */
#include "bench/measure.h"

#include <pthread.h>
#include <tracekit/analysis.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { FRAMES = 120, SHOWN = 120, FRAME_NS = 8333333 };

static long scopes_a_frame;
static bool stopping;

static void work(long scopes) {
    for (long i = 0; i < scopes / 4; i++) {
        TRACEKIT_SCOPE("entity");
        TRACEKIT_BEGIN("think");
        TRACEKIT_NEXT("move");
        TRACEKIT_NEXT("animate");
        TRACEKIT_END();
    }
}

static long times_blocked(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void *record_without_sleeping(void *blocked) {
    work(scopes_a_frame);
    long before = times_blocked();
    while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED)) {
        double end = now_ns() + FRAME_NS;
        work(scopes_a_frame / 2);
        while (now_ns() < end)
            continue;
    }
    *(long *)blocked = times_blocked() - before;
    return NULL;
}

/* What the overlay's thread does, on the caller's. */
static bool query_directly(tracekit_profile *profile, tracekit_error *error) {
    if (!tracekit_profile_refresh(profile, error))
        return false;
    const tracekit_query recent = {.last_frames = SHOWN};
    const tracekit_tree_options flat = {
        .shape = {.bottom_up = true, .max_depth = 1, .no_lookup = true}};
    const void *results[] = {tracekit_get_frame_times(profile, &recent, error),
                             tracekit_get_scopes(profile, &recent,
                                                 &(tracekit_scope_options){.no_percentiles = true},
                                                 error),
                             tracekit_get_tree(profile, &recent, &flat, error)};
    bool ok = results[0] && results[1] && results[2];
    for (int i = 0; i < 3; i++)
        tracekit_release(results[i]);
    return ok;
}

static void print_times(const char *what, double *ms, double target) {
    char measure[96];
    snprintf(measure, sizeof measure, "overlay, %ld scopes a frame: %s, median", scopes_a_frame,
             what);
    print_row(measure, median(ms, FRAMES), "ms", 0);
    snprintf(measure, sizeof measure, "overlay, %ld scopes a frame: %s, worst", scopes_a_frame,
             what);
    print_row(measure, ms[FRAMES - 1], "ms", target);
}

/* Without an overlay, it queries the profile itself. */
static bool play(tracekit_profile *profile, tracekit_overlay *overlay, tracekit_error *error) {
    double ms[FRAMES];
    for (int frame = overlay ? -SHOWN : 0; frame < FRAMES; frame++) {
        double end = now_ns() + FRAME_NS;
        work(scopes_a_frame / 2);
        TRACEKIT_FRAME();
        double start = now_ns();
        bool answered =
            overlay ? tracekit_overlay_read(overlay) != NULL : query_directly(profile, error);
        if (frame >= 0 && !answered)
            return false;
        ms[frame < 0 ? 0 : frame] = (now_ns() - start) / 1e6;
        double left = end - now_ns();
        usleep(left > 0 ? (useconds_t)(left / 1000) : 0);
    }
    print_times(overlay ? "read" : "direct query", ms, overlay ? 1 : 0);
    return true;
}

static bool play_both_ways(tracekit_profile *profile, tracekit_error *error) {
    tracekit_overlay *overlay = tracekit_overlay_open(profile, NULL, error);
    bool ok = overlay && play(profile, overlay, error);
    tracekit_overlay_close(overlay);
    return ok && play(profile, NULL, error);
}

static void discard(const char *message) {
    (void)message;
}

int main(int argc, char **argv) {
    scopes_a_frame = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    tracekit_set_log(discard);
    tracekit_error error = {"no thread or no view"};
    const tracekit_options options = {
        .size = sizeof options, .path = "overlay.tracekit", .sample_hz = 1000};
    tracekit_profile *profile = tracekit_start(&options, &error) ? tracekit_snapshot(&error) : NULL;
    pthread_t thread;
    long blocked = 0;
    if (!profile || pthread_create(&thread, NULL, record_without_sleeping, &blocked) ||
        !play_both_ways(profile, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    print_row("overlay: times that the other thread blocked, for any reason", (double)blocked, "",
              0);
    tracekit_profile_close(profile);
}
