/* What all commands share: options, queries, tables and failures. */
#include "planted.h"

#include "base/array.h"

#include <tracekit/api.h>

START_TEST(version_and_help_succeed) {
    ck_assert_str_eq(run_ok(TRACEKIT "--version"), "tracekit " TRACEKIT_VERSION "\n");
    assert_contains(run_ok(TRACEKIT "--help"), "\n  report ");
    assert_contains(run_ok(TRACEKIT "run --help"), "--hz N");
    ck_assert_str_eq(run_ok(TRACEKIT "help info"), run_ok(TRACEKIT "info -h"));
}
END_TEST

static const struct {
    const char *words, *cause;
} refusals[] = {
    {"", "name a command"},
    {"reprot p", "\"reprot\" is not a command"},
    {"reprot p", "did you mean \"report\"?"},
    {"hitch p", "did you mean \"hitches\"?"},
    {"record ./game", "did you mean \"run\"?"},
    {"banana p", "\"tracekit --help\" lists them"},
    {"tree p --bottomup", "did you mean --bottom-up?"},
    {"tree p -bottom-up", "no option -bottom-up; did you mean --bottom-up?"},
    {"tree p --frame=4", "did you mean --frames?"},
    {"tree p --threads main", "did you mean --thread?"},
    {"game.tracekit", "tracekit report game.tracekit"},
    {"report", "needs a profile"},
    {"report p q", "\"q\" would be a second"},
    {"report missing", "missing"},
    {"report .", "."},
    {"report /bin/sh", "/bin/sh"},
    {"report p --colour", "no option --colour"},
    {"report p -z", "no option -z"},
    {"report p --from", "--from needs a value"},
    {"report p --from soon", "\"soon\" is not a time"},
    {"report p --from 2ms --to 1ms", "not after"},
    {"report p --from 1h", "outside the profile"},
    {"report p --frames 0", "is not a range"},
    {"report p --frames 9-3", "is not a range"},
    {"report p --frames 500", "from 1 to 100"},
    {"report p --frame-set tick", "tick"},
    {"report p --thread audio", "no thread \"audio\""},
    {"report p --limit -1", "not a whole number"},
    {"report p --limit 99999999999999999999", "not a whole number"},
    {"report p >/dev/full", "No space left"},
    {"info p --json >/dev/full", "No space left"},
    {"info p --json=yes", "takes no value"},
    {"scopes p --json --csv", "choose one"},
    {"save p", "-o OUT"},
    {"save p -o missing/copy", "missing/copy"},
};

START_TEST(what_cannot_be_done_exits_2_with_the_cause) {
    plant_profile("p", false);
    struct outcome outcome = run(TRACEKIT "%s", refusals[_i].words);
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, refusals[_i].cause);
}
END_TEST

static const struct {
    const char *options;
    int scopes;
} queries[] = {
    {"", 300},
    {"--frames 7", 3},
    {"--frames 11-20", 30},
    {"--frames ' 11 .. 20\r'", 30},
    {"--frames 91-", 30},
    {"--frames LAST:5", 15},
    {"--to 101", 30},
    {"--from '0.101 S' --to 201ms", 30},
    {"--from -23ms", 6},
    {"--thread main", 100},
    {"--thread 'Worker*'", 200},
    {"--thread 'main, worker 2'", 200},
    {"--thread main --thread MAIN --frames 1-2", 2},
};

START_TEST(query_options_choose_a_part) {
    plant_profile("p", false);
    json_t *info = parse(run_ok(TRACEKIT "info %s p --json", queries[_i].options));
    ck_assert_int_eq(integer_at(info, "scopes"), queries[_i].scopes);
}
END_TEST

START_TEST(a_name_stays_text_in_every_format) {
    plant_profile("p", false);
    assert_contains(run_ok(TRACEKIT "report p"), "=1+1,\"<b>\\x1b[2J\ufffd ");
    assert_contains(run_ok(TRACEKIT "scopes p --csv"), "\n\"'=1+1,\"\"<b>\\x1b[2J\ufffd\",100,");
    const char *json = run_ok(TRACEKIT "scopes p --json");
    parse(json);
    assert_contains(json, "\"=1+1,\\\"<b>\\u001b[2J\ufffd\"");
    ck_assert(!strchr(run(TRACEKIT "report p --thread '\033[2J'").err, '\033'));
}
END_TEST

START_TEST(a_table_says_what_its_limit_left_out) {
    plant_profile("p", false);
    const char *text = run_ok(TRACEKIT "info p -n 1");
    assert_contains(text, "(2 more; --limit 0 shows all)");
    ck_assert(!strstr(text, "worker 1"));
}
END_TEST

START_TEST(a_narrow_terminal_cuts_names_and_keeps_numbers) {
    plant_profile("p", false);
    if (run("script -qec true /dev/null").status != 0)
        skip_test("script cannot make a terminal here");
    const char *text = run_ok("script -qec \"stty cols 60; " TRACEKIT "report p\" /dev/null");
    assert_contains(text, "=1+1,\"<b>\\x1b[2\u2026 ");
    assert_contains(text, " 100 ms ");
}
END_TEST

START_TEST(a_cut_or_damaged_profile_gives_its_intact_parts_and_a_warning) {
    plant_profile("p", false);
    ck_assert_str_eq(run(TRACEKIT "scopes p").err, "");
    run_ok("head -c $(($(wc -c <p) * 2 / 3)) p >cut; cp p damaged; "
           "printf %%0600d 0 | dd of=damaged bs=1 seek=$(($(wc -c <p) / 2)) conv=notrunc");
    struct outcome outcome = run(TRACEKIT "scopes %s", _i ? "damaged" : "cut");
    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.out, "update");
    assert_contains(outcome.err, _i ? "warning: damaged is damaged" : "warning: cut is cut");
    json_t *info = parse(run_ok(TRACEKIT "info %s --json", _i ? "damaged" : "cut"));
    ck_assert(json_is_false(json_object_get(info, "complete")));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, version_and_help_succeed);
    tcase_add_loop_test(tests, what_cannot_be_done_exits_2_with_the_cause, 0, TK_LENGTH(refusals));
    tcase_add_loop_test(tests, query_options_choose_a_part, 0, TK_LENGTH(queries));
    tcase_add_test(tests, a_name_stays_text_in_every_format);
    tcase_add_test(tests, a_table_says_what_its_limit_left_out);
    tcase_add_test(tests, a_narrow_terminal_cuts_names_and_keeps_numbers);
    tcase_add_loop_test(tests, a_cut_or_damaged_profile_gives_its_intact_parts_and_a_warning, 0, 2);
}
