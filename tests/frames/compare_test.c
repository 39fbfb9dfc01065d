/* Telling regressions from noise. */
#include "analysis/compare/student.h"
#include "analysis/frames/waiting.h"
#include "scores.h"
#include "testing.h"

static tracekit_verdict verdict_on(const tracekit_comparison *comparison, tracekit_subject subject,
                                   const char *name) {
    const tracekit_change *change = find_change(comparison, subject, name);
    return change ? change->verdict : TRACEKIT_UNCHANGED;
}

static const struct contest five_a_side = {.runs = 5, .run_noise = 0.02, .scope_noise = 0.01};
/* Under ThreadSanitizer a round takes seconds. With so few, not one may be wrong. */
enum { ROUNDS = THREAD_SANITIZED ? 4 : 40 };

START_TEST(five_runs_a_side_catch_ten_percent) {
    const char *const scopes[] = {"scripts", "think", "solve island", "animation",
                                  "record commands"};
    unsigned caught = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct contest contest = five_a_side;
        contest.seed = 5000 + round;
        contest.changed_scope = scopes[round % 5];
        contest.change = 0.1;
        contest.disturbed = round % 4 == 0;
        const tracekit_comparison *comparison = compare_games(&contest);
        caught += comparison->regressed &&
                  strcmp(comparison->changes[0].name, contest.changed_scope) == 0;
        tracekit_release(comparison);
    }
    ck_assert_uint_ge(caught * 100, ROUNDS * 95);
}

START_TEST(equal_builds_seldom_raise_an_alarm) {
    unsigned alarms = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct contest contest = five_a_side;
        contest.seed = 6000 + round;
        contest.runs = _i ? 1 + round % 3 : 5;
        const tracekit_comparison *comparison = compare_games(&contest);
        alarms += comparison->regressed;
        tracekit_release(comparison);
    }
    ck_assert_uint_lt(alarms * 100, ROUNDS * 5);
}

START_TEST(a_slowdown_of_everything_is_not_taken_for_the_machine) {
    const tracekit_comparison *comparison = compare_games(
        &(struct contest){(uint64_t)_i, 5, 0.015, 0.01, .changed_scope = "", .change = 0.1});
    ck_assert(comparison->regressed);
    tracekit_release(comparison);
}

START_TEST(faster_work_and_the_longer_waits_that_follow_are_no_regression) {
    const tracekit_comparison *comparison = compare_games(
        &(struct contest){(uint64_t)_i, 5, 0.02, 0.01, .changed_scope = "", .change = -0.3});
    ck_assert(!comparison->regressed);
    ck_assert_int_eq(verdict_on(comparison, TRACEKIT_SUBJECT_SCOPE, "scripts"), TRACEKIT_FASTER);
    if (plan_game((uint64_t)_i).vsync)
        ck_assert_int_eq(verdict_on(comparison, TRACEKIT_SUBJECT_SCOPE, "vsync"),
                         TRACEKIT_WAITS_LONGER);
    tracekit_release(comparison);
}

START_TEST(few_runs_still_catch_a_large_change) {
    const tracekit_comparison *comparison = compare_games(
        &(struct contest){7, (unsigned)_i, 0.03, 0.01, .changed_scope = "scripts", .change = 0.5});
    ck_assert_str_eq(comparison->changes[0].name, "scripts");
    ck_assert_int_eq(comparison->changes[0].verdict, TRACEKIT_SLOWER);
    ck_assert_double_eq_tol(comparison->changes[0].change, 0.5, 0.15);
    ck_assert_uint_gt(comparison->note_count, 0);
    tracekit_release(comparison);
}

START_TEST(breadcrumbs_and_functions_are_named_too) {
    uint64_t seed = 0;
    while (plan_game(seed).sample_interval_ns != 1000000)
        seed++;
    const tracekit_comparison *gpu = compare_games(
        &(struct contest){seed, 5, 0.02, 0.01, .changed_scope = "shadows", .change = 0.15});
    ck_assert_int_eq(verdict_on(gpu, TRACEKIT_SUBJECT_GPU, "shadows"), TRACEKIT_SLOWER);
    ck_assert_int_eq(verdict_on(gpu, TRACEKIT_SUBJECT_GPU, "lighting"), TRACEKIT_UNCHANGED);
    const tracekit_comparison *cpu = compare_games(
        &(struct contest){seed, 5, 0.02, 0.01, .changed_scope = "scripts", .change = 0.4});
    ck_assert_int_eq(verdict_on(cpu, TRACEKIT_SUBJECT_FUNCTION, "scripts"), TRACEKIT_SLOWER);
    ck_assert_int_eq(verdict_on(cpu, TRACEKIT_SUBJECT_FUNCTION, "think"), TRACEKIT_UNCHANGED);
    tracekit_release(gpu);
    tracekit_release(cpu);
}

START_TEST(students_t_agrees_with_the_printed_tables) {
    ck_assert_double_eq_tol(tk_student_critical(0.025, 1), 12.706, 0.001);
    ck_assert_double_eq_tol(tk_student_critical(0.025, 2), 4.303, 0.001);
    ck_assert_double_eq_tol(tk_student_critical(0.05, 5), 2.015, 0.001);
    ck_assert_double_eq_tol(tk_student_critical(0.0005, 8), 5.041, 0.001);
    ck_assert_double_eq_tol(tk_student_critical(0.005, 30), 2.750, 0.001);
}

START_TEST(waits_are_known_by_a_whole_word_in_any_style) {
    const char *const waits[] = {"wait",           "WaitForJobs", "GPUWait",    "vkQueuePresentKHR",
                                 "VSync",          "VSYNC",       "jobs::idle", "frame_limiter",
                                 "eglSwapBuffers", "Waiting 2"};
    const char *const work[] = {"",       "async load", "space",   "representation",
                                "joints", "middle",     "install", "\xc3\xa9\xff"};
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        ck_assert_msg(tk_name_says_waiting(waits[i]), "%s", waits[i]);
    for (size_t i = 0; i < sizeof work / sizeof *work; i++)
        ck_assert_msg(!tk_name_says_waiting(work[i]), "%s", work[i]);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, five_runs_a_side_catch_ten_percent);
    tcase_add_loop_test(tests, equal_builds_seldom_raise_an_alarm, 0, 2);
    tcase_add_loop_test(tests, a_slowdown_of_everything_is_not_taken_for_the_machine, 0, 4);
    tcase_add_loop_test(tests, faster_work_and_the_longer_waits_that_follow_are_no_regression, 0,
                        4);
    tcase_add_loop_test(tests, few_runs_still_catch_a_large_change, 1, 4);
    tcase_add_test(tests, breadcrumbs_and_functions_are_named_too);
    tcase_add_test(tests, students_t_agrees_with_the_printed_tables);
    tcase_add_test(tests, waits_are_known_by_a_whole_word_in_any_style);
}
