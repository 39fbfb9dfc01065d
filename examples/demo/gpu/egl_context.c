#include "egl_context.h"

#include "passes.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dlfcn.h>

static void *library;
static EGLDisplay display;
static EGLContext context;

#define EGL(name) ((__typeof__(&egl##name))dlsym(library, "egl" #name))

/* Mesa has a platform for working without a window; other drivers do so on their default one. */
static bool open_display(void) {
    display = EGL(GetPlatformDisplay)(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (display && EGL(Initialize)(display, NULL, NULL))
        return true;
    display = EGL(GetDisplay)(EGL_DEFAULT_DISPLAY);
    return display && EGL(Initialize)(display, NULL, NULL);
}

static bool open_context(bool es) {
    if (!(library = dlopen("libEGL.so.1", RTLD_NOW)))
        return gpu_failure("%s; install EGL (libegl1)", dlerror());
    if (!EGL(GetPlatformDisplay) || !open_display())
        return gpu_failure("there is no EGL 1.5 driver; install one, such as libegl-mesa0 and "
                           "libgl1-mesa-dri");
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, es ? 0 : 3,
                              EGL_NONE};
    if (EGL(BindAPI)(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) &&
        (context = EGL(CreateContext)(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version)) &&
        EGL(MakeCurrent)(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        return true;
    gpu_failure("EGL cannot make an %s context without a window (error %#x)",
                es ? "OpenGL ES 3.0" : "OpenGL 3.3", (unsigned)EGL(GetError)());
    egl_context_close();
    return false;
}

tracekit_gl_loader egl_context_open(bool es) {
    return open_context(es) ? EGL(GetProcAddress) : NULL;
}

void egl_context_close(void) {
    EGL(MakeCurrent)(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    if (context)
        EGL(DestroyContext)(display, context);
    context = EGL_NO_CONTEXT;
    EGL(Terminate)(display);
    EGL(ReleaseThread)();
}
