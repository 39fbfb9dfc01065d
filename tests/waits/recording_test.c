/* The lock and flow macros in real processes, and the command that reports on them. */
#include "tests/memory/asking.h"

#include <signal.h>

#define MS UINT64_C(1000000)
#define OUT "TRACEKIT_OUT=" PROFILE " "

static const tracekit_lock *lock_named(const char *name) {
    const tracekit_locks *locks = ASK(locks, NULL);
    const tracekit_lock *lock = ROW_NAMED(locks->locks, locks->count, name);
    ck_assert_msg(lock, "no lock %s", name);
    return lock;
}

static void assert_shown(const char *options, const char *expected) {
    const char *text = run_ok(TRACEKIT_COMMAND " waits " PROFILE " %s", options);
    assert_contains(text, expected);
}

START_TEST(pthread_wrappers_lock_and_name_the_holder) {
    run_ok(HOSTS "waits_engine locks");
    run_ok(OUT HOSTS "waits_engine locks");
    open_asked(PROFILE);
    const tracekit_lock *assets = lock_named("assets");
    ck_assert(assets->acquisitions == 2 && assets->waits == 1 && assets->wait_ns >= 19 * MS);
    ck_assert_str_eq(assets->holders->scope, "load");
    ck_assert_str_eq(assets->holders->site.function, "load");
    ck_assert_uint_eq(lock_named("checked")->acquisitions, 2);
    ck_assert_uint_eq(lock_named("table")->acquisitions, 2);
    ck_assert(!ASK(lock_waits, NULL, 0)->waits->unfinished);
    const tracekit_tree *tree =
        ASK(wait_tree, NULL, &(tracekit_wait_tree_options){.shape.bottom_up = true});
    ck_assert_uint_eq(own_cost(tree, "find_mesh").weight, assets->wait_ns);

    assert_shown("", "loader");
    assert_shown("--json", "\"holder_scope\"");
    assert_shown("--show locks --csv", "\nassets,2,1,");
    assert_shown("--show holders", "engine_host.c:");
    assert_shown("--show waits --csv", ",load,false");
    assert_shown("--source combined", "[draw]");
    ck_assert_int_eq(run(TRACEKIT_COMMAND " waits " PROFILE " --show jobs").status, 2);
    ck_assert_int_eq(run(TRACEKIT_COMMAND " waits " PROFILE " --blocked").status, 2);
}
END_TEST

START_TEST(the_cxx_wrapper_locks_in_every_build) {
    run_ok(HOSTS "waits_mutexes_disabled && " HOSTS "waits_mutexes && " OUT HOSTS "waits_mutexes");
    open_asked(PROFILE);
    ck_assert_uint_eq(lock_named("counter")->acquisitions, 20000);
    ck_assert_uint_eq(lock_named("nested")->acquisitions, 3);
    const tracekit_lock *table = lock_named("table");
    ck_assert(table->acquisitions == 1 && table->waits == 1 && table->holders->thread);
}
END_TEST

START_TEST(a_deadlock_shows_after_the_process_is_killed) {
    ck_assert_int_eq(run(OUT HOSTS "waits_engine deadlock").status, 128 + SIGKILL);
    open_asked(PROFILE);
    const tracekit_lock_waits *found = ASK(lock_waits, NULL, 0);
    const tracekit_lock_wait_span *waits = found->waits;
    ck_assert(found->count == 2 && waits[0].unfinished && waits[1].unfinished);
    ck_assert(waits[0].holder == waits[1].thread && waits[1].holder == waits[0].thread);
    assert_shown("", "still waiting at the end");
}
END_TEST

START_TEST(each_frames_path_goes_through_its_job) {
    run_ok(OUT HOSTS "waits_engine jobs");
    open_asked(PROFILE);
    const tracekit_critical_paths *paths = ASK(critical_paths, NULL);
    ck_assert_uint_eq(paths->count, 5);
    const tracekit_path_part *job = NULL;
    for (size_t i = 0; i < paths->part_count; i++)
        job = paths->parts[i].kind == TRACEKIT_STEP_JOB ? &paths->parts[i] : job;
    ck_assert(job && job->frames == 5 && job->total_ns >= 49 * MS);
    assert_shown("--show jobs --csv", "\nstreaming,5,");
    assert_shown("--show path --frames 2 --csv", ",job,streaming,");
    assert_shown("", "The path of the longest frame");
}
END_TEST

/* A coarse split puts CPU time in the right frame, but not always in the right scope. */
START_TEST(computing_is_running_and_sleeping_is_blocked) {
    run_ok(OUT "TRACEKIT_SAMPLE_HZ=1000 TRACEKIT_SAMPLE_CLOCK=%s " HOSTS "waits_engine jobs",
           _i ? "wall" : "auto");
    open_asked(PROFILE);
    const tracekit_scheduling *found = ASK(scheduling, NULL);
    ck_assert_uint_eq(found->frame_count, 5);
    const uint64_t *ns = found->frames[3].split.ns;
    ck_assert_uint_ge(ns[TRACEKIT_THREAD_RUNNING], 9 * MS);
    ck_assert_uint_ge(ns[TRACEKIT_THREAD_BLOCKED] + ns[TRACEKIT_THREAD_PREEMPTED] +
                          ns[TRACEKIT_THREAD_OFF_CPU],
                      8 * MS);
    assert_shown("--show frames --csv", "\n4,");
    if (_i)
        assert_shown("--blocked --source combined --min 0", "[stream]");
    if (found->precision != TRACEKIT_SPLIT_EXACT)
        skip_test("this machine does not give context switches");
    const tracekit_scope_split *compute = ROW_NAMED(found->scopes, found->scope_count, "compute");
    const tracekit_scope_split *stream = ROW_NAMED(found->scopes, found->scope_count, "stream");
    ck_assert(compute && compute->self.ns[TRACEKIT_THREAD_RUNNING] >= 45 * MS);
    ck_assert(stream && stream->self.ns[TRACEKIT_THREAD_BLOCKED] >= 20 * MS);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, pthread_wrappers_lock_and_name_the_holder);
    tcase_add_test(tests, the_cxx_wrapper_locks_in_every_build);
    tcase_add_test(tests, a_deadlock_shows_after_the_process_is_killed);
    tcase_add_test(tests, each_frames_path_goes_through_its_job);
    tcase_add_loop_test(tests, computing_is_running_and_sleeping_is_blocked, 0, 2);
}
