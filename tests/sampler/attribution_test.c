/* Time lands on the functions and threads that used it. */
#include "sampler/clocks/perf.h"
#include "samples.h"

#include "hosts/scenario.h"

#include <sys/resource.h>
#include <tracekit/control.h>

/* As privileged as the test is; as an ordinary user; with the timer clock alone. */
static const char *const settings[] = {"", AS_USER, IN_SANDBOX};

static double count_heavy(const struct samples *samples) {
    double count = 0;
    TK_EACH (sample, &samples->all)
        count += strstr(sample->stack, ";heavy;") != NULL;
    return count;
}

START_TEST(shares_are_within_three_points) {
    static const char *const parts[] = {"light", "heavy", "in_kernel", "after_kernel", "faulting"};
    need_real_machine();
    const struct samples *samples =
        record(1000, "%s" SAMPLED " shares %d", settings[_i % 3], _i < 3 ? 1 : 3);
    for (size_t i = 0; i < TK_LENGTH(parts); i++) {
        char frame[32];
        snprintf(frame, sizeof frame, ";%s;", parts[i]);
        double share = 100 * running_ns(samples, frame) / running_ns(samples, "");
        double truth = 100 * printed(samples, parts[i]) / printed(samples, "total");
        ck_assert_msg(share > truth - 3 && share < truth + 3, "%s: %.1f%%, not %.1f%%", parts[i],
                      share, truth);
    }
    assert_total(samples);
    TK_EACH (sample, &samples->all) {
        const struct tk_thread_info *thread =
            tk_dictionary_thread(&samples->store->dictionary, sample->thread);
        ck_assert(thread && !strstr(thread->name, "tracekit") && sample->value.cpu >= 0);
    }
}
END_TEST

START_TEST(the_perf_clock_delivers_the_rate_asked) {
    static const unsigned rates[] = {100, 5000};
    need_perf();
    const struct samples *samples = record(rates[_i], AS_USER SAMPLED " steady");
    if (strcmp(property(samples, TK_PROPERTY_SAMPLE_CLOCK), "perf") != 0)
        skip_test("an ordinary user may not use perf events here");

    double expected = printed(samples, "spent") / (1000 * MS) * rates[_i];
    ck_assert_double_eq_tol(count_heavy(samples), expected, expected * 0.3);
}
END_TEST

START_TEST(a_denied_perf_clock_falls_back_and_says_so) {
    struct outcome outcome =
        run("TRACEKIT_OUT=p.tracekit TRACEKIT_SAMPLE_HZ=2000 TRACEKIT_SAMPLE_CLOCK=perf " IN_SANDBOX
                SAMPLED " steady");
    assert_contains(outcome.err, "Sampling with the timer clock");
    const struct samples *samples = read_samples("p.tracekit");
    ck_assert_str_eq(property(samples, TK_PROPERTY_SAMPLE_CLOCK), "timer");
    ck_assert_str_eq(property(samples, TK_PROPERTY_SAMPLE_HZ), "2000");
    assert_contains(property(samples, TK_LIMIT_SAMPLE_RATE), "perf_event_open");
    ck_assert_double_eq_tol(running_ns(samples, ";heavy;"),
                            strtod(outcome.out + strlen("spent="), NULL), 30 * MS);
}
END_TEST

START_TEST(a_slow_timer_still_adds_up) {
    const struct samples *samples = record(50, "TRACEKIT_SAMPLE_CLOCK=timer " SAMPLED " steady");
    ck_assert_str_eq(property(samples, TK_PROPERTY_SAMPLE_INTERVAL), "20000000");
    ck_assert_double_le(count_heavy(samples), 20);
    ck_assert_double_eq_tol(running_ns(samples, ";heavy;"), printed(samples, "spent"), 45 * MS);
}
END_TEST

