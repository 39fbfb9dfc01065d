#include "planted.h"

/* With runs of spaces as one, so that a claim does not depend on the columns' widths. */
static const char *report(const char *words) {
    run_ok(TRACEKIT "report %s >report", words);
    return run_ok("tr -s ' ' <report");
}

START_TEST(the_report_has_the_planted_figures_on_one_screen) {
    plant_profile("p", false);
    const char *text = report("p");
    assert_contains(text, "3 threads, 300 scopes, 650 samples worth 650 ms");
    assert_contains(text, "\n frame 100 95.2 10.5 ms ");
    assert_contains(text, "\nHitches\n Frame 50 ");
    assert_contains(text, "\n update 650 ms 650 ms 100 ");
    assert_contains(text, "\n simulate 650 ms 100.0% 650 ms 100.0%");
    assert_contains(text, "at game.c:7: 2 times, first at 1.05 s on main.");
    assert_contains(text, "Events lost: 5.");
    ck_assert_str_eq(run_ok("grep -c 'This machine allows nothing' report"), "1\n");
    ck_assert_int_le(strtol(run_ok("wc -l <report"), NULL, 10), 40);
}
END_TEST

START_TEST(a_range_limits_every_section) {
    plant_profile("p", false);
    const char *text = report("p --frames 1-40");
    assert_contains(text, "No hitches");
    assert_contains(text, "\n update 240 ms 240 ms 40 ");
    assert_contains(text, "\n simulate 240 ms ");
    ck_assert(!strstr(text, "game.c:7"));
}
END_TEST

START_TEST(open_scopes_come_first) {
    plant_profile("p", true);
    const char *text = report("p"), *open = strstr(text, "main: inside quit > flush for 2.00 ms");
    ck_assert_msg(open && open < strstr(text, "Frames"), "%s", text);
}
END_TEST

START_TEST(info_has_the_fixed_fields) {
    plant_profile("p", true);
    json_t *info = parse(run_ok(TRACEKIT "info p --json"));
    ck_assert(json_is_true(json_object_get(info, "complete")));
    ck_assert_int_eq(integer_at(info, "samples"), 650);
    ck_assert_int_eq(integer_at(info, "lost_events"), 5);
    ck_assert_int_eq(integer_at(info, "lost_samples"), 0);
    ck_assert_int_eq(integer_at(info, "unbalanced_ends"), 2);
    json_t *open = json_object_get(info, "open_scopes");
    ck_assert_uint_eq(json_array_size(open), 2);
    ck_assert_str_eq(string_at(json_array_get(open, 1), "thread"), "main");
    ck_assert_str_eq(string_at(json_array_get(open, 1), "name"), "flush");
    assert_contains(run_ok(TRACEKIT "info p"), "worker 2");
}
END_TEST

START_TEST(a_saved_copy_reads_the_same) {
    plant_profile("p", true);
    assert_contains(run(TRACEKIT "save p -o 'a copy'").err, "tracekit report 'a copy'");
    ck_assert_str_eq(strchr(report("'a copy'"), ':'), strchr(report("p"), ':'));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_report_has_the_planted_figures_on_one_screen);
    tcase_add_test(tests, a_range_limits_every_section);
    tcase_add_test(tests, open_scopes_come_first);
    tcase_add_test(tests, info_has_the_fixed_fields);
    tcase_add_test(tests, a_saved_copy_reads_the_same);
}
