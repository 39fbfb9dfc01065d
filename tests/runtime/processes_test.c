#include "profiles.h"

#include <stdio.h>

#define PROCESSES "TSAN_OPTIONS=die_after_fork=0 TRACEKIT_OUT=game.tracekit " HOSTS "processes "

static const struct facts *check_only(const char *path, const char *name, uint64_t calls) {
    const struct facts *facts = read_facts(path);
    ck_assert(facts->totals->complete);
    ck_assert_uint_eq(calls_of(facts, name), calls);
    ck_assert_uint_eq(calls_of(facts, "parent") + calls_of(facts, "child"), calls);
    return facts;
}

START_TEST(a_forked_child_writes_its_own_file) {
    char path[64];
    if (THREAD_SANITIZED)
        skip_test("ThreadSanitizer cannot start threads in the child of a threaded process");
    snprintf(path, sizeof path, "game.%s.tracekit",
             run_ok("%s " PROCESSES "forks", _i ? "TRACEKIT_SAMPLE_HZ=10000" : ""));
    ck_assert_uint_eq(calls_of(check_only("game.tracekit", "parent", 2000), "across the fork"), 1);
    ck_assert_uint_eq(check_only(path, "child", 5000)->totals->imbalance_count, 0);
}
END_TEST

START_TEST(a_child_that_skips_the_fork_handlers_cannot_touch_the_parents_buffers) {
    run_ok(PROCESSES "forks_without_handlers");
    check_only("game.tracekit", "parent", 2000);
}
END_TEST

START_TEST(a_child_that_only_calls_exec_leaves_no_file) {
    ck_assert_str_eq(run_ok(PROCESSES "runs_other_programs && ls"), "game.tracekit\n");
}
END_TEST

START_TEST(a_spawned_child_writes_beside_the_parent_even_after_it_has_gone) {
    char *side = run_ok(
        PROCESSES
        "spawns; : > gone; while [ ! -e done ]; do sleep 0.01; done; printf %%s game.*.tracekit");
    check_only("game.tracekit", "parent", 1000);
    check_only(side, "child", 5000);
}
END_TEST

START_TEST(the_game_that_a_launcher_execs_gets_the_path) {
    if (SANITIZED || EMULATED)
        skip_test("a sanitized or cross-built library cannot be preloaded into the shell");
    run_ok(PROCESSES "in_child; printf '#!/bin/sh\\ncd \"$(dirname /)\"\\nexec " HOSTS
                     "processes in_parent\\n' > launch; chmod +x launch");
    run_ok(TRACEKIT_COMMAND " run -o game.tracekit -- ./launch");
    check_only("game.tracekit", "parent", 1000);
    check_only("game.tracekit.old", "child", 5000);
}
END_TEST

START_TEST(the_process_ends_when_the_hosts_last_thread_does) {
    if (FOREIGN_THREADS)
        skip_test("a sanitizer's or an emulator's own thread keeps such a process alive");
    run_ok("TRACEKIT_SAMPLE_HZ=1000 " PROCESSES "main_thread_exits");
    check_only("game.tracekit", "child", 5000);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_forked_child_writes_its_own_file, 0, 2);
    tcase_add_test(tests, a_child_that_skips_the_fork_handlers_cannot_touch_the_parents_buffers);
    tcase_add_test(tests, a_child_that_only_calls_exec_leaves_no_file);
    tcase_add_test(tests, a_spawned_child_writes_beside_the_parent_even_after_it_has_gone);
    tcase_add_test(tests, the_game_that_a_launcher_execs_gets_the_path);
    tcase_add_test(tests, the_process_ends_when_the_hosts_last_thread_does);
}
