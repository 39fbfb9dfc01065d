#include "results.h"

#include "base/text.h"

#include <stdio.h>

tracekit_profile *profile;
const tracekit_gpu *gpu;
uint64_t start_ns;

static TK_ARRAY(const void *) results;
static TK_ARRAY(tracekit_profile *) profiles;
static struct tk_buffer text;

const void *kept(const void *result) {
    ck_assert(result && tk_push(&results, result));
    return result;
}

__attribute__((destructor)) static void release_all(void) {
    TK_EACH (result, &results)
        tracekit_release(*result);
    TK_EACH (opened, &profiles)
        tracekit_profile_close(*opened);
}

static void ignore(const char *message) {
    (void)message;
}

void start_recording(void) {
    tracekit_error error;
    tracekit_set_log(ignore);
    remove(PROFILE);
    const tracekit_options options = {.size = sizeof options, .path = PROFILE, .sample_hz = 5000};
    ck_assert_msg(tracekit_start(&options, &error), "%s", error.message);
}

void read_profile(const char *path) {
    tracekit_error error;
    ck_assert_msg((profile = tracekit_profile_open(path, &error)), "%s", error.message);
    ck_assert(tk_push(&profiles, profile));
    gpu = kept(tracekit_get_gpu(profile, NULL, NULL));
    start_ns = ((const tracekit_info *)kept(tracekit_get_info(profile, NULL)))->start_monotonic_ns;
}

void stop_and_read(void) {
    tracekit_stop();
    read_profile(PROFILE);
}

const tracekit_gpu_queue_summary *queue_named(const char *name) {
    size_t i = 0;
    while (i < gpu->queue_count && strcmp(gpu->queues[i].info.name, name) != 0)
        i++;
    ck_assert_msg(i < gpu->queue_count, "no queue \"%s\"", name);
    return &gpu->queues[i];
}

const tracekit_gpu_row *row_named(const tracekit_gpu_queue_summary *queue, const char *name) {
    for (size_t i = 0; i < queue->row_count; i++)
        if (strcmp(queue->rows[i].name, name) == 0)
            return &queue->rows[i];
    return NULL;
}

uint64_t count_faults(const tracekit_gpu_queue_summary *queue) {
    uint64_t count = 0;
    for (int kind = 0; kind < TRACEKIT_GPU_FAULT_KINDS; kind++)
        count += queue->faults[kind].count;
    return count;
}

/* Writes the spans at a depth that lie within a parent. `next` has the index to go on from at each
 * depth. */
static void write_spans(const tracekit_timeline *timeline, const tracekit_timeline_lane *lane,
                        size_t *next, uint32_t depth, uint64_t end) {
    bool any = false;
    for (; depth < lane->depth && next[depth] < lane->span_count; next[depth]++, any = true) {
        const tracekit_span *span = &lane->spans[next[depth]];
        if (span->depth != depth || span->end_ns > end)
            break;
        tk_put_literal(&text, any ? " " : depth ? "(" : "");
        tk_put_literal(&text, timeline->labels[span->label].name);
        write_spans(timeline, lane, next, depth + 1, span->end_ns);
    }
    tk_put_literal(&text, any && depth ? ")" : "");
}

const char *lane_text(const char *name) {
    const tracekit_gpu_timeline *all = kept(tracekit_get_gpu_timeline(profile, NULL, NULL, NULL));
    text.count = 0;
    for (size_t i = 0; i < all->timeline.lane_count; i++) {
        const tracekit_timeline_lane *lane = &all->timeline.lanes[i];
        size_t next[256] = {0};
        for (size_t at = lane->span_count; at--;)
            next[lane->spans[at].depth] = at;
        if (strcmp(lane->name, name) == 0)
            write_spans(&all->timeline, lane, next, 0, UINT64_MAX);
    }
    return tk_buffer_text(&text);
}

const char *hang_text(const tracekit_gpu_hang *hang) {
    text.count = 0;
    for (size_t i = 0; i < hang->marker_count; i++) {
        const tracekit_gpu_marker_state *marker = &hang->markers[i];
        tk_put_format(&text, "%s%s: %s;", i ? " " : "",
                      tracekit_gpu_progress_text(marker->progress, marker->inferred), marker->name);
    }
    return tk_buffer_text(&text);
}
