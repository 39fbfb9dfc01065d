#include "planted.h"

#include "format/gpu_records.h"
#include "format/memory_records.h"
#include "format/sample_records.h"
#include "format/wait_records.h"
#include "synth.h"

#define US(time) ((time)*UINT64_C(1000))
#define GPU_US(time) (SYNTH_START_MONOTONIC + US(time))
#define TEXT(literal) .text = (literal), .text_size = sizeof(literal) - 1
#define RECORD(thread, time, ...) \
    synth_record(synth, (thread), US(time), &(struct tk_record){__VA_ARGS__})

enum { MAIN = 1, WORKER };

static struct synth *synth;
static uint64_t step_stack[2], odd_stack[2], decode_stack[2];

static uint32_t site(const char *name) {
    return synth_site(synth, name, "");
}

static void define_stacks(void) {
    step_stack[1] = decode_stack[1] = synth_function(synth, "main");
    odd_stack[1] = step_stack[1] | TK_FRAME_GUESSED;
    odd_stack[0] = synth_function(synth, ODD_NAME);
    decode_stack[0] = synth_function(synth, "decode");
    step_stack[0] = decode_stack[0] + 1000;
    const struct tk_symbol_level levels[] = {{"dot", "vector.h", 7, 5},
                                             {"step", "world.c", 42, 40}};
    struct tk_definition out;
    synth_define(synth, tk_encode_symbol(&out, &(struct tk_symbol){step_stack[0], 2, levels}));
    synth_define(synth, tk_encode_property(&out, "program", "game"));
    synth_define(synth, tk_encode_property(&out, TK_PROPERTY_SAMPLE_VALUES, "page-faults"));
}

static void sample(uint32_t thread, uint64_t time, const uint64_t *stack, uint64_t weight) {
    uint64_t fields[TK_SAMPLE_FIELDS];
    tk_encode_sample(&(struct tk_sample){weight, 1, false, 1 << TK_SAMPLE_PAGE_FAULTS, {3}},
                     fields);
    RECORD(thread, time, .kind = TK_RECORD_SAMPLE, .fields = fields,
           .field_count = TK_SAMPLE_FIELDS, .frames = stack, .frame_count = 2);
}

static void plant_frames(void) {
    uint32_t update = site("update"), physics = synth_site(synth, "physics", "simulation");
    uint32_t odd = site(ODD_NAME), set = site("frame"), entities = site("entities");
    RECORD(MAIN, 1000, .kind = TK_RECORD_FRAME, TK_FIELDS(set, 0));
    for (uint64_t frame = 1; frame <= 10; frame++) {
        uint64_t start = frame * 1000;
        synth_begin(synth, MAIN, US(start), update);
        synth_begin(synth, MAIN, US(start + 100), physics);
        sample(MAIN, start + 200, step_stack, STEP_WEIGHT_NS);
        if (frame == 1)
            RECORD(MAIN, start + 300, .kind = TK_RECORD_SCOPE_TEXT, TEXT("level one"));
        synth_end(synth, MAIN, US(start + 400));
        RECORD(MAIN, start + 500, .kind = TK_RECORD_COUNTER, TK_FIELDS(entities, frame - 3));
        synth_end(synth, MAIN, US(start + 600));
        synth_begin(synth, MAIN, US(start + 700), odd);
        sample(MAIN, start + 800, odd_stack, ODD_WEIGHT_NS);
        synth_end(synth, MAIN, US(start + 900));
        RECORD(MAIN, start + 1000, .kind = TK_RECORD_FRAME, TK_FIELDS(set, frame));
    }
}

