/* Breadcrumbs on a real OpenGL ES context. Prints how deep its debug groups went, and GL's error.
 */
#include "egl_context.h"

#include <stdio.h>

int main(void) {
    tracekit_gl_loader find = egl_context_open(true);
    if (!find)
        return 1;
    tracekit_error error;
    tracekit_gl *gl = tracekit_gl_create(
        &(tracekit_gl_options){.size = sizeof(tracekit_gl_options), .get_proc_address = find},
        &error);
    if (!gl)
        return fprintf(stderr, "%s\n", error.message), 1;
    int depth = 0;
    for (int frame = 0; frame < 10; frame++) {
        TRACEKIT_GPU_SCOPE(tracekit_gl_list(gl), "frame %d", frame);
        TRACEKIT_GPU_SCOPE(tracekit_gl_list(gl), "inner");
        ((void (*)(unsigned, int *))find("glGetIntegerv"))(0x826D, &depth);
        tracekit_gl_frame(gl);
    }
    find("glFinish")();
    tracekit_gl_destroy(gl);
    printf("depth %d, error %u\n", depth, ((unsigned (*)(void))find("glGetError"))());
    egl_context_close();
    return 0;
}
