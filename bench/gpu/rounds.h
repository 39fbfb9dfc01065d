/* The frames that the breadcrumb benchmarks record, and how they are timed. */
#ifndef TK_BENCH_GPU_ROUNDS_H
#define TK_BENCH_GPU_ROUNDS_H

#include "bench/measure.h"

#include <tracekit/analysis.h>
#include <tracekit/gpu.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { PER_FRAME = 512, FRAMES_PER_ROUND = 8, ROUNDS = 201 };
enum naming { PLAIN, NUMBERED, SCOPED, MIXED, RUN_TIME, NAMINGS };

#define PROFILE "breadcrumbs.tracekit"

static uint64_t recorded;

#define RECORD_FRAME(...)                          \
    for (int i = 0; i < PER_FRAME / 4; i++) {      \
        TRACEKIT_GPU_SCOPE(list, __VA_ARGS__);     \
        for (int j = 0; j < 3; j++) {              \
            TRACEKIT_GPU_SCOPE(list, __VA_ARGS__); \
        }                                          \
    }

__attribute__((noinline)) static void record_frame(tracekit_gpu_list *list, enum naming naming) {
    static const char *volatile names[] = {"Depth pre-pass", "Ambient occlusion", "Bloom"};
    if (naming == PLAIN)
        RECORD_FRAME("Shadow cascade")
    else if (naming == NUMBERED)
        RECORD_FRAME("Shadow cascade %d", i)
    else if (naming == SCOPED)
        for (int i = 0; i < PER_FRAME; i++) {
            TRACEKIT_SCOPE("record cascade");
            TRACEKIT_GPU_SCOPE(list, "Shadow cascade %d", i);
        }
    else if (naming == MIXED)
        RECORD_FRAME("%s %ux%u", names[i % 3], 1920u >> i % 4, 1080u >> i % 4)
    else
        RECORD_FRAME(names[i % 3])
}

static void scopes_alone(enum naming naming) {
    record_frame(NULL, naming);
}

static double time_frames(void (*frame)(enum naming), enum naming naming) {
    double begin = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; frame && i < FRAMES_PER_ROUND; i++)
        frame(naming);
    return (clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin) / (FRAMES_PER_ROUND * PER_FRAME);
}

/* Rounds are paced, as frames are, so that the collector keeps up. */
static void measure_rounds(const char *title, void (*frame)(enum naming),
                           void (*bare_frame)(enum naming), enum naming naming) {
    static const char *const namings[] = {"literal", "\"%d\"", "\"%d\", own CPU scope",
                                          "\"%s %ux%u\"", "run-time name"};
    double added[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        added[round] = time_frames(frame, naming) - time_frames(bare_frame, naming) -
                       time_frames(naming == SCOPED ? scopes_alone : NULL, naming);
        if (round % 4 == 0)
            usleep(1000);
    }
    recorded += bare_frame ? ROUNDS * FRAMES_PER_ROUND * PER_FRAME : 0;
    char row[128];
    snprintf(row, sizeof row, "%s: %s", title, namings[naming]);
    print_row(row, median(added, ROUNDS), "ns", bare_frame ? 50 : 0);
}

static void start_recording(void) {
    tracekit_error error;
    if (!tracekit_start(&(tracekit_options){.size = sizeof(tracekit_options), .path = PROFILE},
                        &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

/* The figures count only if every breadcrumb reached the profile. Returns the exit status. */
static int check_recording(void) {
    tracekit_stop();
    double others = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - clock_ns(CLOCK_THREAD_CPUTIME_ID);
    tracekit_profile *profile = tracekit_profile_open(PROFILE, NULL);
    const tracekit_gpu *gpu = profile ? tracekit_get_gpu(profile, NULL, NULL) : NULL;
    uint64_t found = 0;
    for (size_t i = 0; gpu && i < gpu->queue_count; i++)
        for (size_t row = 0; row < gpu->queues[i].row_count; row++)
            found += gpu->queues[i].rows[row].calls.count;
    tracekit_release(gpu);
    tracekit_profile_close(profile);
    print_row("  and on tracekit's own threads", others / (double)recorded, "ns", 0);
    if (found < recorded)
        fprintf(stderr, "only %lu of %lu breadcrumbs are in the profile\n", found, recorded);
    return found < recorded;
}

#endif
