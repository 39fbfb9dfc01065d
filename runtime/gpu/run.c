#include "runtime/gpu/run.h"

uint8_t *tk_gpu_put_origin(const tracekit_gpu_queue *queue, struct tk_gpu_run_space *space,
                           uint8_t *at, const tracekit_gpu_name *name) {
    uint64_t time = name->thread_ ? tk_gpu_recorded_at(queue, name) : 0;
    uint64_t change = time - space->cpu_time;
    space->cpu_time = time;
    return tk_gpu_put_number(tk_gpu_put_number(at, name->thread_),
                             change << 1 ^ (0 - (change >> 63)));
}

void tk_gpu_finish_run(struct tk_gpu_run run) {
    tracekit_gpu_queue *queue = run.queue;
    const struct tk_gpu_run_space *space = run.space;
    if (run.at == space->text)
        return;
    struct tk_cursor start = tk_cursor_over(space->text, sizeof(uint64_t));
    uint64_t first = queue->breadcrumbs.latest + (tk_gpu_get_number(&start) >> 1);
    if (run.serial - queue->breadcrumbs.serial > run.depth)
        tk_emit(
            &(struct tk_record){.kind = TK_RECORD_GPU_RUN,
                                .time = first,
                                TK_FIELDS(queue->id, queue->breadcrumbs.latest,
                                          queue->breadcrumbs.serial + 1, queue->breadcrumbs.depth),
                                .text = (const char *)space->text,
                                .text_size = (uint32_t)(run.at - space->text)});
    if (!queue->frame_begin)
        queue->frame_begin = first;
    for (const struct tk_gpu_run_open *open = space->open; open < space->open + run.depth; open++) {
        queue->breadcrumbs.serial = open->serial;
        tk_gpu_begin(queue, open->name, open->time, true);
    }
    queue->breadcrumbs.serial = run.serial;
    queue->breadcrumbs.latest = run.latest;
}

void tk_gpu_break_run(struct tk_gpu_run run, const struct tk_gpu_edge *edge, uint64_t time,
                      bool shown) {
    tk_gpu_finish_run(run);
    if (edge->kind == TK_GPU_EDGE_BEGIN)
        tk_gpu_begin(run.queue, tk_gpu_edge_name(edge), time, shown);
    else
        tk_gpu_end(run.queue, &run.queue->breadcrumbs, time, edge->kind == TK_GPU_EDGE_UNENDED);
}
