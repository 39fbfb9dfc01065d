/* Analysis of a long run: 20,000 frames of 500 breadcrumbs on two queues, reported two frames late.
 */
#include "bench/measure.h"
#include "format/gpu_records.h"
#include "format/gpu_run.h"
#include "tests/support/synth.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <tracekit/analysis.h>
#include <unistd.h>

#define PROFILE "analysis.tracekit"
#define FRAME_NS UINT64_C(16000000)
enum { FRAMES = 20000, GROUPS = 50, PER_GROUP = 5, QUEUES = 2, SITES = 40, COLUMNS = 1500 };
enum { SPANS = FRAMES * GROUPS * PER_GROUP * QUEUES };

static struct synth *synth;
static uint32_t thread, sites[SITES];

/* As an adapter does: one run for each submission. */
static void write_queue(uint64_t frame, uint64_t queue) {
    static uint64_t random = 1;
    uint64_t now = (frame + 2) * FRAME_NS, begin = SYNTH_START_MONOTONIC + frame * FRAME_NS + 1000;
    uint64_t time = begin;
    uint8_t text[TK_MAX_TEXT], *at = text;
    for (int group = 0; group < GROUPS; group++) {
        at = tk_gpu_put_number(at, 1);
        at = tk_gpu_put_number(at, sites[group % SITES] << 2 | TK_GPU_RUN_ORIGIN);
        at = tk_gpu_put_number(at, thread);
        at = tk_gpu_put_number(at, 2 * (group ? 1000 + (random >> 50) : begin - FRAME_NS / 2));
        for (int i = 1; i < PER_GROUP; i++) {
            random = random * 6364136223846793005u + 1442695040888963407u;
            uint64_t gap = (random >> 58) * 10, length = (random >> 32) % 9000 * 10;
            at = tk_gpu_put_number(at, gap << 1 | 1);
            at = tk_gpu_put_number(at, sites[(group * 3 + i) % SITES] << 2 | TK_GPU_RUN_ARGUMENTS);
            at = tk_gpu_put_number(mempcpy(at, (uint8_t[]){1, (uint8_t)i}, 2), length << 1);
            time += gap + length;
        }
        at = tk_gpu_put_number(at, 0);
    }
    synth_record(synth, thread, now,
                 &(struct tk_record){.kind = TK_RECORD_GPU_RUN,
                                     .time = begin,
                                     TK_FIELDS(queue, begin, frame * GROUPS * PER_GROUP, 0),
                                     .text = (const char *)text,
                                     .text_size = (uint32_t)(at - text)});
    synth_record(synth, thread, now,
                 &(struct tk_record){.kind = TK_RECORD_GPU_WORK,
                                     .time = begin,
                                     TK_FIELDS(queue, begin, time - begin)});
}

static void write_profile(void) {
    synth = synth_open(PROFILE);
    thread = synth_thread(synth, "render");
    uint32_t set = synth_site(synth, "frame", "");
    for (int i = 0; i < SITES; i++) {
        char name[32];
        snprintf(name, sizeof name, "pass %d, part %%u", i);
        sites[i] = synth_site(synth, name, "");
    }
    for (uint64_t queue = 1; queue <= QUEUES; queue++)
        synth_define(synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                                TK_FIELDS(queue, 0, 0, queue),
                                                .text = "queue\0",
                                                .text_size = 7});
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        for (uint64_t queue = 1; queue <= QUEUES; queue++)
            write_queue(frame, queue);
        synth_record(synth, thread, (frame + 2) * FRAME_NS,
                     &(struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(set, frame - 1)});
        if (frame % 6 == 0)
            synth_cut(synth, (frame + 2) * FRAME_NS + 1);
    }
    synth_close(synth, (FRAMES + 3) * FRAME_NS);
}

static void finish_row(const char *row, double begin, const void *result) {
    if (!result)
        exit(1);
    print_row(row, (now_ns() - begin) / 1e6, "ms", 0);
    tracekit_release(result);
}

static void time_window(tracekit_profile *profile, const char *row, uint64_t first,
                        uint64_t frames) {
    const tracekit_query query = {.begin_ns = first * FRAME_NS,
                                  .end_ns = (first + frames) * FRAME_NS};
    const tracekit_timeline_options options = {.resolution_ns = frames * FRAME_NS / COLUMNS};
    double begin = now_ns();
    finish_row(row, begin, tracekit_get_gpu_timeline(profile, &query, &options, NULL));
}

int main(void) {
    /* In a child, so that the peak below is the reader's own. */
    if (!fork()) {
        write_profile();
        _exit(0);
    }
    struct stat file;
    tracekit_profile *profile = wait(NULL) > 0 ? tracekit_profile_open(PROFILE, NULL) : NULL;
    if (!profile || stat(PROFILE, &file))
        return 1;
    print_row("10 million breadcrumbs: file size for each", (double)file.st_size / SPANS, "B", 0);
    time_window(profile, "  timeline of all of it, first time", 0, FRAMES + 3);
    time_window(profile, "  timeline of half of it", 5000, FRAMES / 2);
    time_window(profile, "  timeline of 2,000 frames", 3000, 2000);
    time_window(profile, "  timeline of 300 frames", 17000, 300);
    time_window(profile, "  timeline of 3 frames", 12345, 3);
    double begin = now_ns();
    finish_row("  statistics of all of it", begin, tracekit_get_gpu(profile, NULL, NULL));
    print_row("  peak memory", peak_memory_mib(), "MiB", 0);
    tracekit_profile_close(profile);
    return 0;
}
