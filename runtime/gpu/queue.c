#include "runtime/gpu/queue.h"

#include "base/os.h"

#include <stdio.h>

/* A timestamp cannot lie in the future, but a poor calibration may put it this far there. Taking
 * one that is further would flatten every span up to it. */
enum { FUTURE_NS = 100 * 1000 * 1000 };

static void name_queue(tracekit_gpu_queue *queue, const tracekit_gpu_queue_options *options) {
    static const char *const types[] = {"Graphics", "Compute", "Copy", "Queue"};
    const char *type = types[TK_MIN((unsigned)options->type, TRACEKIT_GPU_OTHER)];
    if (options->name && *options->name)
        snprintf(queue->name, sizeof queue->name, "%s", options->name);
    else if (options->gpu)
        snprintf(queue->name, sizeof queue->name, "GPU %u %s %u", options->gpu, type,
                 options->index);
    else
        snprintf(queue->name, sizeof queue->name, "%s %u", type, options->index);
}

tracekit_gpu_queue *tracekit_gpu_create_queue(const tracekit_gpu_queue_options *given) {
    tracekit_gpu_queue_options options = {0};
    tk_gpu_copy_options(&options, sizeof options, given);
    tracekit_gpu_queue *queue = tk_gpu_allocate(sizeof *queue);
    if (!queue)
        return NULL;
    queue->id = tk_unique_id();
    queue->breadcrumbs.kind = TK_RECORD_GPU_BREADCRUMB;
    queue->work.kind = TK_RECORD_GPU_WORK;
    name_queue(queue, &options);
    char text[sizeof queue->name + 256];
    int size = snprintf(text, sizeof text, "%s%c%.255s", queue->name, 0,
                        options.gpu_name ? options.gpu_name : "");
    tk_define(&(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                  TK_FIELDS(queue->id, options.gpu, options.type, options.index),
                                  .text = text,
                                  .text_size = (uint32_t)size + 1});
    return queue;
}

void tk_gpu_read_clocks(tracekit_gpu_queue *queue) {
    queue->now = tk_monotonic_ns();
    queue->cpu_clock = tk_tick_scale();
    uint32_t recording = tk_recording_number();
    if (queue->recording != recording)
        queue->frame_number = queue->frame_begin = 0;
    queue->recording = recording;
}

/* The time, or 0 if it cannot be right. Results come in batches, so the clock is seldom read. */
static inline uint64_t checked(tracekit_gpu_queue *queue, uint64_t time) {
    if (time > queue->now)
        tk_gpu_read_clocks(queue);
    return time <= queue->now + FUTURE_NS ? time : 0;
}

/* A record's own time, which must not stretch the profile into the future. */
static inline uint64_t locate(const tracekit_gpu_queue *queue, uint64_t time) {
    return TK_MIN(time, queue->now);
}

static inline uint64_t add_edge(struct tk_gpu_series *series, uint64_t time) {
    series->latest = TK_MAX(series->latest, time);
    return series->latest - time;
}

void tk_gpu_lose(tracekit_gpu_queue *queue, enum tk_gpu_loss loss, uint64_t count) {
    if (count)
        tk_emit(&(struct tk_record){.kind = TK_RECORD_GPU_LOSS,
                                    TK_FIELDS(queue->id, tk_monotonic_ns(), loss, count)});
}

/* NULL where there is nothing more to fill in. */
static inline struct tk_gpu_open *open_span(tracekit_gpu_queue *queue, struct tk_gpu_series *series,
                                            uint64_t time, bool shown) {
    uint32_t depth = series->depth++;
    if (depth >= TK_GPU_MAX_DEPTH) {
        tk_gpu_lose(queue, TK_GPU_UNTIMED, shown);
        return NULL;
    }
    struct tk_gpu_open *span = &series->open[depth];
    span->frame = queue->frames;
    span->shown = shown;
    if (!depth)
        series->located = 0;
    if (!shown)
        return NULL;
    time = checked(queue, time);
    span->fields[TK_GPU_QUEUE] = queue->id;
    span->fields[TK_GPU_BEGIN] = time;
    span->fields[TK_GPU_SERIAL] = ++series->serial;
    span->fields[TK_GPU_DEPTH] = depth;
    span->fields[TK_GPU_BEGIN_LAG] = add_edge(series, time);
    if (time && !series->located)
        series->located = locate(queue, series->latest);
    if (time && !queue->frame_begin)
        queue->frame_begin = series->latest;
    return span;
}

void tk_gpu_begin(tracekit_gpu_queue *queue, const tracekit_gpu_name *name, uint64_t time,
                  bool shown) {
    struct tk_gpu_open *span = open_span(queue, &queue->breadcrumbs, time, shown);
    if (!span)
        return;
    span->fields[TK_GPU_SITE] = tk_gpu_site_id(name->site_);
    span->fields[TK_GPU_CPU_THREAD] = name->thread_;
    span->fields[TK_GPU_CPU_TIME] = name->thread_ ? tk_gpu_recorded_at(queue, name) : 0;
    span->size = name->size_;
    /* A copy of a fixed size is one move, and most arguments fit in it. */
    memcpy(span->arguments, name->arguments_, sizeof(uint64_t));
    if (name->size_ > sizeof(uint64_t))
        memcpy(span->arguments, name->arguments_, name->size_);
}

