/* The commands frames, series, hitches and compare, as people and scripts use them. */
#include "simple_run.h"
#include "testing.h"

#include <jansson.h>

#define TRACEKIT TRACEKIT_COMMAND " "

static json_t *document;

static json_t *parse(const char *text) {
    json_decref(document);
    document = json_loads(text, 0, NULL);
    ck_assert_msg(document, "not JSON: %.500s", text);
    return document;
}

static double number_at(json_t *object, const char *key) {
    ck_assert_msg(json_is_number(json_object_get(object, key)), "no number \"%s\"", key);
    return json_number_value(json_object_get(object, key));
}

static void assert_refused(struct outcome outcome, const char *reason) {
    ck_assert_int_eq(outcome.status, 2);
    ck_assert_str_eq(outcome.out, "");
    assert_contains(outcome.err, reason);
}

static double one_hitch(size_t frame) {
    return frame == 60 ? 50 : 10;
}

static void write_runs(void) {
    write_simple_run("hitch",
                     &(struct simple_run){.frames = 100, .length_ms = one_hitch, .wait_ms = 2});
    write_simple_run("ten", &(struct simple_run){.frames = 100, .usual_ms = 10});
    write_simple_run("twenty", &(struct simple_run){.frames = 50, .usual_ms = 20});
    write_simple_run("unmarked",
                     &(struct simple_run){.frames = 100, .usual_ms = 10, .unmarked = true});
}

START_TEST(frames_gives_lengths_scopes_groups_and_counters) {
    const char *text = run_ok(TRACEKIT "frames hitch");
    assert_contains(text, "100 frames (1 to 100)");
    assert_contains(text, "Groups, per frame");
    assert_contains(text, "100 MiB");
    assert_contains(run_ok(TRACEKIT "frames hitch --per-call"), "Scopes, per call");
    json_t *all = parse(run_ok(TRACEKIT "frames hitch --json")),
           *work = json_array_get(json_object_get(all, "statistics"), 0);
    ck_assert(number_at(all, "count") == 100 && number_at(all, "mean_ns") == 10.4e6 &&
              number_at(all, "longest_frame") == 60);
    ck_assert(number_at(work, "frame_max") == 50e6 && number_at(work, "self_mean") == 8.4e6 &&
              number_at(work, "calls") == 100);
    assert_contains(run_ok(TRACEKIT "frames hitch --csv"),
                    "\nscope,wait,ns,100,1,2000000,2000000,");
}

START_TEST(frames_shows_one_frame_as_a_hierarchy_with_self_entries) {
    assert_contains(
        run_ok(TRACEKIT "frames hitch --frames 60 | tr -s ' '"),
        "main 50.0 ms 100.0%\n work 50.0 ms 100.0% 1\n (self) 48.0 ms 96.0%\n wait 2.00 ms 4.0% 1\n");
    assert_contains(run_ok(TRACEKIT "frames hitch --max --csv"),
                    "\nmain,2,self,(self),8400000,0.807692,,48000000,60,\n");
    ck_assert_uint_eq(json_array_size(json_object_get(
                          parse(run_ok(TRACEKIT "frames hitch --tree --json")), "hierarchy")),
                      5);
}

START_TEST(series_combines_profiles_by_frame_and_by_time) {
    assert_contains(run_ok(TRACEKIT "series hitch --scope work --measure self --csv"),
                    "\n60,590000000,1,48000000,48000000,48000000\n");
    const char *by_frame = run_ok(TRACEKIT "series ten twenty hitch --csv");
    assert_contains(by_frame, "\n1,0,3,10000000,13333333,20000000\n");
    assert_contains(by_frame, "\n60,590000000,2,10000000,30000000,50000000\n");
    /* In the second half-second one has frames 51 to 100, and the other 26 to 50. */
    json_t *by_time =
        parse(run_ok(TRACEKIT "series ten twenty --counter heap --step 500ms --wall-clock --json"));
    json_t *point = json_array_get(json_object_get(by_time, "points"), 1);
    ck_assert(number_at(point, "min") == 38 << 20 && number_at(point, "max") == 75.5 * (1 << 20));
    assert_contains(run_ok(TRACEKIT "series ten --counter heap --every 50"), "25.5 MiB");
    assert_contains(
        run_ok(TRACEKIT "series unmarked --scope work --measure calls --step 100ms --csv"),
        ",900000000,1,10,10,10\n");
    ck_assert_str_eq(run_ok(TRACEKIT "series hitch ten --scope wait --csv | cut -d, -f3 | sort -u"),
                     "1\ncount\n");
}

