#include "planted.h"

#include "synth.h"

#include "format/sample_records.h"

static void plant_faults(struct synth *synth, uint32_t thread, uint64_t time) {
    static struct tk_definition out;
    struct tk_site site = {synth_site(synth, "", ""), 7, 0, "", "play", "game.c", ""};
    synth_define(synth, tk_encode_site(&out, &site));
    synth_define(synth, tk_encode_property(&out, "limit.test", "This machine allows nothing."));
    for (int i = 0; i < 2; i++)
        synth_record(synth, thread, time,
                     &(struct tk_record){.kind = TK_RECORD_STRAY_END, TK_FIELDS(site.id)});
    synth_record(synth, thread, time,
                 &(struct tk_record){.kind = TK_RECORD_LOST_EVENTS, TK_FIELDS(5)});
}

static void plant_scope(struct synth *synth, uint32_t thread, uint32_t site, uint64_t begin,
                        uint64_t length) {
    synth_begin(synth, thread, begin, site);
    synth_end(synth, thread, begin + length);
}

void plant_profile(const char *path, bool open) {
    struct synth *synth = synth_open(path);
    uint32_t game = synth_thread(synth, "main"), first = synth_thread(synth, "worker 1"),
             second = synth_thread(synth, "worker 2");
    uint32_t frame = synth_site(synth, "frame", ""), update = synth_site(synth, "update", ""),
             job = synth_site(synth, "job", ""), odd = synth_site(synth, ODD_NAME, "");
    uint64_t stack[] = {synth_function(synth, "simulate"), synth_function(synth, "main")};
    uint64_t now = MS;
    for (uint64_t number = 0;; number++) {
        synth_record(synth, game, now,
                     &(struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(frame, number)});
        if (number == 100)
            break;
        uint64_t length = number + 1 == 50 ? 60 * MS : 10 * MS;
        plant_scope(synth, game, update, now + MS, length - 4 * MS);
        plant_scope(synth, first, job, now + MS, 2 * MS);
        plant_scope(synth, second, odd, now + MS, MS);
        for (uint64_t at = 3 * MS / 2; at < length - 3 * MS; at += MS)
            synth_record(
                synth, game, now + at,
                &(struct tk_record){
                    .kind = TK_RECORD_SAMPLE, TK_FIELDS(MS), .frames = stack, .frame_count = 2});
        now += length;
        if (number % 10 == 9)
            synth_cut(synth, now - MS);
    }
    plant_faults(synth, game, now);
    if (open) {
        synth_begin(synth, game, now, synth_site(synth, "quit", ""));
        synth_begin(synth, game, now + MS, synth_site(synth, "flush", ""));
    }
    synth_close(synth, now + 3 * MS);
}

json_t *parse(const char *text) {
    static json_t *kept;
    json_error_t error;
    json_t *value = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(value, "%s in: %.2000s", error.text, text);
    kept = kept ? kept : json_array();
    json_array_append_new(kept, value);
    return value;
}
