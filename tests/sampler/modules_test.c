/* The loader, plugins, and the ways in which a host can be linked and built. */
#include "samples.h"

#include "hosts/scenario.h"

#define LIBRARY BUILD_DIR "/lib/libtracekit.so"

START_TEST(the_loader_the_allocator_and_throws_can_be_sampled) {
    const struct samples *samples = record(10000, SAMPLED " busy_loader " HOSTS);
    ck_assert_double_gt(running_ns(samples, "dl_iterate_phdr"), 0);
    ck_assert_double_gt(running_ns(samples, "__cxa_throw"), 0);
    ck_assert_double_gt(running_ns(samples, "red_work"), 0);
    size_t cut = 0;
    TK_EACH (sample, &samples->all)
        cut += sample->cut;
    ck_assert_uint_le(cut, samples->all.count / 10);
}
END_TEST

static void assert_no_mix_up(const struct samples *samples) {
    ck_assert_double_eq(running_ns(samples, ";expect_red;*blue_work"), 0);
    ck_assert_double_eq(running_ns(samples, ";expect_blue;*red_work"), 0);
}

START_TEST(a_plugin_rebuilt_a_thousand_times_keeps_its_names) {
    need_real_machine();
    const struct samples *samples =
        record(5000, SAMPLED " reloads " HOSTS "%s_", _i ? "unstamped" : "plugin");
    if (!SANITIZED)
        ck_assert_double_gt(printed(samples, "same_place"), 500);
    assert_no_mix_up(samples);
    ck_assert_double_gt(running_ns(samples, ";expect_red;*run;red_work;"), 0);
    ck_assert_double_gt(running_ns(samples, ";expect_blue;*run;blue_work;"), 0);
    ck_assert_double_lt(running_ns(samples, ";expect_*;[?];"),
                        running_ns(samples, ";expect_") / 50);
}
END_TEST

START_TEST(reloads_that_no_hook_sees_never_get_the_wrong_names) {
    const struct samples *samples = record(5000, SAMPLED " unseen_reloads " HOSTS "plugin_");
    assert_no_mix_up(samples);
    ck_assert_double_gt(running_ns(samples, ";expect_*_work;"), 30 * MS);
}
END_TEST

START_TEST(dlopen_still_follows_the_callers_run_path) {
    if (SANITIZED)
        skip_test("a sanitizer wraps dlopen itself");
    assert_stacks(record(1000, SAMPLED " run_path"), ";red_work;", ";main;*run;red_work;");
}
END_TEST

START_TEST(the_unwinding_libraries_stay_out_of_the_global_scope) {
    ck_assert_double_eq(printed(record(10000, SAMPLED " global_scope"), "libdw"), 1);
    assert_contains(run_ok("TRACEKIT_OUT=q.tracekit " SAMPLED " global_scope"), "libdw=0");
}
END_TEST

START_TEST(without_libdw_libunwind_does_it_all) {
    if (SIGNED_RETURNS)
        skip_test("libunwind may not know of pointer authentication");
    run_ok("touch libdw.so.1");
    const struct samples *samples = record(200, "LD_LIBRARY_PATH=. " SAMPLED " deep 20");
    assert_contains(property(samples, TK_LIMIT_UNWINDING), "libdw");
    size_t whole = 0;
    TK_EACH (sample, &samples->all)
        whole += !sample->cut && sample->depth > 24;
    ck_assert_uint_gt(whole, samples->all.count / 2);
}
END_TEST

static void check_threaded(const struct samples *samples) {
    assert_stacks(samples, ";on_thread;", ";on_thread;");
    ck_assert_double_eq_tol(running_ns(samples, ";on_thread;"), 150 * MS, 30 * MS);
    ck_assert_double_eq_tol(running_ns(samples, ";main;run;"), 150 * MS, 30 * MS);
}

START_TEST(every_way_of_linking_is_sampled) {
    static const char *const commands[] = {
        HOSTS "threaded",
        HOSTS "threaded_static",
        HOSTS "threaded_plain " HOSTS "threaded_plugin.so",
        HOSTS "threaded_plain " HOSTS "threaded_static_plugin.so",
        HOSTS "threaded_static " HOSTS "threaded_static_plugin.so",
        "LD_PRELOAD=" LIBRARY " " HOSTS "threaded_plain",
        "LD_PRELOAD=" LIBRARY " " HOSTS "threaded_static " HOSTS "threaded_plugin.so",
    };
    if (SANITIZED && strstr(commands[_i], "LD_PRELOAD"))
        skip_test("a sanitized library cannot be preloaded");
    const struct samples *samples = record(1000, "%s", commands[_i]);
    check_threaded(samples);
    ck_assert_double_eq(running_ns(samples, ";launch_thread;on_thread;") * !SANITIZED, 0);
}
END_TEST

START_TEST(a_host_built_with_a_sanitizer_is_sampled) {
    const char *compiler = _i & 1 ? "clang" : "gcc",
               *sanitizer = _i & 2 ? "thread" : "address,undefined";
    need_real_machine();
    if (SANITIZED)
        skip_test("this library is sanitized itself");
    if (run("echo 'int main(void){}' | %s -fsanitize=%s -xc - && ./a.out", compiler, sanitizer)
            .status)
        skip_test("this sanitizer does not run here");
    run_ok("%s -O1 -g -fsanitize=%s -I" SOURCE_DIR "/include " SOURCE_DIR
           "/tests/sampler/hosts/threaded.c %s",
           compiler, sanitizer,
           _i & 4 ? BUILD_DIR "/lib/libtracekit.a " STATIC_LIBRARIES
                  : LIBRARY " -Wl,-rpath," BUILD_DIR "/lib");
    check_threaded(record(5000, "./a.out"));
}
END_TEST

START_TEST(a_program_linked_with_static_runs_and_is_sampled) {
    need_real_machine();
    if (SANITIZED || run("gcc -O2 -static -I" SOURCE_DIR "/include " SOURCE_DIR
                         "/tests/sampler/hosts/threaded.c " BUILD_DIR
                         "/lib/libtracekit.a " STATIC_LIBRARIES " -lurcu-common")
                         .status)
        skip_test("a static program cannot be linked here");
    const struct samples *samples = record(1000, "./a.out");
    ck_assert_double_eq_tol(running_ns(samples, ""), 300 * MS, 40 * MS);
    assert_contains(property(samples, TK_LIMIT_UNWINDING), "-static");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_program_linked_with_static_runs_and_is_sampled);
    tcase_add_test(tests, the_loader_the_allocator_and_throws_can_be_sampled);
    tcase_add_loop_test(tests, a_plugin_rebuilt_a_thousand_times_keeps_its_names, 0, 2);
    tcase_add_test(tests, reloads_that_no_hook_sees_never_get_the_wrong_names);
    tcase_add_test(tests, dlopen_still_follows_the_callers_run_path);
    tcase_add_test(tests, the_unwinding_libraries_stay_out_of_the_global_scope);
    tcase_add_test(tests, without_libdw_libunwind_does_it_all);
    tcase_add_loop_test(tests, every_way_of_linking_is_sampled, 0, 7);
    tcase_add_loop_test(tests, a_host_built_with_a_sanitizer_is_sampled, 0, 8);
}
