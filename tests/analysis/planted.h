/* Shorthand for planting records, and for asking about them. */
#ifndef TK_TESTS_ANALYSIS_PLANTED_H
#define TK_TESTS_ANALYSIS_PLANTED_H

#include "format/sample_records.h"
#include "synth.h"
#include "testing.h"

#include <tracekit/analysis.h>

#define PLANTED "planted.tracekit"

extern tracekit_error last_error;

/* Calls a tracekit_get_ function, which must succeed. The result lasts until the test ends. */
#define ASK(function, ...) \
    ((__typeof__(function(__VA_ARGS__, NULL)))must_have(function(__VA_ARGS__, &last_error)))
const void *must_have(const void *result);
/* It stays open until the test ends. */
tracekit_profile *open_planted(void);

void plant_scope(struct synth *synth, uint32_t thread, uint32_t site, uint64_t begin, uint64_t end);
/* The frames are outermost first, and end with 0. */
void plant_sample(struct synth *synth, uint32_t thread, uint64_t time, struct tk_sample sample,
                  unsigned stack_flags, const uint64_t *frames);
#define STACK(...) ((const uint64_t[]){__VA_ARGS__, 0})
void plant_property(struct synth *synth, const char *key, const char *value);
void plant_text(struct synth *synth, uint32_t thread, uint64_t time, uint8_t kind,
                const char *words);
#define plant(synth, thread, time, record_kind, ...) \
    synth_record(synth, thread, time,                \
                 &(struct tk_record){.kind = (record_kind), TK_FIELDS(__VA_ARGS__)})
uint64_t bits_of(double value);

/* As "main 10/0; work 10/10;": each node indented by its depth, with its total and self weights. */
const char *tree_text(const tracekit_tree *tree);

#endif