static void plant_worker(void) {
    const uint64_t one_and_a_half = 0x3ff8000000000000;
    synth_begin(synth, WORKER, US(1500), site("load"));
    RECORD(WORKER, 1600, .kind = TK_RECORD_SCOPE_VALUE, TK_FIELDS(one_and_a_half));
    RECORD(WORKER, 1700, .kind = TK_RECORD_MESSAGE, TEXT(ODD_NAME));
    RECORD(WORKER, 1800, .kind = TK_RECORD_COUNTER_REAL, TK_FIELDS(site("ratio"), one_and_a_half));
    RECORD(WORKER, 1900, .kind = TK_RECORD_EVENT, TEXT("size\0file\0a.png\0"),
           TK_FIELDS(site("read"), TK_EVENT_INT | TK_EVENT_TEXT << TK_EVENT_TYPE_BITS, -5, 0),
           .frames = decode_stack, .frame_count = 2);
    RECORD(WORKER, 2000, .kind = TK_RECORD_ALLOC, TK_FIELDS(0, 0x1000, 100), .frames = decode_stack,
           .frame_count = 2);
    RECORD(WORKER, 2100, .kind = TK_RECORD_ALLOC, TK_FIELDS(0, 0x2000, 28), .frames = step_stack,
           .frame_count = 2);
    RECORD(WORKER, 2200, .kind = TK_RECORD_FREE, TK_FIELDS(0, 0x1000));
    RECORD(WORKER, 2300, .kind = TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_IN, 2));
    uint32_t lock = site("queue");
    RECORD(WORKER, 2400, .kind = TK_RECORD_LOCK_WAIT, TK_FIELDS(0x3000, lock),
           .frames = decode_stack, .frame_count = 2);
    RECORD(WORKER, 2500, .kind = TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_BLOCKED, 2));
    RECORD(WORKER, 2600, .kind = TK_RECORD_SWITCH, TK_FIELDS(TK_SWITCH_IN, 2));
    RECORD(WORKER, 2700, .kind = TK_RECORD_LOCK_ACQUIRED, TK_FIELDS(0x3000, lock));
    RECORD(WORKER, 2800, .kind = TK_RECORD_LOCK_RELEASE, TK_FIELDS(0x3000));
    RECORD(WORKER, 2900, .kind = TK_RECORD_LOST_SAMPLES, TK_FIELDS(4, US(4), 0));
    sample(WORKER, 5000, decode_stack, DECODE_WEIGHT_NS);
    synth_end(synth, WORKER, US(9500));
    synth_fiber_enter(synth, WORKER, US(9600), 77, "script");
    synth_fiber_leave(synth, WORKER, US(9700));
    synth_begin(synth, WORKER, US(10000), site("hang"));
    RECORD(MAIN, 11100, .kind = TK_RECORD_FLOW_SUBMIT, TK_FIELDS(9, site("bake")));
    RECORD(WORKER, 11200, .kind = TK_RECORD_FLOW_BEGIN, TK_FIELDS(9));
    RECORD(WORKER, 11300, .kind = TK_RECORD_FLOW_END, TK_FIELDS(9));
}

static void plant_gpu(void) {
    static const uint64_t fence[] = {5, 1};
    synth_define(synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                            TK_FIELDS(1, 0, 0, 0),
                                            TEXT("graphics\0card\0")});
    synth_define(synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                            TK_FIELDS(2, 0, 1, 0),
                                            TEXT("compute\0card\0")});
    RECORD(MAIN, 11400, .kind = TK_RECORD_GPU_WORK, TK_FIELDS(1, GPU_US(11400), US(300), 0, 1, 0));
    RECORD(MAIN, 11400, .kind = TK_RECORD_GPU_BREADCRUMB,
           TK_FIELDS(1, GPU_US(11400), US(300), site("scene"), 2, 0));
    RECORD(MAIN, 11450, .kind = TK_RECORD_GPU_BREADCRUMB,
           TK_FIELDS(1, GPU_US(11450), US(100), site("shadows"), 3, 1));
    RECORD(MAIN, 11500, .kind = TK_RECORD_GPU_WAIT, TK_FIELDS(2, GPU_US(11500), GPU_US(11750)),
           .text = (const char *)fence, .text_size = sizeof fence);
    RECORD(MAIN, 11700, .kind = TK_RECORD_GPU_SIGNAL,
           TK_FIELDS(1, GPU_US(11700), fence[0], fence[1]));
}

void plant_profile(const char *path) {
    synth = synth_open(path);
    synth_thread(synth, "main");
    synth_thread(synth, "worker");
    define_stacks();
    plant_frames();
    plant_worker();
    plant_gpu();
    synth_cut(synth, US(3250));
    synth_cut(synth, US(7000));
    synth_close(synth, US(12000));
}
