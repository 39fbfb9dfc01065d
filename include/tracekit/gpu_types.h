/* The terms that GPU recording and GPU analysis share. */
#ifndef TRACEKIT_GPU_TYPES_H
#define TRACEKIT_GPU_TYPES_H

typedef enum tracekit_gpu_queue_type {
    TRACEKIT_GPU_GRAPHICS,
    TRACEKIT_GPU_COMPUTE,
    TRACEKIT_GPU_COPY,
    TRACEKIT_GPU_OTHER
} tracekit_gpu_queue_type;

/* How far the GPU had got with a breadcrumb. */
typedef enum tracekit_gpu_progress {
    TRACEKIT_GPU_NOT_STARTED,
    TRACEKIT_GPU_IN_FLIGHT,
    TRACEKIT_GPU_FINISHED
} tracekit_gpu_progress;

static inline const char *tracekit_gpu_progress_text(tracekit_gpu_progress progress, int inferred) {
    if (progress == TRACEKIT_GPU_IN_FLIGHT)
        return inferred ? "maybe in flight" : "in flight";
    return progress == TRACEKIT_GPU_FINISHED ? "finished" : "not started";
}

#endif
