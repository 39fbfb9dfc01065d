/* Fast sampling leaves the host's signals, sleeps, stacks, processes and descriptors alone. The
 * hosts check their own behaviour, and fail if it changes. */
#include "samples.h"

#include "hosts/scenario.h"

static const char *const clocks[] = {"auto", "timer", "wall"};

static const struct samples *record_fast(const char *scenario, int clock) {
    return record(10000, "TRACEKIT_SAMPLE_CLOCK=%s " SAMPLED " %s", clocks[clock], scenario);
}

START_TEST(the_host_keeps_sigprof) {
    const struct samples *samples = record_fast("own_sigprof", 0);
    ck_assert_double_ge(printed(samples, "received"), 8);
    ck_assert_double_eq_tol(running_ns(samples, ";own_sigprof;"), 300 * MS, 30 * MS);
}
END_TEST

START_TEST(a_host_that_takes_our_signal_still_gets_its_own) {
    if (THREAD_SANITIZED)
        skip_test("ThreadSanitizer merges the signals that it holds back");
    ck_assert_double_gt(running_ns(record_fast("own_sigurg", 0), ";own_sigurg;"), 250 * MS);
}
END_TEST

START_TEST(sampling_goes_on_after_the_host_resets_every_signal) {
    ck_assert_double_gt(running_ns(record_fast("signals_reset", _i), ";signals_reset;"), 250 * MS);
}
END_TEST

START_TEST(errno_is_kept) {
    assert_stacks(record_fast("errno_kept", 0), ";errno_kept;", ";main;errno_kept;");
}
END_TEST

START_TEST(sleeps_and_polls_are_never_interrupted) {
    need_real_machine();
    ck_assert_double_gt(running_ns(record_fast("sleeps", _i), ";sleeps;"), 20 * MS);
}
END_TEST

START_TEST(a_fork_that_outlasts_the_period_ends) {
    ck_assert_double_gt(running_ns(record_fast("large_fork", 0), ";large_fork;"), 0);
}
END_TEST

START_TEST(new_programs_survive_a_pending_sample) {
    const struct samples *samples = record_fast("exec_with_sample_pending", _i);
    ck_assert_uint_gt(samples->all.count, 0);
}
END_TEST

START_TEST(a_forked_child_is_sampled_into_its_own_profile) {
    if (THREAD_SANITIZED)
        skip_test("ThreadSanitizer allows no threads after a fork");
    ck_assert_double_eq(running_ns(record_fast("forked_child", 0), ";in_child;"), 0);
    const struct samples *child = read_samples(run_ok("ls | grep -vx p.tracekit | tr -d '\\n'"));
    assert_stacks(child, ";in_child;", ";main;forked_child;in_child;");
}
END_TEST

START_TEST(rapid_starts_and_stops_leave_no_signal_behind) {
    run_ok(SAMPLED " start_and_stop");
    assert_stacks(read_samples("p.tracekit"), ";last_recording;",
                  ";main;start_and_stop;last_recording;");
}
END_TEST

START_TEST(the_hosts_descriptors_are_its_own) {
    if (THREAD_SANITIZED)
        skip_test("under ThreadSanitizer, tracekit's threads share the host's descriptors");
    need_real_machine();
    ck_assert_double_gt(
        running_ns(record_fast("closed_descriptors", 2 * _i), ";closed_descriptors;"), 120 * MS);
}
END_TEST

START_TEST(a_full_16_kib_stack_does_not_overflow) {
    if (SANITIZED)
        skip_test("a sanitizer needs more stack than this");
    assert_stacks(record_fast("small_stack", 0), ";at_the_brink;", ";on_small_stack;at_the_brink;");
}
END_TEST

START_TEST(a_crash_handler_is_sampled_on_any_signal_stack) {
    static const int sizes[] = {2048, 8192, 256 << 10};
    if (SANITIZED)
        skip_test("a sanitizer has signal stacks of its own");
    const struct samples *samples = record(10000, SAMPLED " crash_on_signal_stack %d", sizes[_i]);
    ck_assert_double_gt(running_ns(samples, ";main;crash_on_signal_stack;crash;*;crash_handler;"),
                        60 * MS);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_host_keeps_sigprof);
    tcase_add_test(tests, a_host_that_takes_our_signal_still_gets_its_own);
    tcase_add_loop_test(tests, sampling_goes_on_after_the_host_resets_every_signal, 0, 2);
    tcase_add_test(tests, errno_is_kept);
    tcase_add_loop_test(tests, sleeps_and_polls_are_never_interrupted, 0, 3);
    tcase_add_test(tests, a_fork_that_outlasts_the_period_ends);
    tcase_add_loop_test(tests, new_programs_survive_a_pending_sample, 0, 2);
    tcase_add_test(tests, a_forked_child_is_sampled_into_its_own_profile);
    tcase_add_test(tests, rapid_starts_and_stops_leave_no_signal_behind);
    tcase_add_loop_test(tests, the_hosts_descriptors_are_its_own, 0, 2);
    tcase_add_test(tests, a_full_16_kib_stack_does_not_overflow);
    tcase_add_loop_test(tests, a_crash_handler_is_sampled_on_any_signal_stack, 0, 3);
}
