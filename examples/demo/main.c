/* A small headless engine, instrumented as a game would be. */
#include "culling.h"
#include "heap.h"
#include "jobs.h"
#include "options.h"
#include "overlay.h"
#include "rasteriser.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <tracekit/tracekit.h>

struct engine {
    struct options options;
    struct world world;
    struct texture texture;
    struct draw_list visible;
    struct screen *screen;
};

static void create_engine(struct engine *engine) {
    TRACEKIT_SCOPE("start-up");
    physics_create(&engine->world, engine->options.bodies);
    engine->visible.draws = heap_allocate(engine->world.count, sizeof *engine->visible.draws);
    engine->screen = heap_allocate(1, sizeof *engine->screen);
    assets_stream(&engine->texture, 0);
}

static void destroy_engine(struct engine *engine) {
    assets_unload(&engine->texture);
    heap_free(engine->screen);
    heap_free(engine->visible.draws);
    physics_destroy(&engine->world);
}

static bool run_frame(struct engine *engine, unsigned frame) {
    if (!engine->options.no_streaming)
        assets_stream(&engine->texture, frame);
    physics_step(&engine->world);
    cull(&engine->world, (float)(frame % 1257) * 0.005f, &engine->visible);
    rasterise(engine->screen, &engine->visible, &engine->texture);
    return !engine->options.gpu || engine->options.gpu->draw_frame(frame, &engine->visible);
}

static bool run_frames(struct engine *engine) {
    const struct options *options = &engine->options;
    if (options->gpu && !options->gpu->open(options->gpu_hang))
        return false;
    struct overlay overlay = {0};
    bool running = !options->overlay || overlay_open(&overlay);
    for (unsigned frame = 0; running && frame < options->frames; frame++) {
        running = run_frame(engine, frame);
        if (options->overlay)
            overlay_update(&overlay);
        TRACEKIT_FRAME();
    }
    overlay_close(&overlay);
    if (options->gpu)
        options->gpu->close();
    return running;
}

static bool print_result(const struct engine *engine) {
    const struct options *options = &engine->options;
    printf("%u frames of %u spheres; the last image's checksum is %08x\n", options->frames,
           options->bodies, screen_checksum(engine->screen));
    if (!options->screenshot || screen_save(engine->screen, options->screenshot))
        return true;
    fprintf(stderr, "tracekit-demo: cannot write %s: %s\n", options->screenshot, strerror(errno));
    return false;
}

int main(int argc, char **argv) {
    struct engine engine = {.options = options_parse(argc, argv)};
    TRACEKIT_THREAD_NAME("main");
    if (!jobs_start(engine.options.workers)) {
        fprintf(stderr, "tracekit-demo: cannot start a worker thread: %s\n", strerror(errno));
        return 2;
    }
    create_engine(&engine);
    bool succeeded = run_frames(&engine) && print_result(&engine);
    jobs_stop();
    destroy_engine(&engine);
    return succeeded ? 0 : 2;
}
