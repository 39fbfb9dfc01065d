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

#endif
