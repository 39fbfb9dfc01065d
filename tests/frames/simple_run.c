#include "simple_run.h"

#include "synth.h"

void write_simple_run(const char *path, const struct simple_run *plan) {
    struct synth *synth = synth_open(path);
    uint32_t thread = synth_thread(synth, "main"), set = synth_site(synth, "frame", "");
    uint32_t work = synth_site(synth, plan->scope ? plan->scope : "work", "game");
    uint32_t wait = synth_site(synth, "wait", ""), heap = synth_site(synth, "heap", "");
    uint64_t time = 0;
    for (size_t frame = 0; frame <= plan->frames; frame++) {
        if (frame) {
            synth_record(
                synth, thread, time,
                &(struct tk_record){.kind = TK_RECORD_COUNTER_BYTES, TK_FIELDS(heap, frame << 20)});
            synth_begin(synth, thread, time, work);
            time += (uint64_t)((plan->length_ms ? plan->length_ms(frame) : plan->usual_ms) * 1e6);
            if (plan->wait_ms > 0) {
                synth_begin(synth, thread, time - (uint64_t)(plan->wait_ms * 1e6), wait);
                synth_end(synth, thread, time);
            }
            synth_end(synth, thread, time);
        }
        if (!plan->unmarked)
            synth_record(synth, thread, time,
                         &(struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(set, frame)});
        if (frame % 16 == 15)
            synth_cut(synth, time);
    }
    synth_close(synth, time + 1);
}
