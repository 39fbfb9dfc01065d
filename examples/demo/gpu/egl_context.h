/* An OpenGL or OpenGL ES context with no window. EGL is opened at run time. */
#ifndef DEMO_GPU_EGL_CONTEXT_H
#define DEMO_GPU_EGL_CONTEXT_H

#include <tracekit/opengl.h>

/* Makes one current: OpenGL 3.3 or OpenGL ES 3.0, or later. NULL after printing why not. */
tracekit_gl_loader egl_context_open(bool es);
void egl_context_close(void);

#endif
