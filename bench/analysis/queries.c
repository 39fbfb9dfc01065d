/* Times the analyzer's calls on a profile, each on one that has just been opened.
 * Usage: analysis_queries FILE [CALL|windows|sample_windows]...
 * With --list in place of FILE, it names the calls. With VERBOSE set, it prints every window. */
#include "bench/measure.h"

#include <string.h>
#include <tracekit/analysis.h>

enum { COLUMNS = 1500, WINDOWS_PER_ZOOM = 5, ZOOM = 3 };

static const char *path;
static tracekit_error error;

static void *must(const void *result) {
    if (!result) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return (void *)result;
}

static const void *info(tracekit_profile *profile) {
    return tracekit_get_info(profile, &error);
}

static const void *totals(tracekit_profile *profile) {
    return tracekit_get_totals(profile, NULL, &error);
}

static const void *open_scopes(tracekit_profile *profile) {
    return tracekit_get_open_scopes(profile, NULL, &error);
}

static const void *frame_list(tracekit_profile *profile) {
    return tracekit_get_frame_list(profile, NULL, &error);
}

static const void *scopes(tracekit_profile *profile) {
    return tracekit_get_scopes(profile, NULL, NULL, &error);
}

static const void *tree(tracekit_profile *profile, tracekit_tree_options options) {
    return tracekit_get_tree(profile, NULL, &options, &error);
}

static const void *scope_tree(tracekit_profile *profile) {
    return tree(profile, (tracekit_tree_options){.source = TRACEKIT_TREE_SCOPES});
}

static const void *sample_tree(tracekit_profile *profile) {
    return tree(profile, (tracekit_tree_options){0});
}

static const void *combined_tree(tracekit_profile *profile) {
    return tree(profile, (tracekit_tree_options){.source = TRACEKIT_TREE_COMBINED});
}

static const void *bottom_up(tracekit_profile *profile) {
    return tree(profile, (tracekit_tree_options){.shape = {.bottom_up = true, .min_share = 0.001}});
}

static const void *functions(tracekit_profile *profile) {
    return tree(profile, (tracekit_tree_options){.shape = {.bottom_up = true, .max_depth = 1}});
}

static const void *lines(tracekit_profile *profile) {
    return tracekit_get_lines(profile, NULL, "planted.c", &error);
}

static uint64_t length_of(tracekit_profile *profile) {
    uint64_t begin, end;
    must(tracekit_query_range(profile, NULL, &begin, &end, &error) ? profile : NULL);
    return end;
}

static const void *counters(tracekit_profile *profile) {
    const tracekit_counter_options options = {.resolution_ns = length_of(profile) / COLUMNS};
    return tracekit_get_counters(profile, NULL, &options, &error);
}

static const void *window(tracekit_profile *profile, tracekit_timeline_source source,
                          uint64_t begin, uint64_t length) {
    return tracekit_get_timeline(
        profile, &(tracekit_query){.begin_ns = begin, .end_ns = begin + length + 1},
        &(tracekit_timeline_options){.source = source, .resolution_ns = length / COLUMNS}, &error);
}

static const void *scope_timeline(tracekit_profile *profile) {
    return window(profile, TRACEKIT_TIMELINE_SCOPES, 0, length_of(profile));
}

static const void *fiber_timeline(tracekit_profile *profile) {
    return window(profile, TRACEKIT_TIMELINE_FIBERS, 0, length_of(profile));
}

static const void *sample_timeline(tracekit_profile *profile) {
    return window(profile, TRACEKIT_TIMELINE_SAMPLES, 0, length_of(profile));
}

static void time_call(const char *name, const void *(*call)(tracekit_profile *)) {
    char title[96];
    double start = now_ns();
    tracekit_profile *profile = must(tracekit_profile_open(path, &error));
    tracekit_release(must(call(profile)));
    snprintf(title, sizeof title, "  %s", name);
    print_row(title, (now_ns() - start) / 1e6, "ms", 0);
    tracekit_profile_close(profile);
}

/* The worst of several windows at each zoom, from the whole profile down to a microsecond. With
 * `reopen`, each is the first question of a newly opened profile, and the opening counts. */
static double worst_window(tracekit_timeline_source source, bool reopen) {
    tracekit_profile *profile = must(tracekit_profile_open(path, &error));
    uint64_t whole = length_of(profile);
    double worst = 0;
    for (uint64_t length = whole; length > 1000; length /= ZOOM) {
        for (uint64_t i = 0; i < (reopen ? 2 : WINDOWS_PER_ZOOM); i++) {
            if (reopen)
                tracekit_profile_close(profile);
            double start = now_ns();
            profile = reopen ? must(tracekit_profile_open(path, &error)) : profile;
            tracekit_release(must(window(profile, source, (whole - length) / 7 * (i + 1), length)));
            double spent = (now_ns() - start) / 1e6;
            worst = spent > worst ? spent : worst;
            if (getenv("VERBOSE"))
                printf("    a window of %.6f s: %.1f ms\n", (double)length / 1e9, spent);
        }
    }
    tracekit_profile_close(profile);
    return worst;
}

static bool is_named(char **names, const char *name) {
    for (; *names; names++)
        if (strcmp(*names, name) == 0)
            return true;
    return false;
}

int main(int count, char **arguments) {
#define CALL(name) \
    { #name, name }
    static const struct {
        const char *name;
        const void *(*call)(tracekit_profile *);
    } calls[] = {CALL(info),           CALL(totals),         CALL(open_scopes),
                 CALL(frame_list),     CALL(scopes),         CALL(scope_tree),
                 CALL(sample_tree),    CALL(combined_tree),  CALL(bottom_up),
                 CALL(functions),      CALL(lines),          CALL(counters),
                 CALL(scope_timeline), CALL(fiber_timeline), CALL(sample_timeline)};
    if (count < 2) {
        fprintf(stderr, "usage: analysis_queries FILE [CALL|windows|sample_windows]...\n");
        return 2;
    }
    if (strcmp(arguments[1], "--list") == 0) {
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            puts(calls[i].name);
        return 0;
    }
    path = arguments[1];
    char **names = arguments + 2;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (!*names || is_named(names, calls[i].name))
            time_call(calls[i].name, calls[i].call);
    if (is_named(names, "windows")) {
        print_row("  open, then the worst window of scopes",
                  worst_window(TRACEKIT_TIMELINE_SCOPES, true), "ms", 100);
        print_row("  the worst window of scopes while zooming in",
                  worst_window(TRACEKIT_TIMELINE_SCOPES, false), "ms", 50);
    }
    if (is_named(names, "sample_windows"))
        print_row("  the worst window of samples while zooming in",
                  worst_window(TRACEKIT_TIMELINE_SAMPLES, false), "ms", 0);
    print_row("  peak memory", peak_memory_mib(), "MiB", is_named(names, "windows") ? 256 : 0);
    return 0;
}
