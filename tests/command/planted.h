/* A small profile with known contents, and reading the command's JSON. */
#ifndef TK_TESTS_COMMAND_PLANTED_H
#define TK_TESTS_COMMAND_PLANTED_H

#include "testing.h"

#include <jansson.h>

#define TRACEKIT "'" TRACEKIT_COMMAND "' "
#define MS UINT64_C(1000000)

/* A name that is a formula, markup, a terminal escape and bad UTF-8 at once. */
#define ODD_NAME "=1+1,\"<b>\033[2J\xff"

/* 100 frames of 10 ms from 1 ms on, but frame 50 takes 60 ms. In each, "main" is in "update" for
 * all but 4 ms, "worker 1" is in "job" for 2 ms, and "worker 2" is in ODD_NAME for 1 ms. "main" is
 * sampled in "simulate" in each millisecond of "update". It also has two stray ends, at line 7 of
 * game.c, five lost events, and one limit. With `open`, "main" ends inside "quit" and "flush". */
void plant_profile(const char *path, bool open);

/* The value lasts until the test ends. */
json_t *parse(const char *text);

static inline json_int_t integer_at(const json_t *object, const char *key) {
    ck_assert_msg(json_is_integer(json_object_get(object, key)), "no integer \"%s\"", key);
    return json_integer_value(json_object_get(object, key));
}

static inline const char *string_at(const json_t *object, const char *key) {
    ck_assert_msg(json_is_string(json_object_get(object, key)), "no string \"%s\"", key);
    return json_string_value(json_object_get(object, key));
}

#endif
