#include "planted.h"

#include "base/text.h"

#include <inttypes.h>

tracekit_error last_error;

static TK_ARRAY(const void *) results;
static TK_ARRAY(tracekit_profile *) profiles;
static struct tk_buffer text;

__attribute__((destructor)) static void release_everything(void) {
    TK_EACH (result, &results)
        tracekit_release(*result);
    TK_EACH (profile, &profiles)
        tracekit_profile_close(*profile);
}

const void *must_have(const void *result) {
    if (!result || !tk_push(&results, result))
        ck_abort_msg("%s", last_error.message);
    return result;
}

tracekit_profile *open_planted(void) {
    tracekit_profile *profile = tracekit_profile_open(PLANTED, &last_error);
    ck_assert_msg(profile && tk_push(&profiles, profile), "%s", last_error.message);
    return profile;
}

void plant_scope(struct synth *synth, uint32_t thread, uint32_t site, uint64_t begin,
                 uint64_t end) {
    synth_begin(synth, thread, begin, site);
    synth_end(synth, thread, end);
}

void plant_sample(struct synth *synth, uint32_t thread, uint64_t time, struct tk_sample sample,
                  unsigned stack_flags, const uint64_t *frames) {
    uint64_t fields[TK_SAMPLE_FIELDS], reversed[TK_MAX_STACK_FRAMES];
    uint32_t count = 0;
    while (frames[count])
        count++;
    for (uint32_t i = 0; i < count; i++)
        reversed[i] = frames[count - 1 - i];
    tk_encode_sample(&sample, fields);
    synth_record(synth, thread, time,
                 &(struct tk_record){.kind = TK_RECORD_SAMPLE,
                                     .fields = fields,
                                     .field_count = TK_SAMPLE_FIELDS,
                                     .stack_flags = (uint8_t)stack_flags,
                                     .frames = reversed,
                                     .frame_count = count});
}

void plant_property(struct synth *synth, const char *key, const char *value) {
    struct tk_definition out;
    synth_define(synth, tk_encode_property(&out, key, value));
}

void plant_text(struct synth *synth, uint32_t thread, uint64_t time, uint8_t kind,
                const char *words) {
    synth_record(
        synth, thread, time,
        &(struct tk_record){.kind = kind, .text = words, .text_size = (uint32_t)strlen(words)});
}

uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

const char *tree_text(const tracekit_tree *tree) {
    text.count = 0;
    for (const tracekit_node *node = tree->nodes; node && node < tree->nodes + tree->count; node++)
        tk_put_format(&text, "%*s%s %" PRIu64 "/%" PRIu64 ";", (int)node->depth, "",
                      node->label->name, node->total.weight, node->self.weight);
    return tk_buffer_text(&text);
}
