/* Reporting a list's edges. Sound ones are packed into runs (format/gpu_run.h); any other goes
 * through the queue's own stack. Nothing else may report the queue's breadcrumbs meanwhile. */
#ifndef TK_RUNTIME_GPU_RUN_H
#define TK_RUNTIME_GPU_RUN_H

#include "format/gpu_run.h"
#include "runtime/gpu/list.h"

/* What a run needs that does not belong in registers. */
struct tk_gpu_run_space {
    struct tk_gpu_run_open {
        const tracekit_gpu_name *name;
        uint64_t time, serial;
    } open[TK_GPU_MAX_DEPTH];
    uint64_t cpu_time;
    uint8_t text[TK_MAX_TEXT];
};

struct tk_gpu_run {
    tracekit_gpu_queue *queue;
    struct tk_gpu_run_space *space;
    uint8_t *at;
    uint64_t latest, now, serial;
    uint64_t when; /* of the last name */
    uint32_t depth, max_depth;
};

/* The queue's clocks must have been read since the results came in. */
static inline struct tk_gpu_run tk_gpu_start_run(tracekit_gpu_queue *queue,
                                                 struct tk_gpu_run_space *space) {
    space->cpu_time = 0;
    uint32_t room = TK_GPU_MAX_DEPTH - TK_MIN(queue->breadcrumbs.depth, TK_GPU_MAX_DEPTH);
    return (struct tk_gpu_run){.queue = queue,
                               .space = space,
                               .at = space->text,
                               .latest = queue->breadcrumbs.latest,
                               .now = queue->now,
                               .serial = queue->breadcrumbs.serial,
                               .max_depth = room};
}

/* Writes the run, and hands the spans that are still open to the queue. */
void tk_gpu_finish_run(struct tk_gpu_run run);
/* The same; then it reports an edge that cannot join a run. */
void tk_gpu_break_run(struct tk_gpu_run run, const struct tk_gpu_edge *edge, uint64_t time,
                      bool shown);
uint8_t *tk_gpu_put_origin(const tracekit_gpu_queue *queue, struct tk_gpu_run_space *space,
                           uint8_t *at, const tracekit_gpu_name *name);

TK_GPU_INLINE void tk_gpu_run_begin(struct tk_gpu_run *run, const tracekit_gpu_name *name,
                                    uint64_t time) {
    run->space->open[run->depth++] = (struct tk_gpu_run_open){name, time, run->serial++};
    bool moved = name->when_ != run->when;
    uint32_t size = name->size_;
    run->at = tk_gpu_put_number(run->at, tk_gpu_site_id(name->site_) << 2 |
                                             (moved ? TK_GPU_RUN_ORIGIN : 0) |
                                             (size ? TK_GPU_RUN_ARGUMENTS : 0));
    if (moved)
        run->at = tk_gpu_put_origin(run->queue, run->space, run->at, name);
    run->when = name->when_;
    if (size) {
        *run->at++ = (uint8_t)size;
        for (uint32_t done = 0; done < size; done += sizeof(uint64_t)) {
            memcpy(run->at + done, name->arguments_ + done, sizeof(uint64_t));
            __asm__("" : "+r"(done)); /* or the loop becomes a call to memcpy */
        }
        run->at += size;
    }
}

TK_GPU_INLINE void tk_gpu_run_edge(struct tk_gpu_run *run, const struct tk_gpu_edge *edge,
                                   uint64_t time, bool shown) {
    enum { MARGIN = (TK_GPU_MAX_DEPTH + 6) * sizeof(uint64_t) + sizeof(tracekit_gpu_name) };
    if (TRACEKIT_LIKELY_(shown && time && time >= run->latest && time <= run->now)) {
        uint64_t step = (time - run->latest) << 1;
        if (edge->kind == TK_GPU_EDGE_END && run->depth) {
            run->at = tk_gpu_put_number(run->at, step);
            run->latest = time;
            run->depth--;
            return;
        }
        if (TRACEKIT_LIKELY_(edge->kind == TK_GPU_EDGE_BEGIN && run->depth < run->max_depth &&
                             run->at < run->space->text + TK_MAX_TEXT - MARGIN)) {
            run->at = tk_gpu_put_number(run->at, step | 1);
            run->latest = time;
            tk_gpu_run_begin(run, tk_gpu_edge_name(edge), time);
            return;
        }
    }
    tk_gpu_break_run(*run, edge, time, shown);
    *run = tk_gpu_start_run(run->queue, run->space);
}

#endif
