/* A frame's passes, written once for both APIs. */
#ifndef DEMO_GPU_PASSES_H
#define DEMO_GPU_PASSES_H

#include "draw_list.h"

#include <tracekit/gpu.h>

enum { TARGET_SIZE = 256, MAX_SPHERES = 4096, NO_CASCADE = -1 };

/* Each pass samples the target of the one before. */
enum target { SHADOW_MAP, SCENE, SCREEN, TARGETS };
enum material { SHADOW, SKY, SPHERES, TONE_MAP, MATERIALS };

struct viewport {
    int x, y, size;
};

struct renderer {
    void (*upload)(const struct draw *spheres, size_t count);
    void (*begin_pass)(enum target target);
    void (*draw)(enum material material, int cascade, struct viewport viewport, size_t squares);
    void (*end_pass)(void);
    void (*hang)(void); /* NULL in a frame that should finish */
};

void render_passes(const struct renderer *renderer, tracekit_gpu_list *list,
                   const struct draw_list *visible);

static inline bool draws_spheres(enum material material) {
    return material == SHADOW || material == SPHERES;
}

/* Prints why the GPU cannot be used, and returns false. */
bool gpu_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
