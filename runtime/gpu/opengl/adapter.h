/* The OpenGL and OpenGL ES adapter. It never calls glGetError or raises an error, and leaves the
 * context's state as it found it. The few names that it needs are here, so it needs no GL header.
 */
#ifndef TK_RUNTIME_GPU_OPENGL_ADAPTER_H
#define TK_RUNTIME_GPU_OPENGL_ADAPTER_H

#include "runtime/gpu/clock.h"
#include "runtime/gpu/run.h"

#include <tracekit/opengl.h>

enum {
    GL_RENDERER = 0x1F01,
    GL_VERSION = 0x1F02,
    GL_EXTENSIONS = 0x1F03,
    GL_NUM_EXTENSIONS = 0x821D,
    GL_DEBUG_SOURCE_APPLICATION = 0x824A,
    GL_QUERY_COUNTER_BITS = 0x8864,
    GL_QUERY_RESULT = 0x8866,
    GL_QUERY_RESULT_AVAILABLE = 0x8867,
    GL_TIMESTAMP = 0x8E28,
    GL_GPU_DISJOINT = 0x8FBB,
    GL_QUERY_BUFFER = 0x9192,
    GL_QUERY_BUFFER_BINDING = 0x9193
};

/* Edges that are read together: results arrive in order, so the last query speaks for all. */
struct tk_gl_group {
    size_t size;
    uint32_t last_query;
    bool disjoint;
    /* The frame that ends here: when it was marked (0 for none), and in which recording. */
    uint64_t frame_ns;
    uint32_t recording;
    bool shown;
    uint64_t draws, primitives;
};

struct tracekit_gl {
    struct tk_gpu_list list;
    struct tk_gl_group open;
    size_t grouped; /* bytes of edges */
    size_t stale;   /* bytes of edges from before `recording` */
    uint32_t recording;
    TK_ARRAY(struct tk_gl_group) groups;
    TK_ARRAY(uint32_t) free_queries; /* with room for all */
    size_t query_count;
    unsigned frames_open; /* frame boundaries that the outermost breadcrumb has crossed */
    tracekit_gpu_queue *queue;
    struct tk_gpu_clock clock;
    struct tk_gpu_scale scale; /* of the work that is being reported */
    uint64_t work_end;         /* so far; 0 if it is not timed */
    uint32_t reported_depth;
    struct tk_gpu_run_space run;
    bool always, is_es, clock_reads;

    const char *(*GetString)(unsigned name);
    const char *(*GetStringi)(unsigned name, unsigned index);
    void (*GetIntegerv)(unsigned name, int *value);
    void (*GetInteger64v)(unsigned name, uint64_t *value);
    void (*GenQueries)(int count, uint32_t *queries);
    void (*DeleteQueries)(int count, const uint32_t *queries);
    void (*QueryCounter)(uint32_t query, unsigned target);
    void (*GetQueryiv)(unsigned target, unsigned name, int *value);
    void (*GetQueryObjectui64v)(uint32_t query, unsigned name, uint64_t *value);
    void (*BindBuffer)(unsigned target, unsigned buffer); /* where there are query buffers */
    void (*PushDebugGroup)(unsigned source, unsigned id, int length, const char *message);
    void (*PopDebugGroup)(void);
};

void tk_gl_push(tracekit_gpu_list *list, void *site, uint32_t size);
void tk_gl_pop(tracekit_gpu_list *list);
bool tk_gl_read_clock(void *gl, uint64_t *ticks);

#endif
