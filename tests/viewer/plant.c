/* plant OUT [slow | hostile | cut | crowd | source FILE]: writes a game's profile with known
 * contents.
 *
 * The first mark is at 10 ms, and 100 frames of 10 ms follow. In each, thread "main" runs "update",
 * with "physics" (4 ms) and "pathfind" (1 ms) inside it, then "render" (3 ms). Frame 40 is a hitch:
 * its pathfind takes 21 ms. Each scope has a sampled function inside, with a sample a millisecond.
 * There is also one of everything else that the viewer shows.
 *
 * slow: physics takes 5 ms, and the frame with it. hostile: every name ends in markup. cut: the
 * profile stops inside "render". crowd: 200 more threads each run one "animate" in frame 2. source:
 * the sampled functions are in FILE, not in game.c. */
#include "format/gpu_records.h"
#include "format/memory_records.h"
#include "format/sample_records.h"
#include "format/wait_records.h"
#include "synth.h"

#include <stdio.h>

#define MS UINT64_C(1000000)
#define HOSTILE "<img src=x onerror=alert(1)></script>\"'&amp;\xff"

enum { FRAMES = 100, HITCH = 40, MODULE = 1, GRAPHICS = 1, COMPUTE };

static struct synth *synth;
static const char *suffix = "", *source = "game.c";
static uint32_t main_thread, worker;
static uint64_t now, root, physics_ms = 4;

static struct {
    uint32_t frame, update, physics, pathfind, render, job, entities, lock, shadows;
} sites;

static struct { uint64_t solve, search, draw; } functions;

/* It lasts until the next call. */
static const char *named(const char *name) {
    static char text[256];
    snprintf(text, sizeof text, "%s%s", name, suffix);
    return text;
}

static uint64_t function_at(const char *name, uint32_t line) {
    struct tk_definition out;
    uint64_t frame = tk_frame(MODULE, 16 * (uint64_t)line);
    struct tk_symbol_level level = {named(name), source, line, line};
    synth_define(synth, tk_encode_symbol(&out, &(struct tk_symbol){frame, 1, &level}));
    return frame;
}

static void define_queue(uint64_t id, const char *name) {
    char text[512];
    int size = snprintf(text, sizeof text, "%s%cGPU%s", named(name), 0, suffix) + 1;
    synth_define(synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                            TK_FIELDS(id, 0, id - 1, 0),
                                            .text = text,
                                            .text_size = (uint32_t)size});
}

static void define_names(void) {
    struct tk_definition out;
    synth_define(synth, tk_encode_property(&out, "program", named("game")));
    synth_define(synth, tk_encode_property(&out, TK_PROPERTY_SAMPLE_INTERVAL, "1000000"));
    synth_define(synth, tk_encode_property(&out, TK_PROPERTY_SWITCHES, "exact"));
    struct tk_module_info module = {.id = MODULE, .size = 4096, .path = "game", .build_id = ""};
    synth_define(synth, tk_encode_module(&out, &module));
    main_thread = synth_thread(synth, named("main"));
    worker = synth_thread(synth, named("worker"));
    sites.frame = synth_site(synth, "frame", "");
    sites.update = synth_site(synth, named("update"), "");
    sites.physics = synth_site(synth, named("physics"), "");
    sites.pathfind = synth_site(synth, named("pathfind"), "");
    sites.render = synth_site(synth, named("render"), "");
    sites.job = synth_site(synth, named("animate"), "");
    sites.entities = synth_site(synth, named("entities"), "");
    sites.lock = synth_site(synth, named("world"), "");
    sites.shadows = synth_site(synth, named("shadows"), "");
    root = function_at("run_game", 1);
    functions.solve = function_at("solve", 2);
    functions.search = function_at("search", 3);
    functions.draw = function_at("draw", 4);
    define_queue(GRAPHICS, "Graphics");
    define_queue(COMPUTE, "Compute");
}

#define RECORD(thread, time, ...) \
    synth_record(synth, thread, time, &(struct tk_record){.kind = __VA_ARGS__})
#define STACK(function) .frames = (const uint64_t[]){function, root}, .frame_count = 2

static void work(uint32_t site, uint64_t function, uint64_t ms) {
    synth_begin(synth, main_thread, now, site);
    for (uint64_t end = now + ms * MS; now < end; now += MS)
        RECORD(main_thread, now + MS / 2, TK_RECORD_SAMPLE, TK_FIELDS(MS), STACK(function));
    synth_end(synth, main_thread, now);
}

