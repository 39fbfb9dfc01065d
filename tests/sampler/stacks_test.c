/* Stacks are whole and true, whatever frames they pass through. */
#include "samples.h"

#include <unistd.h>

static const char *const settings[] = {"", IN_SANDBOX};

static size_t count_cut(const struct samples *samples) {
    size_t count = 0;
    TK_EACH (sample, &samples->all)
        count += sample->cut && !strstr(sample->stack, ";unusual_rule;");
    return count;
}

START_TEST(hard_frames_unwind_to_the_entry_point) {
    const struct samples *samples = record(5000, "%s" SAMPLED " hard_frames", settings[_i]);
    assert_stacks(samples, ";huge_frame;", ";_start;*;main;hard_frames;huge_frame;");
    assert_stacks(samples, ";with_alloca;", ";_start;*;main;hard_frames;with_alloca;");
    assert_stacks(samples, ";realigned;", ";_start;*;main;hard_frames;realigned;");
    assert_stacks(samples, ";in_vdso;", ";_start;*;main;hard_frames;in_vdso;");
    assert_stacks(samples, "tiny;", ";_start;*;main;hard_frames;in_prologues;*tiny;");
    if (!THREAD_SANITIZED) /* it blocks every signal around a handler */
        assert_stacks(samples, ";handler;", ";_start;*;main;hard_frames;signalled;*;handler;");
    if (!SIGNED_RETURNS)
        assert_stacks(samples, ";unusual_rule;", ";_start;*;main;hard_frames;unusual_rule;");
    assert_stacks(samples, ";no_unwind_info;", ";_start;*;main;~hard_frames;no_unwind_info;");
    ck_assert_uint_le(count_cut(samples), samples->all.count / 200);
}
END_TEST

START_TEST(a_deep_stack_is_whole_and_a_deeper_one_is_marked) {
    const struct samples *samples = record(1000, SAMPLED " deep %d", _i ? 3000 : 900);
    size_t count = 0;
    TK_EACH (sample, &samples->all) {
        if (!strstr(sample->stack, ";leaf;"))
            continue;
        size_t levels = 0;
        for (const char *at = sample->stack; (at = strstr(at + 1, "descend;"));)
            levels++;
        ck_assert(sample->cut == _i);
        ck_assert(_i ? sample->depth == TK_MAX_STACK_FRAMES : levels == 901);
        count++;
    }
    ck_assert_uint_gt(count, 3);
}
END_TEST

START_TEST(jit_code_is_named_from_its_map_and_unwound_by_guess) {
    const struct samples *samples = record(1000, SAMPLED " jit");
    run_ok("rm /tmp/perf-%.0f.map", printed(samples, "pid"));
    assert_stacks(samples, ";compiled_leaf;", ";main;~jit;script: update world;compiled_leaf;");
}
END_TEST

START_TEST(long_jumps_do_no_harm) {
    assert_stacks(record(10000, SAMPLED " long_jumps"), ";jump_back;",
                  ";main;long_jumps;*jump_back;");
}
END_TEST

static void check_fibers(const char *command) {
    assert_stacks(record(5000, "%s swapcontext", command), ";fiber_work;",
                  ";fiber_entry;fiber_work;");
    assert_stacks(record(5000, "%s assembly", command), ";fiber_work;", ";fiber_entry;fiber_work;");
    assert_stacks(record(5000, "%s coroutine", command), ";fiber_work;",
                  ";main;*fiber_entry_coroutine*;fiber_work;");
    const struct samples *samples = record(10000, "%s junk", command);
    ck_assert_double_gt(running_ns(samples, ";fiber_work;"), 0);
    ck_assert_double_eq(running_ns(samples, ";fiber_work;"),
                        running_ns(samples, ";fiber_entry;fiber_work;"));
}

START_TEST(samples_on_a_fiber_unwind_to_its_entry) {
    if (SANITIZED)
        skip_test("these fibers do not tell a sanitizer of their switches");
    if (_i < 2) {
        check_fibers(_i ? IN_SANDBOX HOSTS "fiber_stacks" : HOSTS "fiber_stacks");
        return;
    }
    need_real_machine();
    const char *compiler = _i == 2 ? "g++" : "clang++";
    if (run("%s --version", compiler).status)
        skip_test("a compiler is not installed");
    run_ok("%s -std=c++20 -O2 -g " SOURCE_DIR "/tests/sampler/hosts/fibers.cpp -o fibers",
           compiler);
    check_fibers("LD_PRELOAD=" BUILD_DIR "/lib/libtracekit.so ./fibers");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, hard_frames_unwind_to_the_entry_point, 0, 2);
    tcase_add_loop_test(tests, a_deep_stack_is_whole_and_a_deeper_one_is_marked, 0, 2);
    tcase_add_test(tests, jit_code_is_named_from_its_map_and_unwound_by_guess);
    tcase_add_test(tests, long_jumps_do_no_harm);
    tcase_add_loop_test(tests, samples_on_a_fiber_unwind_to_its_entry, 0, 4);
}
