/* A renderer on a graphics API, for --gpu. Each is built where its API's headers are installed. */
#ifndef DEMO_GPU_BACKEND_H
#define DEMO_GPU_BACKEND_H

#include "draw_list.h"

#include <stdbool.h>

/* Called from the main thread. A function that fails has printed why. */
struct gpu_backend {
    /* With `hang`, one of the first frames has a pass that never finishes. */
    bool (*open)(bool hang);
    bool (*draw_frame)(unsigned frame, const struct draw_list *list);
    /* Also after a failed draw_frame, but not after a failed open. */
    void (*close)(void);
};

extern const struct gpu_backend vulkan_backend; /* with DEMO_HAS_VULKAN */
extern const struct gpu_backend gl_backend;     /* with DEMO_HAS_GL */

#endif