START_TEST(threads_that_live_under_a_millisecond_add_up) {
    need_real_machine();
    if (THREAD_SANITIZED)
        skip_test("under ThreadSanitizer, threads are found only by looking");
    const struct samples *samples = record(1000, "%s" SAMPLED " brief_threads", settings[1 + _i]);
    /* What the kernel spends on ending a thread has no stack, and is recorded as lost. */
    double total = printed(samples, "total");
    ck_assert_double_eq_tol(running_ns(samples, "") + samples->lost_ns[TK_LOSS_SHORT_THREAD], total,
                            total / 20);
    ck_assert_double_gt(running_ns(samples, ";brief;"), (SANITIZED ? 0.4 : 0.7) * 1600 * 0.6 * MS);
}
END_TEST

START_TEST(a_thousand_threads_use_no_descriptors_and_leave_no_timers) {
    need_real_machine();
    if (SANITIZED)
        skip_test("a thousand threads are too heavy for a sanitizer");
    /* With little locked memory, most threads cannot have perf events. */
    const struct samples *samples =
        record(1000, "sh -c 'ulimit -l %d; exec \"$@\"' - " AS_USER SAMPLED " thousand_threads",
               _i ? 0 : 8192);
    double total = printed(samples, "total");
    double accounted = running_ns(samples, "") + samples->lost_ns[TK_LOSS_SHORT_THREAD];
    ck_assert_double_eq_tol(accounted, total, total / 20);
    ck_assert_double_gt(running_ns(samples, ";one_of_many;"), total / 2);
}
END_TEST

START_TEST(a_thread_made_before_the_start_is_sampled) {
    need_real_machine();
    run_ok("%s" SAMPLED " thread_before_start", settings[1 + _i]);
    ck_assert_double_eq_tol(running_ns(read_samples("p.tracekit"), ";made_early;"), 400 * MS,
                            30 * MS);
}
END_TEST

START_TEST(threads_are_sampled_though_the_host_blocks_every_signal) {
    need_real_machine();
    const struct samples *samples =
        record(1000, "%s" SAMPLED " all_signals_blocked", settings[1 + _i]);
    ck_assert_double_eq_tol(running_ns(samples, ";masked_worker;"), 200 * MS, 20 * MS);
    ck_assert_double_eq_tol(running_ns(samples, ";heavy;"), printed(samples, "spent"), 20 * MS);
}
END_TEST

START_TEST(a_thread_that_cannot_be_signalled_is_copied_or_counted_as_lost) {
    need_real_machine();
    run_ok("%s" SAMPLED " thread_before_start masked", settings[1 + _i]);
    const struct samples *samples = read_samples("p.tracekit");
    double sampled = running_ns(samples, ";made_early;");
    ck_assert_double_eq_tol(sampled + samples->lost_ns[TK_LOSS_SIGNAL_BLOCKED], 400 * MS, 50 * MS);
    if (strcmp(property(samples, TK_PROPERTY_SAMPLE_CLOCK), "perf") == 0)
        ck_assert_double_gt(sampled, 250 * MS);
    else
        assert_contains(property(samples, TK_LIMIT_SIGNAL), "SIGURG");
}
END_TEST

START_TEST(paused_time_is_in_no_sample_and_is_not_lost) {
    const struct samples *samples = record(1000, SAMPLED " paused");
    ck_assert_double_eq(running_ns(samples, ";light;"), 0);
    ck_assert_double_eq_tol(running_ns(samples, ";after_kernel;"), printed(samples, "spent"),
                            20 * MS);
    ck_assert_double_eq(samples->lost_ns[TK_LOSS_SHORT_THREAD], 0);
}
END_TEST

START_TEST(page_faults_land_on_the_function_that_took_them) {
    need_real_machine();
    const struct samples *samples = record(1000, "%s" SAMPLED " faults", settings[1 + _i]);
    bool has_cycles = strstr(property(samples, TK_PROPERTY_SAMPLE_VALUES), "cycles");
    double faults = 0;
    TK_EACH (sample, &samples->all) {
        faults += strstr(sample->stack, ";faulting;")
                      ? (double)sample->value.values[TK_SAMPLE_PAGE_FAULTS]
                      : 0;
        ck_assert(has_cycles || !(sample->value.available >> TK_SAMPLE_CYCLES));
    }
    ck_assert_double_eq_tol(faults, printed(samples, "faults"), printed(samples, "faults") / 10);
    ck_assert(has_cycles || *property(samples, TK_LIMIT_COUNTERS));
}
END_TEST

