/* A queue: turns its edges, given in the order of execution, into records. One thread at a time. */
#ifndef TK_RUNTIME_GPU_QUEUE_H
#define TK_RUNTIME_GPU_QUEUE_H

#include "base/bytes.h"
#include "format/gpu_records.h"
#include "runtime/gpu/heap.h"
#include "runtime/gpu/names.h"

/* Breadcrumbs, or work. */
struct tk_gpu_series {
    uint8_t kind;
    uint32_t depth;  /* spans past TK_GPU_MAX_DEPTH are only counted */
    uint64_t latest; /* of the edges so far */
    uint64_t serial;
    uint64_t located; /* the time for its records: the outermost open span's begin */
    struct tk_gpu_open {
        uint64_t fields[TK_GPU_SPAN_FIELDS];
        uint64_t frame;
        uint32_t size;
        bool shown;
        uint8_t arguments[sizeof((tracekit_gpu_name *)0)->arguments_];
    } open[TK_GPU_MAX_DEPTH];
};

struct tracekit_gpu_queue {
    uint64_t id;
    char name[128];
    uint64_t now; /* when the clock was last read */
    struct tk_tick_scale cpu_clock;
    uint64_t frames;                    /* boundaries so far */
    uint32_t recording;                 /* in which the next two were set */
    uint64_t frame_number, frame_begin; /* the second is 0 until something has run */
    uint64_t draws, primitives;
    bool counts; /* it has had some, so it has counters */
    uint64_t snapshots;
    bool stalled;
    struct tk_gpu_series breadcrumbs, work;
};

/* Adapters choose what is shown when they submit it, so that a pause loses nothing in flight. */
void tk_gpu_begin(tracekit_gpu_queue *queue, const tracekit_gpu_name *name, uint64_t time,
                  bool shown);
void tk_gpu_begin_work(tracekit_gpu_queue *queue, uint64_t time, uint32_t thread,
                       uint64_t submitted, bool shown);
void tk_gpu_end(tracekit_gpu_queue *queue, struct tk_gpu_series *series, uint64_t time,
                bool unended);
void tk_gpu_signal(tracekit_gpu_queue *queue, uint64_t time, tracekit_gpu_fence fence);
void tk_gpu_wait(tracekit_gpu_queue *queue, uint64_t begin, uint64_t end,
                 const tracekit_gpu_fence *fences, size_t count);
void tk_gpu_end_frame(tracekit_gpu_queue *queue, uint64_t time, bool shown);
void tk_gpu_lose(tracekit_gpu_queue *queue, enum tk_gpu_loss loss, uint64_t count);

/* When a breadcrumb was recorded, as CLOCK_MONOTONIC nanoseconds. The scale differs a little from
 * the collector's. A scope may have begun just before the reading, whereas a call to the driver
 * always follows it, so the time is put slightly late. */
static inline uint64_t tk_gpu_recorded_at(const tracekit_gpu_queue *queue,
                                          const tracekit_gpu_name *name) {
    enum { LATE_NS = 25 };
    const struct tk_tick_scale *scale = &queue->cpu_clock;
    int64_t ticks = (int64_t)(name->when_ - scale->ticks);
    return scale->ns + LATE_NS + (uint64_t)(int64_t)((double)ticks * scale->ns_per_tick);
}

/* Reads the CPU's clocks anew. */
void tk_gpu_read_clocks(tracekit_gpu_queue *queue);

/* Copies a caller's options, which begin with their size, over a zeroed struct of ours. */
static inline void tk_gpu_copy_options(void *ours, size_t size, const void *theirs) {
    if (theirs)
        memcpy(ours, theirs, TK_MIN(size, *(const size_t *)theirs));
}

/* markers.c: appends a queue's markers as text for people. */
void tk_gpu_describe(const tracekit_gpu_queue *queue, const tracekit_gpu_marker *markers,
                     size_t count, struct tk_buffer *text);

#endif
