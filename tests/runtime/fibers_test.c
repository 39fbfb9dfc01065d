#include "profiles.h"

enum { FIBERS = 8, STEPS = FIBERS * 2000 };

static void check_switch(const char *kind) {
    struct outcome outcome = run("TRACEKIT_OUT=p TRACEKIT_SAMPLE_HZ=10000 ./fibers %s", kind);
    if (outcome.status == 77)
        skip_test("the assembly switch is written for x86-64");
    ck_assert_msg(outcome.status == 0, "%s: %s", kind, outcome.err);
    const struct facts *facts = read_facts("p");
    ck_assert(!facts->totals->imbalance_count && !facts->open->count &&
              !facts->totals->lost_events);
    ck_assert(calls_of(facts, "job") == FIBERS && calls_of(facts, "step") == STEPS &&
              calls_of(facts, "before") == STEPS && calls_of(facts, "after") == STEPS);
    /* The jobs ran only inside the scheduler's scope, and were suspended only in "before". */
    const tracekit_scope_row *job = scope_named(facts, "job"),
                             *schedule = scope_named(facts, "schedule");
    ck_assert_uint_eq(schedule->total_ns - schedule->self_ns, job->total_ns);
    ck_assert(job->suspended_ns > 0 && !scope_named(facts, "after")->suspended_ns);
    ck_assert_uint_eq(job->suspended_ns, scope_named(facts, "before")->suspended_ns);
}

START_TEST(scopes_follow_a_fiber_across_threads) {
    const char *compiler = _i ? "clang++" : "g++";
    if (run("command -v %s", compiler).status != 0 || (SANITIZED && _i) || EMULATED)
        skip_test("the compiler is not installed, or does not match this build");
    run_ok("%s " HOST_FLAGS " -std=c++20 -O2 -g -pthread -I " SOURCE_DIR "/include " SOURCE_DIR
           "/tests/runtime/hosts/fibers.cpp -o fibers -L " BUILD_DIR
           "/lib -ltracekit -Wl,-rpath," BUILD_DIR "/lib",
           compiler);
    check_switch("coroutine");
    if (SANITIZED)
        skip_test("sanitizers must be told of a switch of stacks");
    check_switch("context");
    check_switch("assembly");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, scopes_follow_a_fiber_across_threads, 0, 2);
}