START_TEST(hitches_has_the_promised_fields) {
    json_t *list = parse(run_ok(TRACEKIT "hitches hitch --json")), *hitch = json_array_get(list, 0);
    json_t *cause = json_array_get(json_object_get(hitch, "causes"), 0);
    ck_assert(json_array_size(list) == 1 && number_at(hitch, "frame") == 60 &&
              number_at(hitch, "duration_ns") == 50e6);
    ck_assert_str_eq(json_string_value(json_object_get(cause, "scope")), "work");
    ck_assert(json_is_string(json_object_get(cause, "function")) &&
              number_at(cause, "extra_ns") == 40e6);
    assert_contains(run_ok(TRACEKIT "hitches hitch --csv"),
                    "\n60,50000000,10000000,work,,40000000,work,main,work,longer,");
    assert_contains(run_ok(TRACEKIT "hitches hitch"), "1 hitch in 100 frames.");
    assert_contains(run_ok(TRACEKIT "hitches hitch --over '60 MS'"), "No hitches in 100 frames.");
    assert_contains(run_ok(TRACEKIT "hitches hitch --explain 60"),
                    "\"work\" on main took 40.0 ms longer");
    assert_contains(run_ok(TRACEKIT "report hitch"), "Frame 60 took 50.0 ms instead of 10.0 ms");
    ck_assert_uint_eq(json_array_size(parse(run_ok(TRACEKIT "hitches ten --json"))), 0);
}

START_TEST(compare_exits_with_its_verdict_in_every_format) {
    static const char *const formats[] = {"", "--json", "--csv", "--markdown"};
    static const char *const rows[] = {"slower   scope  work ",
                                       "\"verdict\":", "\nslower,scope,work,",
                                       "| **slower** | scope | work |"};
    struct outcome slower = run(TRACEKIT "compare --base ten --new twenty %s", formats[_i]);
    ck_assert_int_eq(slower.status, 1);
    assert_contains(slower.out, rows[_i]);
    ck_assert_str_eq(run(TRACEKIT "compare ten twenty %s", formats[_i]).out, slower.out);
    run_ok(TRACEKIT "compare --base twenty --new ten %s", formats[_i]);
    run_ok(TRACEKIT "compare --base ten ten --new ten ten %s", formats[_i]);
    run_ok(TRACEKIT "compare --base ten --new twenty --threshold 150%% %s", formats[_i]);
    if (_i == 1)
        ck_assert(json_is_true(json_object_get(parse(slower.out), "regressed")));
}

START_TEST(a_slowdown_within_the_noise_is_called_inconclusive) {
    write_simple_run("eleven", &(struct simple_run){.frames = 100, .usual_ms = 11});
    assert_contains(run_ok(TRACEKIT "compare --base ten --new eleven"),
                    "Inconclusive: frames took 10.0% longer");
    ck_assert(!strstr(run_ok(TRACEKIT "compare --base eleven --new ten"), "Inconclusive"));
}

START_TEST(a_longer_run_is_no_regression_unless_there_are_no_frames) {
    write_simple_run("long", &(struct simple_run){.frames = 500, .usual_ms = 10});
    run_ok(TRACEKIT "compare --base ten --new long");
    write_simple_run("slow", &(struct simple_run){.frames = 100, .usual_ms = 15, .unmarked = true});
    struct outcome outcome = run(TRACEKIT "compare --base unmarked --new slow");
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.out, "whole runs were compared");
}

START_TEST(a_wait_that_makes_frames_longer_is_a_regression) {
    write_simple_run("short", &(struct simple_run){.frames = 100, .usual_ms = 10, .wait_ms = 1});
    write_simple_run("long", &(struct simple_run){.frames = 100, .usual_ms = 11, .wait_ms = 2});
    assert_contains(run(TRACEKIT "compare --base short --new long --csv").out,
                    "\nslower,scope,wait,");
}

