#include "profiles.h"

#include <stdio.h>

/* Returns what tracekit said, apart from its line at exit. */
static const char *survive(const char *prefix, const char *scenario) {
    struct outcome outcome =
        run("export TRACEKIT_QUIET=1; %s " HOSTS "faults %s", prefix, scenario);
    if (outcome.status == 77)
        skip_test("this fault needs seccomp, or a build without sanitizers");
    ck_assert_msg(outcome.status == 0, "%s %s: status %d: %s", prefix, scenario, outcome.status,
                  outcome.err);
    ck_assert_str_eq(outcome.out, "survived");
    return outcome.err;
}

static void assert_one_message(const char *said, const char *part) {
    assert_contains(said, part);
    ck_assert_str_eq(strchr(said, '\n'), "\n");
}

START_TEST(a_file_that_cannot_grow_ends_recording_and_keeps_what_was_written) {
    static const char *const cases[][2] = {
        {"full_disk", "No space left on device. Recording has ended"},
        {"file_size_limit", "File too large. Recording has ended"},
        {"out_of_memory_later", "out of memory"}};
    assert_one_message(survive("", cases[_i][0]), cases[_i][1]);
    const struct facts *facts = read_facts("p");
    ck_assert(calls_of(facts, "before") == 1000 && facts->info->state == TRACEKIT_STATE_CUT);
}
END_TEST

static void check_whole(void) {
    const struct facts *facts = read_facts("p");
    ck_assert(facts->totals->complete && calls_of(facts, "after") == 4000000 &&
              calls_of(read_facts("flushed"), "before") == 1000);
}

START_TEST(without_room_in_shared_memory_recording_goes_on) {
    assert_one_message(survive("", _i ? "shared_memory_full_later" : "shared_memory_full_at_first"),
                       "cannot use shared memory");
    check_whole();
}
END_TEST

START_TEST(without_a_shared_memory_folder_recording_goes_on) {
    if (run("unshare -rm mount -t tmpfs none /dev").status != 0)
        skip_test("this user may not make a mount namespace");
    assert_one_message(
        survive("unshare -rm sh -c 'mount -t tmpfs none /dev && exec \"$@\"' sh", "plain"),
        "cannot use shared memory");
    check_whole();
}
END_TEST

START_TEST(the_host_may_close_every_descriptor_at_any_time) {
    if (THREAD_SANITIZED)
        skip_test("under ThreadSanitizer tracekit's threads share the host's descriptors");
    ck_assert_str_eq(survive("", "closes_descriptors"), "");
    ck_assert_uint_eq(calls_of(read_facts("p"), "after"), 3000000);
}
END_TEST

START_TEST(a_message_to_a_closed_pipe_does_not_kill_the_host) {
    survive("TRACEKIT_QUIET=0", "closed_standard_error");
    ck_assert(read_facts("p")->totals->complete);
}
END_TEST

START_TEST(memory_may_run_out_at_any_allocation) {
    for (int left = 0; left < 3000; left += 1 + left / 16) {
        char variable[32];
        snprintf(variable, sizeof variable, "ALLOCATIONS=%d", left);
        survive(variable, "out_of_memory");
    }
}
END_TEST

START_TEST(the_hosts_allocator_may_use_macros_under_its_lock) {
    ck_assert_str_eq(survive("", "instrumented_allocator"), "");
    ck_assert_uint_ge(calls_of(read_facts("p"), "allocate"), 400000);
}
END_TEST

START_TEST(an_exit_from_a_signal_handler_ends_even_with_the_allocator_locked) {
    survive(_i ? "INSIDE_MALLOC=1" : "", "exits_in_handler");
    const struct facts *facts = read_facts("p");
    ck_assert_int_eq(facts->info->state, _i ? TRACEKIT_STATE_RECOVERED : TRACEKIT_STATE_COMPLETE);
    ck_assert_uint_eq(calls_of(facts, "after"), 100000);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, an_exit_from_a_signal_handler_ends_even_with_the_allocator_locked, 0,
                        2);
    tcase_add_loop_test(tests, a_file_that_cannot_grow_ends_recording_and_keeps_what_was_written, 0,
                        3);
    tcase_add_loop_test(tests, without_room_in_shared_memory_recording_goes_on, 0, 2);
    tcase_add_test(tests, without_a_shared_memory_folder_recording_goes_on);
    tcase_add_test(tests, the_host_may_close_every_descriptor_at_any_time);
    tcase_add_test(tests, a_message_to_a_closed_pipe_does_not_kill_the_host);
    tcase_add_test(tests, memory_may_run_out_at_any_allocation);
    tcase_add_test(tests, the_hosts_allocator_may_use_macros_under_its_lock);
}
