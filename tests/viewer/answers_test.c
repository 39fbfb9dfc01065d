/* The server's answers, against what plant.c planted. */
#include "client.h"

#include <stdio.h>

static struct viewer viewer;

static void start(void) {
    run_ok(PLANT " game.tracekit && " PLANT " slow.tracekit slow");
    viewer = start_viewer("game.tracekit slow.tracekit");
}

static void assert_json(const json_t *value, const char *expected) {
    json_t *wanted = json_loads(expected, JSON_DECODE_ANY, NULL);
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    ck_assert_msg(json_equal(value, wanted), "%s is not %s", text, expected);
    free(text);
    json_decref(wanted);
}

/* The item of a list that has this name. */
static json_t *named(const json_t *list, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(list, i), "name")), name) == 0)
            return json_array_get(list, i);
    ck_abort_msg("nothing is named %s", name);
}

static double number(const json_t *object, const char *key) {
    ck_assert(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

START_TEST(a_view_inside_one_frame_still_has_that_frame) {
    start();
    assert_json(ask(&viewer, "frames?begin=415000000&end=415001000&reach=30000000"),
                "[{\"number\": 40, \"begin_ns\": 400000000, \"end_ns\": 430000000}]");
    ck_assert_double_eq(number(ask(&viewer, "frame?first=33&count=16"), "number"), 40);
    stop_viewer(&viewer);
}
END_TEST

START_TEST(a_counter_keeps_its_value_where_it_is_not_set) {
    start();
    assert_json(ask(&viewer, "counters?begin=415000000&end=416000000"),
                "[{\"name\": \"entities\", \"bytes\": false, "
                "\"points\": [[400000000, 1040, 1040, 1040]]}]");
    /* Longer after the last value than the first look back reaches. */
    json_t *counter =
        named(ask(&viewer, "counters?begin=5000000000&end=6000000000&known=1"), "entities");
    assert_json(json_object_get(counter, "points"), "[[1020000000, 1100, 1100, 1100]]");
    stop_viewer(&viewer);
}
END_TEST

START_TEST(small_spans_merge_and_keep_their_count) {
    start();
    json_t *answer = ask(&viewer, "timeline?begin=0&end=2000000000&resolution=100000000");
    json_t *rows = json_object_get(named(json_object_get(answer, "lanes"), "worker"), "rows");
    json_t *span = json_array_get(json_array_get(rows, 0), 0);
    ck_assert_uint_eq(json_array_size(json_array_get(rows, 0)), 1);
    assert_json(json_array_get(span, 4), "100");
    assert_json(json_array_get(span, 5), "200000000");
    stop_viewer(&viewer);
}
END_TEST

START_TEST(a_difference_is_for_one_frame_of_each_range) {
    start();
    /* 10 frames of the base, and 20 of the other. */
    json_t *answer = ask(&viewer, "difference?source=scopes&begin=5000000&end=115000000"
                                  "&begin2=5000000&end2=235000000");
    json_t *paths = json_object_get(answer, "paths"), *physics = named(paths, "physics");
    ck_assert_double_eq(number(physics, "base_ns"), 4e6);
    ck_assert_double_eq(number(physics, "new_ns"), 5e6);
    ck_assert_double_eq(number(physics, "parent"), number(named(paths, "update"), "id"));
    ck_assert_double_eq(number(named(paths, "render"), "new_ns"), 3e6);
    stop_viewer(&viewer);
}
END_TEST

START_TEST(a_bad_question_is_explained) {
    static const char *const cases[][2] = {{"api/info?profile=2", "profile"},
                                           {"api/scopes?begin=-1", "begin"},
                                           {"api/scopes?end=99999999999999999999", "end"},
                                           {"api/timeline?begin=5&end=5", "end"},
                                           {"api/tree?grouping=colour", "grouping"},
                                           {"api/find", "name"}};
    start();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct response response = get(&viewer, cases[i][0]);
        ck_assert_int_eq(response.status, 400);
        assert_contains(response.body, cases[i][1]);
    }
    stop_viewer(&viewer);
}
END_TEST

static const char *const questions[] = {
    "info",        "totals",   "open-scopes", "frame",     "frames",       "series",
    "hitches",     "explain",  "timeline",    "states",    "gpu-timeline", "flows",
    "lock-waits",  "counters", "messages",    "call",      "find",         "memory-curve",
    "source",      "gpu-span", "tree",        "scopes",    "gpu",          "locks",
    "allocations", "compare",  "scheduling",  "hierarchy", "difference"};

START_TEST(any_numbers_get_json_in_answer) {
    static const char *const names[] = {"begin", "end",   "first", "count", "thread", "resolution",
                                        "step",  "reach", "time",  "depth", "frame",  "node",
                                        "queue", "parts", "bins",  "end2"};
    static const char *const values[] = {"0",         "1",          "40",
                                         "415000000", "4294967295", "9223372036854775807"};
    uint64_t seed = 7;
    start();
    for (size_t round = 0; round < 20 * sizeof questions / sizeof *questions; round++) {
        char path[1024];
        int size =
            snprintf(path, sizeof path, "api/%s?name=physics&file=game.c", questions[round / 20]);
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            if (random_below(&seed, i == 1 ? 1 : 4) == 0)
                size += snprintf(path + size, sizeof path - (size_t)size, "&%s=%s", names[i],
                                 values[random_below(&seed, 6)]);
        struct response response = get(&viewer, path);
        json_t *answer = json_loads(response.body, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
        ck_assert_msg(answer && response.status != 404, "%s: %.200s", path, response.body);
        ck_assert(response.status == 200 || json_string_length(json_object_get(answer, "error")));
        json_decref(answer);
    }
    stop_viewer(&viewer);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_view_inside_one_frame_still_has_that_frame);
    tcase_add_test(tests, a_counter_keeps_its_value_where_it_is_not_set);
    tcase_add_test(tests, small_spans_merge_and_keep_their_count);
    tcase_add_test(tests, a_difference_is_for_one_frame_of_each_range);
    tcase_add_test(tests, a_bad_question_is_explained);
    tcase_add_test(tests, any_numbers_get_json_in_answer);
}