void tk_gpu_begin_work(tracekit_gpu_queue *queue, uint64_t time, uint32_t thread,
                       uint64_t submitted, bool shown) {
    struct tk_gpu_open *span = open_span(queue, &queue->work, time, shown);
    if (span) {
        span->fields[TK_GPU_CPU_THREAD] = thread;
        span->fields[TK_GPU_CPU_TIME] = submitted;
    }
}

void tk_gpu_end(tracekit_gpu_queue *queue, struct tk_gpu_series *series, uint64_t time,
                bool unended) {
    if (!series->depth) {
        tk_gpu_lose(queue, TK_GPU_STRAY_END, tk_recording());
        return;
    }
    if (--series->depth >= TK_GPU_MAX_DEPTH || !series->open[series->depth].shown)
        return;
    struct tk_gpu_open *span = &series->open[series->depth];
    uint64_t *fields = span->fields;
    time = checked(queue, time);
    fields[TK_GPU_LENGTH] = time - fields[TK_GPU_BEGIN];
    fields[TK_GPU_END_LAG] = add_edge(series, time);
    fields[TK_GPU_UNENDED] = unended;
    if (!time || !fields[TK_GPU_BEGIN]) {
        tk_gpu_lose(queue, TK_GPU_UNTIMED, 1);
        return;
    }
    bool sound = !(fields[TK_GPU_BEGIN_LAG] | fields[TK_GPU_END_LAG] | unended);
    tk_emit(&(struct tk_record){.kind = series->kind,
                                .field_count = sound ? TK_GPU_BEGIN_LAG : TK_GPU_SPAN_FIELDS,
                                .time = series->located,
                                .fields = fields,
                                .text = (const char *)span->arguments,
                                .text_size = span->size});
}

/* Ends the spans that were open at an earlier frame boundary than this, with all inside them. */
static void end_stale(tracekit_gpu_queue *queue, struct tk_gpu_series *series, uint64_t frame) {
    if (series->depth && series->open[0].frame < frame)
        while (series->depth)
            tk_gpu_end(queue, series, series->latest, true);
}

void tk_gpu_signal(tracekit_gpu_queue *queue, uint64_t time, tracekit_gpu_fence fence) {
    if (checked(queue, time))
        tk_emit(&(struct tk_record){.kind = TK_RECORD_GPU_SIGNAL,
                                    .time = locate(queue, time),
                                    TK_FIELDS(queue->id, time, fence.id, fence.value)});
}

void tk_gpu_wait(tracekit_gpu_queue *queue, uint64_t begin, uint64_t end,
                 const tracekit_gpu_fence *fences, size_t count) {
    if (!checked(queue, begin) || !checked(queue, end)) {
        tk_gpu_lose(queue, TK_GPU_UNTIMED, 1);
        return;
    }
    count = TK_MIN(count, TK_MAX_TEXT / sizeof *fences);
    tk_emit(&(struct tk_record){.kind = TK_RECORD_GPU_WAIT,
                                .time = locate(queue, begin),
                                TK_FIELDS(queue->id, begin, end),
                                .text = (const char *)fences,
                                .text_size = (uint32_t)(count * sizeof *fences)});
}

static void write_counter(const tracekit_gpu_queue *queue, const char *what, uint64_t time,
                          uint64_t value) {
    char name[sizeof queue->name + 16];
    stpcpy(stpcpy(name, queue->name), what);
    uint32_t site = tk_name_id(name);
    if (site)
        tk_emit(
            &(struct tk_record){.kind = TK_RECORD_COUNTER, .time = time, TK_FIELDS(site, value)});
}

static void write_frame(tracekit_gpu_queue *queue, uint64_t end) {
    uint64_t begin = queue->frame_begin ? queue->frame_begin : end;
    tk_emit(&(struct tk_record){
        .kind = TK_RECORD_GPU_FRAME,
        .time = locate(queue, begin),
        TK_FIELDS(queue->id, begin, end, queue->frame_number, queue->draws, queue->primitives)});
    queue->counts |= queue->draws || queue->primitives;
    if (queue->counts) {
        write_counter(queue, " draws", locate(queue, end), queue->draws);
        write_counter(queue, " primitives", locate(queue, end), queue->primitives);
    }
}

void tk_gpu_end_frame(tracekit_gpu_queue *queue, uint64_t time, bool shown) {
    end_stale(queue, &queue->breadcrumbs, queue->frames);
    end_stale(queue, &queue->work, queue->frames);
    queue->frames++;
    if (tracekit_gate_()) {
        tk_gpu_read_clocks(queue);
        queue->frame_number++;
    }
    if (shown) {
        time = checked(queue, time);
        time = time ? time : TK_MAX(queue->work.latest, queue->breadcrumbs.latest);
        time = TK_MAX(time, queue->frame_begin);
        if (time)
            write_frame(queue, time);
    }
    queue->frame_begin = shown ? time : 0;
    queue->draws = queue->primitives = 0;
}

void tracekit_gpu_destroy_queue(tracekit_gpu_queue *queue) {
    if (!queue)
        return;
    end_stale(queue, &queue->breadcrumbs, UINT64_MAX);
    end_stale(queue, &queue->work, UINT64_MAX);
    tk_gpu_free(queue);
}