START_TEST(counters_are_read_with_each_sample) {
    need_perf();
    /* Software events take the place of the hardware's, which few test machines have. */
    for (int i = 0; i < TK_COUNTERS; i++)
        tk_perf_counters[i] = (struct tk_perf_counter){
            PERF_TYPE_SOFTWARE, i == 1 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_ALIGNMENT_FAULTS};
    ck_assert(tracekit_start(
        &(tracekit_options){sizeof(tracekit_options), "p.tracekit", .sample_hz = 1000}, NULL));
    usleep(300000);
    burn(200 * MS);
    tracekit_stop();
    const struct samples *samples = read_samples("p.tracekit");
    ck_assert_str_eq(property(samples, TK_PROPERTY_SAMPLE_VALUES),
                     "page-faults,cycles,instructions,cache-misses");
    double counted = 0;
    TK_EACH (sample, &samples->all) {
        if (sample->value.available != 15)
            continue;
        counted += (double)sample->value.values[TK_SAMPLE_INSTRUCTIONS];
        ck_assert(!sample->value.values[TK_SAMPLE_CYCLES] &&
                  !sample->value.values[TK_SAMPLE_CACHE_MISSES]);
    }
    ck_assert_double_gt(counted, 170 * MS);
    ck_assert_double_lt(counted, 400 * MS);
}
END_TEST

START_TEST(kernel_frames_appear_where_they_are_allowed) {
    need_perf();
    const struct samples *samples = record(1000, "%s" SAMPLED " kernel", settings[_i]);
    double in_kernel = running_ns(samples, ";in_kernel;*;k:");
    if (*property(samples, TK_LIMIT_KERNEL_FRAMES) ||
        strcmp(property(samples, TK_PROPERTY_SAMPLE_CLOCK), "perf") != 0)
        ck_assert_double_eq(in_kernel, 0);
    else if (!THREAD_SANITIZED)
        ck_assert_double_gt(in_kernel, 500 * MS);
    if (running_ns(samples, ";k:[!?]") > 0)
        ck_assert_double_gt(running_ns(samples, ";in_kernel;*;k:vfs_read;"), in_kernel / 2);
    ck_assert_double_eq_tol(running_ns(samples, ";in_kernel;"), printed(samples, "spent"), 25 * MS);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, shares_are_within_three_points, 0, 6);
    tcase_add_loop_test(tests, the_perf_clock_delivers_the_rate_asked, 0, 2);
    tcase_add_test(tests, a_denied_perf_clock_falls_back_and_says_so);
    tcase_add_test(tests, a_slow_timer_still_adds_up);
    tcase_add_loop_test(tests, threads_that_live_under_a_millisecond_add_up, 0, 2);
    tcase_add_loop_test(tests, a_thousand_threads_use_no_descriptors_and_leave_no_timers, 0, 2);
    tcase_add_loop_test(tests, a_thread_made_before_the_start_is_sampled, 0, 2);
    tcase_add_loop_test(tests, threads_are_sampled_though_the_host_blocks_every_signal, 0, 2);
    tcase_add_loop_test(tests, a_thread_that_cannot_be_signalled_is_copied_or_counted_as_lost, 0,
                        2);
    tcase_add_test(tests, paused_time_is_in_no_sample_and_is_not_lost);
    tcase_add_loop_test(tests, page_faults_land_on_the_function_that_took_them, 0, 2);
    tcase_add_test(tests, counters_are_read_with_each_sample);
    tcase_add_loop_test(tests, kernel_frames_appear_where_they_are_allowed, 0, 2);
}