/* From 1 to 3 ms into the frame, on a fiber. It frees its 1000 bytes, and leaks 24. */
static void run_job(uint64_t frame) {
    uint64_t address = frame << 16;
    RECORD(main_thread, now, TK_RECORD_FLOW_SUBMIT, TK_FIELDS(frame, sites.job));
    RECORD(worker, now + MS, TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_IN, 1));
    synth_fiber_enter(synth, worker, now + MS, 7, named("job fiber"));
    RECORD(worker, now + MS, TK_RECORD_FLOW_BEGIN, TK_FIELDS(frame));
    synth_begin(synth, worker, now + MS, sites.job);
    RECORD(worker, now + MS, TK_RECORD_ALLOC, TK_FIELDS(0, address, 1000), STACK(functions.solve));
    RECORD(worker, now + MS, TK_RECORD_ALLOC, TK_FIELDS(0, address + 4096, 24),
           STACK(functions.search));
    RECORD(worker, now + 2 * MS, TK_RECORD_LOCK_WAIT, TK_FIELDS(8, sites.lock));
    RECORD(worker, now + 5 * MS / 2, TK_RECORD_LOCK_ACQUIRED, TK_FIELDS(8, sites.lock));
    RECORD(worker, now + 3 * MS, TK_RECORD_LOCK_RELEASE, TK_FIELDS(8));
    RECORD(worker, now + 3 * MS, TK_RECORD_FREE, TK_FIELDS(0, address));
    synth_end(synth, worker, now + 3 * MS);
    RECORD(worker, now + 3 * MS, TK_RECORD_FLOW_END, TK_FIELDS(frame));
    synth_fiber_leave(synth, worker, now + 3 * MS);
    RECORD(worker, now + 3 * MS, TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_BLOCKED, 1));
}

/* Graphics waits 2 ms for Compute's work, then draws for 2 ms. */
static void run_gpu(uint64_t frame) {
    uint64_t begin = SYNTH_START_MONOTONIC + now, signal = begin + 2 * MS, fence[] = {1, frame};
    RECORD(main_thread, now, TK_RECORD_GPU_WORK, TK_FIELDS(COMPUTE, begin, 2 * MS, 0, frame));
    RECORD(main_thread, now, TK_RECORD_GPU_SIGNAL, TK_FIELDS(COMPUTE, signal, 1, frame));
    RECORD(main_thread, now, TK_RECORD_GPU_WAIT, TK_FIELDS(GRAPHICS, begin, signal),
           .text = (const char *)fence, .text_size = sizeof fence);
    RECORD(main_thread, now, TK_RECORD_GPU_BREADCRUMB,
           TK_FIELDS(GRAPHICS, signal, 2 * MS, sites.shadows, frame, 0, main_thread, begin + 1));
}

static void run_extra_thread(unsigned number) {
    char name[32];
    snprintf(name, sizeof name, "extra %u", number);
    uint32_t thread = synth_thread(synth, name);
    synth_begin(synth, thread, now, sites.job);
    synth_end(synth, thread, now + 5 * MS);
}

static void run_frame(uint64_t frame) {
    const char *message = named("level loaded");
    if (frame == HITCH)
        RECORD(main_thread, now, TK_RECORD_MESSAGE, .text = message,
               .text_size = (uint32_t)strlen(message));
    RECORD(main_thread, now, TK_RECORD_COUNTER, TK_FIELDS(sites.entities, 1000 + frame));
    run_job(frame);
    run_gpu(frame);
    synth_begin(synth, main_thread, now, sites.update);
    work(sites.physics, functions.solve, physics_ms);
    work(sites.pathfind, functions.search, frame == HITCH ? 21 : 1);
    synth_end(synth, main_thread, now);
    work(sites.render, functions.draw, 3);
    now += 2 * MS;
    RECORD(main_thread, now, TK_RECORD_FRAME, TK_FIELDS(sites.frame, frame));
}

int main(int count, char **words) {
    const char *variant = count > 2 ? words[2] : "";
    if (count < 2)
        return 2;
    if (strcmp(variant, "slow") == 0)
        physics_ms++;
    if (strcmp(variant, "hostile") == 0)
        suffix = HOSTILE;
    if (count > 3)
        source = words[3];
    synth = synth_open(words[1]);
    define_names();
    now = 10 * MS;
    RECORD(main_thread, now, TK_RECORD_FRAME, TK_FIELDS(sites.frame, 0));
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        for (unsigned i = 1; frame == 2 && i <= 200 && strcmp(variant, "crowd") == 0; i++)
            run_extra_thread(i);
        run_frame(frame);
        if (frame % 10 == 0)
            synth_cut(synth, now);
    }
    if (strcmp(variant, "cut") != 0) {
        synth_close(synth, now + 10 * MS);
        return 0;
    }
    synth_begin(synth, main_thread, now, sites.render);
    synth_cut(synth, now + 10 * MS);
    return 0;
}
