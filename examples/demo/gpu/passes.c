#include "passes.h"

#include <stdarg.h>
#include <stdio.h>
#include <tracekit/tracekit.h>

enum { CASCADES = 3 };

static const struct viewport whole = {0, 0, TARGET_SIZE};

static void draw(const struct renderer *renderer, tracekit_gpu_list *list, enum material material,
                 int cascade, size_t squares) {
    const int half = TARGET_SIZE / 2;
    const struct viewport quarter = {cascade % 2 * half, cascade / 2 * half, half};
    renderer->draw(material, cascade, cascade == NO_CASCADE ? whole : quarter, squares);
    TRACEKIT_GPU_DRAWS(list, 1, 2 * squares);
}

/* Furthest first, as there is no depth buffer. */
static size_t upload(const struct renderer *renderer, tracekit_gpu_list *list,
                     const struct draw_list *visible) {
    TRACEKIT_SCOPE("upload spheres");
    TRACEKIT_GPU_SCOPE(list, "Upload");
    static struct draw spheres[MAX_SPHERES];
    size_t count = visible->count < MAX_SPHERES ? visible->count : MAX_SPHERES;
    for (size_t i = 0; i < count; i++)
        spheres[i] = visible->draws[count - 1 - i];
    if (count)
        renderer->upload(spheres, count);
    return count;
}

static void render_shadows(const struct renderer *renderer, tracekit_gpu_list *list, size_t count) {
    TRACEKIT_SCOPE("record shadows");
    TRACEKIT_GPU_SCOPE(list, "Shadows");
    renderer->begin_pass(SHADOW_MAP);
    for (int cascade = 0; cascade < CASCADES; cascade++) {
        TRACEKIT_GPU_SCOPE(list, "Shadow cascade %d", cascade);
        draw(renderer, list, SHADOW, cascade, count);
    }
    renderer->end_pass();
}

static void render_scene(const struct renderer *renderer, tracekit_gpu_list *list, size_t count) {
    TRACEKIT_SCOPE("record scene");
    TRACEKIT_GPU_SCOPE(list, "Scene");
    renderer->begin_pass(SCENE);
    TRACEKIT_GPU_BEGIN(list, "Sky");
    draw(renderer, list, SKY, NO_CASCADE, 1);
    TRACEKIT_GPU_END(list);
    TRACEKIT_GPU_BEGIN(list, "Spheres");
    draw(renderer, list, SPHERES, NO_CASCADE, count);
    TRACEKIT_GPU_END(list);
    renderer->end_pass();
}

static void tone_map(const struct renderer *renderer, tracekit_gpu_list *list) {
    TRACEKIT_SCOPE("record tone map");
    TRACEKIT_GPU_SCOPE(list, "Tone map");
    renderer->begin_pass(SCREEN);
    draw(renderer, list, TONE_MAP, NO_CASCADE, 1);
    renderer->end_pass();
}

void render_passes(const struct renderer *renderer, tracekit_gpu_list *list,
                   const struct draw_list *visible) {
    size_t count = upload(renderer, list, visible);
    render_shadows(renderer, list, count);
    render_scene(renderer, list, count);
    if (renderer->hang) {
        TRACEKIT_GPU_SCOPE(list, "stuck");
        renderer->hang();
    }
    tone_map(renderer, list);
}

bool gpu_failure(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tracekit-demo: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}
