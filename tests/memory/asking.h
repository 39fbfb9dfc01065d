/* What the tests of memory and of waiting share. */
#ifndef TK_TESTS_MEMORY_ASKING_H
#define TK_TESTS_MEMORY_ASKING_H

#include "store/store.h"
#include "synth.h"
#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <tracekit/analysis.h>

#define PROFILE "test.tracekit"
#define RECORD(synth, thread, time, record_kind, ...) \
    synth_record(synth, thread, time,                 \
                 &(struct tk_record){.kind = (record_kind), TK_FIELDS(__VA_ARGS__)})

/* The profile and the results last until the next is opened, or the test ends. */
static struct {
    tracekit_profile *profile;
    tracekit_error error;
    const void *results[4096];
    size_t count;
} asked;

static inline void close_asked(void) {
    while (asked.count)
        tracekit_release(asked.results[--asked.count]);
    tracekit_profile_close(asked.profile);
    asked.profile = NULL;
}

static inline void open_asked(const char *path) {
    close_asked();
    asked.profile = tracekit_profile_open(path, &asked.error);
    ck_assert_msg(asked.profile, "%s", asked.error.message);
}

static inline const void *keep_answer(const void *result) {
    ck_assert_msg(result, "%s", asked.error.message);
    ck_assert_uint_lt(asked.count, sizeof asked.results / sizeof *asked.results);
    return asked.results[asked.count++] = result;
}

#define ASK(what, ...)                                                      \
    ((__typeof__(tracekit_get_##what(NULL, __VA_ARGS__, NULL)))keep_answer( \
        tracekit_get_##what(asked.profile, __VA_ARGS__, &asked.error)))

/* The row that has a name, in an array of structs with a `name`; NULL if none has. */
#define ROW_NAMED(rows, count, wanted)            \
    ({                                            \
        __typeof__(&*(rows)) found_ = NULL;       \
        for (size_t i_ = 0; i_ < (count); i_++)   \
            if (!strcmp((rows)[i_].name, wanted)) \
                found_ = &(rows)[i_];             \
        found_;                                   \
    })

/* What a function itself allocated or waited, by a bottom-up tree. */
static inline tracekit_cost own_cost(const tracekit_tree *tree, const char *function) {
    for (size_t i = 0; i < tree->count; i = tree->nodes[i].next)
        if (!strncmp(tree->nodes[i].label->name, function, strlen(function)))
            return tree->nodes[i].self;
    return (tracekit_cost){0, 0};
}

static inline void skip_under_sanitizers(void) {
    if (SANITIZED)
        skip_test("a sanitizer has to be the only one that replaces malloc");
}

/* Spoils the header of the nth chunk of events, from 0, which leaves a gap. */
static inline void make_gap(const char *path, size_t chunk) {
    struct tk_store *store = tk_store_open(path, NULL);
    ck_assert(store && chunk < store->chunks.count);
    long offset = (long)store->chunks.items[chunk].offset;
    tk_store_close(store);
    FILE *file = fopen(path, "r+be");
    ck_assert(file && !fseek(file, offset, SEEK_SET) && fputs("junk", file) >= 0 && !fclose(file));
}

#endif
