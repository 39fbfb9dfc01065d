/* The interface for engines that take their own timestamps. Spans are followed even while nothing
 * is being recorded, so that ends stay matched across a start or a pause. */
#include "base/os.h"
#include "runtime/gpu/queue.h"

void tracekit_gpu_begin(tracekit_gpu_queue *queue, const tracekit_gpu_name *name,
                        uint64_t time_ns) {
    if (queue)
        tk_gpu_begin(queue, name, time_ns, name && name->site_ && tk_recording());
}

void tracekit_gpu_end(tracekit_gpu_queue *queue, uint64_t time_ns) {
    if (queue)
        tk_gpu_end(queue, &queue->breadcrumbs, time_ns, false);
}

void tracekit_gpu_begin_work(tracekit_gpu_queue *queue, uint64_t time_ns, uint64_t submitted_ns) {
    bool shown = tk_recording();
    if (queue)
        tk_gpu_begin_work(queue, time_ns, shown && submitted_ns ? tk_thread_id() : 0, submitted_ns,
                          shown);
}

void tracekit_gpu_end_work(tracekit_gpu_queue *queue, uint64_t time_ns) {
    if (queue)
        tk_gpu_end(queue, &queue->work, time_ns, false);
}

void tracekit_gpu_signal(tracekit_gpu_queue *queue, uint64_t time_ns, tracekit_gpu_fence fence) {
    if (queue && tk_recording())
        tk_gpu_signal(queue, time_ns, fence);
}

void tracekit_gpu_wait(tracekit_gpu_queue *queue, uint64_t begin_ns, uint64_t end_ns,
                       const tracekit_gpu_fence *fences, size_t count) {
    if (queue && tk_recording())
        tk_gpu_wait(queue, begin_ns, end_ns, fences, fences ? count : 0);
}

void tracekit_gpu_count(tracekit_gpu_queue *queue, uint64_t draws, uint64_t primitives) {
    if (queue) {
        queue->draws += draws;
        queue->primitives += primitives;
    }
}

void tracekit_gpu_end_frame(tracekit_gpu_queue *queue, uint64_t time_ns) {
    if (queue)
        tk_gpu_end_frame(queue, time_ns, tk_recording());
}

uint64_t tracekit_gpu_begin_waiting(void) {
    return tk_monotonic_ns();
}

void tracekit_gpu_end_waiting(uint64_t begin_ns) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_GPU_HOST_WAIT,
                                .time = begin_ns,
                                TK_FIELDS(0, begin_ns, tk_monotonic_ns())});
}
