/* export_workload FILE SCOPES: writes a profile of four threads, with a sample for every 20 scopes
 * from 20,000 distinct stacks that are about 30 deep. */
#include "format/sample_records.h"
#include "synth.h"

#include <stdio.h>

enum { THREADS = 4, SITES = 200, FUNCTIONS = 2000, STACKS = 20000, DEPTH = 30, CHUNK = 100000 };

static uint64_t functions[FUNCTIONS];

/* Stacks share their outer frames, as a real program's do. */
static void add_sample(struct synth *synth, uint32_t thread, uint64_t time, uint64_t stack) {
    uint64_t frames[DEPTH];
    for (unsigned i = 0; i < DEPTH; i++)
        frames[i] = functions[((stack >> i / 2) * 31 + i * 67) % FUNCTIONS];
    synth_record(synth, thread, time,
                 &(struct tk_record){.kind = TK_RECORD_SAMPLE,
                                     TK_FIELDS(1000000, 1),
                                     .frames = frames,
                                     .frame_count = DEPTH});
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    struct synth *synth = synth_open(argv[1]);
    char name[64];
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        snprintf(name, sizeof name, "engine::System%u::update(float)", i);
        functions[i] = synth_function(synth, name);
        snprintf(name, sizeof name, "part%u", i);
        if (i < SITES)
            synth_site(synth, name, "");
        if (i < THREADS)
            synth_thread(synth, name);
    }
    uint64_t time = 0, random = 1, count = strtoull(argv[2], NULL, 10);
    for (uint64_t i = 0; i < count; i += 2) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        uint32_t thread = 1 + (uint32_t)(random >> 62), site = 1 + (random >> 40) % (SITES - 1);
        synth_begin(synth, thread, time += 100, site);
        synth_begin(synth, thread, time += 100, site + 1);
        if (i % 20 == 0)
            add_sample(synth, thread, time, (random >> 20) % STACKS);
        synth_end(synth, thread, time += random >> 32 & 1023);
        synth_end(synth, thread, time += 100);
        if (i % CHUNK == 0)
            synth_cut(synth, ++time);
    }
    synth_close(synth, time + 1);
    return 0;
}
