/* GPU breadcrumbs on OpenGL 3.3 or ARB_timer_query, and on OpenGL ES with EXT_disjoint_timer_query.
 * It needs no GL header. Use an adapter and its list only where its context is current. Each
 * function allows a NULL adapter, and none waits for the GPU. */
#ifndef TRACEKIT_OPENGL_H
#define TRACEKIT_OPENGL_H

#include "gpu.h"

typedef struct tracekit_gl tracekit_gl;

/* As eglGetProcAddress or glfwGetProcAddress. It must find core functions too. */
typedef void (*tracekit_gl_function)(void);
typedef tracekit_gl_function (*tracekit_gl_loader)(const char *name);

/* Zero is each field's default. Set `size` to sizeof(tracekit_gl_options). */
typedef struct tracekit_gl_options {
    size_t size;
    tracekit_gl_loader get_proc_address; /* required */
    const char *name;                    /* of the context's queue */
    uint32_t gpu, index;
    bool always; /* emit debug groups while nothing is being recorded, too */
} tracekit_gl_options;

#if TRACEKIT_ENABLED

/* One for each context. It fails, and says why, if the context has no timestamps. */
TRACEKIT_API tracekit_gl *tracekit_gl_create(const tracekit_gl_options *options,
                                             tracekit_error *error);
/* Reports the results that are in: after glFinish, all of them. */
TRACEKIT_API void tracekit_gl_destroy(tracekit_gl *gl);

/* For the macros. It lasts as long as the adapter. */
TRACEKIT_API tracekit_gpu_list *tracekit_gl_list(tracekit_gl *gl);

/* Ends a frame, as at a swap, and reports the results that are in. */
TRACEKIT_API void tracekit_gl_frame(tracekit_gl *gl);
/* Only reports the results that are in: for a context without frames, or before tracekit_stop(). */
TRACEKIT_API void tracekit_gl_collect(tracekit_gl *gl);

#else

#define tracekit_gl_create(options, error) \
    ((void)tracekit_disabled_(error), TRACEKIT_GPU_NONE_(tracekit_gl, options))
#define tracekit_gl_destroy TRACEKIT_GPU_UNUSED_
#define tracekit_gl_list(gl) TRACEKIT_GPU_NONE_(tracekit_gpu_list, gl)
#define tracekit_gl_frame TRACEKIT_GPU_UNUSED_
#define tracekit_gl_collect TRACEKIT_GPU_UNUSED_

#endif
#endif
