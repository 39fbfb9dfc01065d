/* GPU breadcrumbs, for any graphics API. The macros write to a list from an adapter (vulkan.h or
 * opengl.h). The functions further down are for engines that take their own timestamps.
 *
 * Nothing here is safe in a signal handler. A NULL list or queue is allowed, and does nothing. */
#ifndef TRACEKIT_GPU_H
#define TRACEKIT_GPU_H

#include "gpu_inline.h"
#include "gpu_types.h"

/* Times the commands in the rest of the block, labels them, and marks the GPU's progress:
 *
 *     TRACEKIT_GPU_SCOPE(list, "Shadow cascade %d", i);
 *
 * With arguments the name is a printf format; they are stored raw, and statistics go by the format.
 * Without, it is plain text. They are evaluated only if the list is taking breadcrumbs. One thread
 * at a time may use a list. */
#define TRACEKIT_GPU_SCOPE(list, ...) TRACEKIT_GPU_BLOCK_(list, __VA_ARGS__)

/* The same for a stretch that is not a block. Both ends must be in one list. */
#define TRACEKIT_GPU_BEGIN(list, ...) TRACEKIT_GPU_BEGIN_(list, __VA_ARGS__)
#define TRACEKIT_GPU_END(list) TRACEKIT_GPU_END_(list)

/* Adds to the counts of the frame in which the list's commands run. */
#define TRACEKIT_GPU_DRAWS(list, draws, primitives) TRACEKIT_GPU_DRAWS_(list, draws, primitives)

/* Says that the frame is held up by the GPU for the rest of the block, as in vkWaitForFences. It
 * tells GPU-bound frames from CPU-bound ones where the two do not overlap fully. */
#define TRACEKIT_GPU_WAITING() TRACEKIT_GPU_WAITING_()

/* The low-level interface. Name a breadcrumb as its commands are recorded, keep the name beside the
 * queries, and report its edges, in the order of execution, once the timestamps are in. Times are
 * CLOCK_MONOTONIC nanoseconds, or 0 where the driver gave none. One thread at a time may use a
 * queue. */

/* Fills in a tracekit_gpu_name, which is plain data and may be copied. The rest is as above. */
#define TRACEKIT_GPU_NAME(out, ...) TRACEKIT_GPU_NAME_(out, __VA_ARGS__)

typedef struct tracekit_gpu_queue tracekit_gpu_queue;

/* Zero is each field's default. Set `size` to sizeof(tracekit_gpu_queue_options). */
typedef struct tracekit_gpu_queue_options {
    size_t size;
    const char *name; /* by default from the rest, such as "Compute 1" */
    tracekit_gpu_queue_type type;
    uint32_t index; /* among the GPU's queues of this type */
    uint32_t gpu;
    const char *gpu_name;
} tracekit_gpu_queue_options;

/* A wait for a value is ended by the first signal to reach it. A binary fence's value is 0. */
typedef struct tracekit_gpu_fence {
    uint64_t id, value;
} tracekit_gpu_fence;

typedef struct tracekit_gpu_marker {
    const tracekit_gpu_name *name;
    tracekit_gpu_progress progress;
    uint32_t depth;
    bool inferred; /* from its neighbours: it may or may not be the one in flight */
} tracekit_gpu_marker;

#if TRACEKIT_ENABLED

/* Any thread, at any time: a queue belongs to every recording. NULL when memory is short. */
TRACEKIT_API tracekit_gpu_queue *
tracekit_gpu_create_queue(const tracekit_gpu_queue_options *options);
TRACEKIT_API void tracekit_gpu_destroy_queue(tracekit_gpu_queue *queue);

TRACEKIT_API void tracekit_gpu_begin(tracekit_gpu_queue *queue, const tracekit_gpu_name *name,
                                     uint64_t time_ns);
TRACEKIT_API void tracekit_gpu_end(tracekit_gpu_queue *queue, uint64_t time_ns);

/* Submitted work nests apart from breadcrumbs. `submitted_ns` is when the CPU submitted it, or 0.
 */
TRACEKIT_API void tracekit_gpu_begin_work(tracekit_gpu_queue *queue, uint64_t time_ns,
                                          uint64_t submitted_ns);
TRACEKIT_API void tracekit_gpu_end_work(tracekit_gpu_queue *queue, uint64_t time_ns);

TRACEKIT_API void tracekit_gpu_signal(tracekit_gpu_queue *queue, uint64_t time_ns,
                                      tracekit_gpu_fence fence);
/* The queue had work, but was held up: for these fences, if they are known. */
TRACEKIT_API void tracekit_gpu_wait(tracekit_gpu_queue *queue, uint64_t begin_ns, uint64_t end_ns,
                                    const tracekit_gpu_fence *fences, size_t count);

TRACEKIT_API void tracekit_gpu_count(tracekit_gpu_queue *queue, uint64_t draws,
                                     uint64_t primitives);
/* Ends one of the queue's frames, and writes its counts. A span may cross one frame boundary; one
 * that reaches a second is taken to have lost its end. */
TRACEKIT_API void tracekit_gpu_end_frame(tracekit_gpu_queue *queue, uint64_t time_ns);

/* Says where a queue has stood since a time, with its breadcrumbs in the order of execution. It is
 * in the profile at once, and holds until the queue is said to be moving. */
TRACEKIT_API void tracekit_gpu_stalled(tracekit_gpu_queue *queue, uint64_t since_ns,
                                       bool device_lost, const tracekit_gpu_marker *markers,
                                       size_t count);
TRACEKIT_API void tracekit_gpu_moving(tracekit_gpu_queue *queue);

#else

#define tracekit_gpu_create_queue(...) TRACEKIT_GPU_NONE_(tracekit_gpu_queue, __VA_ARGS__)
#define tracekit_gpu_destroy_queue TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_begin TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_end TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_begin_work TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_end_work TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_signal TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_wait TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_count TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_end_frame TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_stalled TRACEKIT_GPU_UNUSED_
#define tracekit_gpu_moving TRACEKIT_GPU_UNUSED_

#endif
#endif
