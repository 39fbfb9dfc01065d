/* What an in-game overlay pays each frame for the last 120 frames' top scopes and functions.
 * Usage: analysis_overlay FILE SCOPES_PER_FRAME */
#include "bench/measure.h"

#include <tracekit/analysis.h>
#include <tracekit/tracekit.h>

enum { FRAMES = 360, WINDOW = 120, FRAME_NS = 16666667, BUSY_NS = 8000000, SYSTEMS = 40 };

__attribute__((noinline)) static void spin(unsigned depth, double until) {
    if (depth)
        spin(depth - 1, until);
    while (now_ns() < until)
        continue;
}

static void run_frame(long scopes) {
    double start = now_ns();
    for (unsigned system = 0; system < SYSTEMS; system++) {
        char name[32];
        snprintf(name, sizeof name, "system %u", system);
        TRACEKIT_SCOPE(name);
        for (long i = 1; i < scopes / SYSTEMS; i++) {
            TRACEKIT_SCOPE("item");
        }
        spin(system, start + (double)BUSY_NS * (system + 1) / SYSTEMS);
    }
    long left = FRAME_NS - (long)(now_ns() - start);
    nanosleep(&(struct timespec){.tv_nsec = left > 0 ? left : 0}, NULL);
    TRACEKIT_FRAME();
}

static bool ask(tracekit_profile *profile, tracekit_error *error) {
    const tracekit_query query = {.last_frames = WINDOW};
    const tracekit_tree_options flat = {
        .shape = {.bottom_up = true, .max_depth = 1, .no_lookup = true}};
    const tracekit_scopes *scopes = tracekit_get_scopes(
        profile, &query, &(tracekit_scope_options){.no_percentiles = true}, error);
    const tracekit_tree *functions = tracekit_get_tree(profile, &query, &flat, error);
    bool ok = scopes && functions;
    tracekit_release(scopes);
    tracekit_release(functions);
    return ok;
}

static void print_times(const char *what, long scopes, double *times, size_t count, double target) {
    char title[96];
    snprintf(title, sizeof title, "  %ld scopes a frame: %s, median", scopes, what);
    print_row(title, median(times, count), "ms", target);
    snprintf(title, sizeof title, "  %ld scopes a frame: %s, p99", scopes, what);
    print_row(title, times[count * 99 / 100], "ms", 0);
}

int main(int count, char **arguments) {
    tracekit_error error = {"usage: analysis_overlay FILE SCOPES_PER_FRAME"};
    bool ok = count == 3 && tracekit_start(&(tracekit_options){.size = sizeof(tracekit_options),
                                                               .path = arguments[1],
                                                               .sample_hz = 1000},
                                           &error);
    tracekit_profile *profile = ok ? tracekit_snapshot(&error) : NULL;
    long scopes = profile ? strtol(arguments[2], NULL, 10) : 0;
    double refreshes[FRAMES], queries[FRAMES];
    ok = profile;
    for (size_t frame = 0; ok && frame < FRAMES; frame++) {
        run_frame(scopes);
        double start = now_ns();
        ok = tracekit_profile_refresh(profile, &error);
        double refreshed = now_ns();
        ok = ok && (!frame || ask(profile, &error));
        refreshes[frame] = (refreshed - start) / 1e6;
        queries[frame] = (now_ns() - refreshed) / 1e6;
    }
    tracekit_profile_close(profile);
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    print_times("refresh", scopes, refreshes + WINDOW, FRAMES - WINDOW, 0);
    print_times("both queries", scopes, queries + WINDOW, FRAMES - WINDOW, 1);
    return 0;
}
