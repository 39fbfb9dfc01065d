/* Where a queue stands, for the profile and for people. */
#include "base/text.h"
#include "runtime/gpu/queue.h"

/* A frame may have thousands of breadcrumbs; those that matter are near where the GPU stopped. */
static const size_t most_kept[] = {
    [TRACEKIT_GPU_NOT_STARTED] = 64, [TRACEKIT_GPU_IN_FLIGHT] = 1024, [TRACEKIT_GPU_FINISHED] = 64};

struct choice {
    size_t seen[TK_LENGTH(most_kept)];
    size_t finished, left_out;
};

static struct choice begin_choice(const tracekit_gpu_marker *markers, size_t count) {
    struct choice choice = {0};
    for (size_t i = 0; i < count; i++)
        choice.finished += markers[i].progress == TRACEKIT_GPU_FINISHED;
    return choice;
}

/* The last that finished, and the first of the others. */
static bool chosen(struct choice *choice, const tracekit_gpu_marker *marker) {
    unsigned progress = marker->progress;
    bool kept = progress <= TRACEKIT_GPU_FINISHED;
    if (kept) {
        size_t before = choice->seen[progress]++;
        size_t distance =
            progress == TRACEKIT_GPU_FINISHED ? choice->finished - 1 - before : before;
        kept = distance < most_kept[progress] && marker->name && marker->name->site_;
    }
    choice->left_out += !kept;
    return kept;
}

static void write_snapshot(tracekit_gpu_queue *queue, enum tk_gpu_health health, uint64_t since,
                           size_t left_out) {
    queue->stalled = health != TK_GPU_MOVING;
    tk_emit(&(struct tk_record){.kind = TK_RECORD_GPU_SNAPSHOT,
                                TK_FIELDS(queue->id, queue->snapshots, health, since, left_out)});
    queue->snapshots++;
}

void tracekit_gpu_stalled(tracekit_gpu_queue *queue, uint64_t since_ns, bool device_lost,
                          const tracekit_gpu_marker *markers, size_t count) {
    if (!queue || !tracekit_gate_())
        return;
    struct choice choice = begin_choice(markers, count);
    for (size_t i = 0; i < count; i++) {
        const tracekit_gpu_marker *marker = &markers[i];
        if (chosen(&choice, marker))
            tk_emit(&(struct tk_record){
                .kind = TK_RECORD_GPU_MARKER,
                TK_FIELDS(queue->id, queue->snapshots, tk_gpu_site_id(marker->name->site_),
                          marker->progress, marker->depth, marker->inferred),
                .text = (const char *)marker->name->arguments_,
                .text_size = marker->name->size_});
    }
    write_snapshot(queue, device_lost ? TK_GPU_DEVICE_LOST : TK_GPU_STALLED, since_ns,
                   choice.left_out);
}

void tracekit_gpu_moving(tracekit_gpu_queue *queue) {
    if (queue && queue->stalled)
        write_snapshot(queue, TK_GPU_MOVING, 0, 0);
}

void tk_gpu_describe(const tracekit_gpu_queue *queue, const tracekit_gpu_marker *markers,
                     size_t count, struct tk_buffer *text) {
    tk_put_text(text, queue->name, TK_TEXT_TERMINAL);
    tk_put_literal(text, count ? ":\n" : ": no breadcrumbs are pending\n");
    struct choice choice = begin_choice(markers, count);
    for (size_t i = 0; i < count; i++) {
        if (!chosen(&choice, &markers[i]))
            continue;
        char name[TK_GPU_NAME_SIZE];
        tk_put_format(text, "  %-16s %*s",
                      tracekit_gpu_progress_text(markers[i].progress, markers[i].inferred),
                      2 * (int)TK_MIN(markers[i].depth, 32), "");
        tk_put_text(text, tk_gpu_name_text(markers[i].name, name), TK_TEXT_TERMINAL);
        tk_put_byte(text, '\n');
    }
    if (choice.left_out)
        tk_put_format(text, "  (%zu more, further from where it stopped)\n", choice.left_out);
}
