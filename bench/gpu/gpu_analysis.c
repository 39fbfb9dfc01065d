/* Analysis of a long run: 20,000 frames of 500 breadcrumbs on two queues, reported two frames late.
 */
#include "bench/measure.h"
#include "format/gpu_records.h"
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

static void write_queue(uint64_t frame, uint64_t queue) {
    static uint64_t serials[QUEUES + 1], random = 1;
    uint64_t now = (frame + 2) * FRAME_NS, begin = SYNTH_START_MONOTONIC + frame * FRAME_NS + 1000;
    uint64_t time = begin, recorded = begin - FRAME_NS / 2;
    for (int group = 0; group < GROUPS; group++) {
        uint64_t outer = time, serial = ++serials[queue];
        for (uint8_t i = 1; i <= PER_GROUP; i++) {
            bool last = i == PER_GROUP;
            random = random * 6364136223846793005u + 1442695040888963407u;
            uint64_t from = last ? outer : time + (random >> 58) * 10,
                     length = (random >> 32) % 9000 * 10;
            time = last ? time + 200 : from + length;
            recorded += (random >> 20 & 255) * 10;
            synth_record(synth, thread, now,
                         &(struct tk_record){
                             .kind = TK_RECORD_GPU_BREADCRUMB,
                             .time = outer,
                             TK_FIELDS(queue, from, time - from, sites[(group * 3 + i) % SITES],
                                       last ? serial : ++serials[queue], !last, thread, recorded),
                             .text = (const char *)&i,
                             .text_size = !last});
        }
    }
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