START_TEST(budgets_are_read_as_people_write_them) {
    static const struct {
        const char *budget;
        int status;
    } cases[] = {{"frame p99 < 10.01ms", 0},
                 {"frame p99 < 9.99ms", 1},
                 {"Frame.MAX<=49 ms", 1},
                 {"frame:mean=10.5", 0},
                 {"frame p50 under 16.6 ms\r", 0},
                 {" \"work\" mean < 10.3ms", 1},
                 {"work per-frame max < 0.06s", 0},
                 {"game median < 5ms", 1},
                 {"heap max < 100M", 0},
                 {"heap max < 99 MiB", 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        ck_assert_msg(run(TRACEKIT "compare --new hitch --budget '%s'", cases[i].budget).status ==
                          cases[i].status,
                      "%s", cases[i].budget);
    run_ok(TRACEKIT "compare --new ten ten twenty --budget 'frame mean < 11ms'");
    ck_assert_int_eq(run(TRACEKIT "compare --base ten --new ten --budget 'work mean < 1ms'").status,
                     1);
}

START_TEST(names_stay_text_in_markdown) {
    const char *name = "a|b <img> [x](y) @me\n#";
    write_simple_run("a", &(struct simple_run){.scope = name, .frames = 50, .usual_ms = 10});
    write_simple_run("b", &(struct simple_run){.scope = name, .frames = 50, .usual_ms = 20});
    assert_contains(run(TRACEKIT "compare --base a --new b --markdown").out,
                    "| a\\|b &#60;img&#62; \\[x\\](y) &#64;me\\\\");
}

START_TEST(what_cannot_be_done_is_refused_with_the_reason) {
    write_simple_run("other",
                     &(struct simple_run){.scope = "other", .frames = 100, .usual_ms = 10});
    assert_refused(run(TRACEKIT "compare --base ten --new other"), "nothing in common");
    assert_refused(run(TRACEKIT "compare --base ten ten --new ten other"), "nothing in common");
    assert_refused(run(TRACEKIT "compare --base ten --new unmarked"), "unmarked has none");
    assert_refused(run(TRACEKIT "compare --base ten --new missing"), "missing");
    assert_refused(run(TRACEKIT "compare ten twenty ten"), "--base");
    assert_refused(run(TRACEKIT "compare --new ten"), "--base");
    assert_refused(run(TRACEKIT "compare --new ten --budget 'wrok mean < 1ms'"), "\"wrok\"");
    assert_refused(run(TRACEKIT "compare --new ten --budget 'work < 1ms'"), "is not a budget");
    assert_refused(run(TRACEKIT "compare --new ten --budget ''"), "is not a budget");
    assert_refused(run(TRACEKIT "compare --new ten --budget 'work mean < soon'"), "a time");
    assert_refused(run(TRACEKIT "compare --new unmarked --budget 'frame p99 < 1ms'"),
                   "needs frames");
    assert_refused(run(TRACEKIT "frames unmarked --json"), "TRACEKIT_FRAME");
    assert_refused(run(TRACEKIT "hitches unmarked --json"), "TRACEKIT_FRAME");
    assert_refused(run(TRACEKIT "frames ten --from 1ms --to 2ms"), "no whole frame");
    assert_refused(run(TRACEKIT "series ten --scope nothing"), "\"nothing\"");
    assert_refused(run(TRACEKIT "series ten --every 2 --step 1s"), "not both");
    assert_refused(run(TRACEKIT "series unmarked --scope work --step 1ns"), "longer step");
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, write_runs, NULL);
    tcase_add_test(tests, frames_gives_lengths_scopes_groups_and_counters);
    tcase_add_test(tests, frames_shows_one_frame_as_a_hierarchy_with_self_entries);
    tcase_add_test(tests, series_combines_profiles_by_frame_and_by_time);
    tcase_add_test(tests, hitches_has_the_promised_fields);
    tcase_add_loop_test(tests, compare_exits_with_its_verdict_in_every_format, 0, 4);
    tcase_add_test(tests, a_slowdown_within_the_noise_is_called_inconclusive);
    tcase_add_test(tests, a_longer_run_is_no_regression_unless_there_are_no_frames);
    tcase_add_test(tests, a_wait_that_makes_frames_longer_is_a_regression);
    tcase_add_test(tests, budgets_are_read_as_people_write_them);
    tcase_add_test(tests, names_stay_text_in_markdown);
    tcase_add_test(tests, what_cannot_be_done_is_refused_with_the_reason);
}
