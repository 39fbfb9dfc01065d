/* The cost of a scope in time, CPU, memory and bytes. Usage: scopes FILE */
#include "bench/measure.h"
#include "workloads.h"

#include <sys/stat.h>
#include <tracekit/analysis.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { SLICES = 20 };

static const char *path;

static void start(void) {
    tracekit_error error;
    unlink(path);
    if (!tracekit_start(&(tracekit_options){.path = path}, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(2);
    }
}

static void paced(void) {
    static double scope[BURSTS], limit[BURSTS], chained[BURSTS];
    start();
    for (int i = 0; i < BURSTS; i++) {
        usleep(4000);
        scope[i] = run_scopes(BURST, false) / BURST;
        usleep(4000);
        limit[i] = run_clock_reads(BURST) / BURST;
    }
    for (int i = 0; i < BURSTS / 3; i++) {
        usleep(4000);
        chained[i] = run_chained(BURST) / BURST;
    }
    tracekit_stop();
    print_row("Paced: two clock reads", median(limit, BURSTS), "ns", 0);
    print_row("Paced: a scope", median(scope, BURSTS), "ns", 0);
    print_row("Paced: a scope over two clock reads", median(scope, BURSTS) / median(limit, BURSTS),
              "x", 1.1);
    print_row("Paced: a chained scope", median(chained, BURSTS / 3), "ns", 0);
}

static double missing_scopes(void) {
    tracekit_profile *profile = tracekit_profile_open(path, NULL);
    const tracekit_scopes *scopes = tracekit_get_scopes(profile, NULL, NULL, NULL);
    uint64_t count = 0;
    for (size_t i = 0; scopes && i < scopes->count; i++)
        count += scopes->rows[i].calls.count;
    tracekit_release(scopes);
    tracekit_profile_close(profile);
    return SCOPES - (double)count;
}

static void flat_out(void) {
    double limit = run_clock_reads(SCOPES / 2), cpu = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    start();
    double scope = run_scopes(SCOPES, false) / SCOPES;
    tracekit_stop();
    cpu = (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu) / SCOPES;
    limit = (limit + run_clock_reads(SCOPES / 2)) / SCOPES;
    print_row("Empty: a scope", scope, "ns", 0);
    print_row("Empty: a scope over two clock reads", scope / limit, "x", 1.2);
    print_row("Empty: CPU per scope, all threads", cpu, "ns", 0);
    print_row("Empty: that CPU over two clock reads", cpu / limit, "x", 2);
    print_row("Empty: peak memory", peak_memory_mib(), "MiB", 64);
    print_row("Empty: scopes missing from the profile", missing_scopes(), "", 0);
}

static void varied(void) {
    struct stat status;
    start();
    run_scopes(SCOPES, true);
    tracekit_stop();
    if (stat(path, &status) == 0)
        print_row("Varied: file bytes per scope", (double)status.st_size / SCOPES, "B", 0.89);
}

/* The branch's mispredictions are most of the loop, so its own time is taken off. */
static void dormant(void) {
    double added[SLICES];
    for (int i = 0; i < SLICES; i++)
        added[i] =
            (run_scopes(SCOPES / SLICES, false) - run_nothing(SCOPES / SLICES)) * SLICES / SCOPES;
    print_row("Dormant: a scope", median(added, SLICES), "ns", 1);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    path = argv[1];
    dormant();
    paced();
    flat_out();
    varied();
    return 0;
}
