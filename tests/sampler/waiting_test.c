/* Context switches, the wall clock, and application events. */
#include "samples.h"

#include "hosts/scenario.h"

static const char *const settings[] = {AS_USER, IN_SANDBOX};

static const struct samples *record_unsampled(const char *setting, const char *scenario) {
    const char *output = run_ok("TRACEKIT_OUT=p.tracekit %s" SAMPLED " %s", setting, scenario);
    struct samples *samples = (struct samples *)read_samples("p.tracekit");
    samples->output = output;
    return samples;
}

static bool is_main(const struct samples *samples, const struct tk_record *record) {
    return strcmp(tk_dictionary_thread(&samples->store->dictionary, record->thread)->name,
                  "main") == 0;
}

static double monotonic_ns(const struct samples *samples, const struct tk_record *record) {
    return (double)(record->time + samples->store->header.start_monotonic);
}

START_TEST(switches_agree_with_the_kernels_counts) {
    need_perf();
    const struct samples *samples = record_unsampled(AS_USER, "switches");
    if (strcmp(property(samples, TK_PROPERTY_SWITCHES), "exact") != 0)
        skip_test("an ordinary user may not use perf events here");
    double counts[3] = {0};
    TK_EACH (other, &samples->others) {
        struct tk_switch change;
        double time = monotonic_ns(samples, &other->record);
        if (tk_decode_switch(&other->record, &change) && is_main(samples, &other->record) &&
            time > printed(samples, "begin") && time < printed(samples, "end")) {
            counts[change.type]++;
            ck_assert_int_eq(change.cpu, (int)printed(samples, "cpu"));
        }
    }
    ck_assert_double_eq_tol(counts[TK_SWITCH_BLOCKED], printed(samples, "blocked"), 2);
    ck_assert_double_eq_tol(counts[TK_SWITCH_PREEMPTED], printed(samples, "preempted"), 3);
    ck_assert_double_gt(counts[TK_SWITCH_PREEMPTED], 0);
    ck_assert_double_eq(counts[TK_SWITCH_IN],
                        counts[TK_SWITCH_BLOCKED] + counts[TK_SWITCH_PREEMPTED]);
}
END_TEST

START_TEST(without_switches_each_frame_mark_has_the_threads_times) {
    need_real_machine();
    const struct samples *samples = record_unsampled(IN_SANDBOX, "switches");
    ck_assert_str_eq(property(samples, TK_PROPERTY_SWITCHES), "coarse");
    assert_contains(property(samples, TK_LIMIT_SWITCHES), "perf_event_open");
    struct tk_thread_time first = {0}, last = {.running_ns = UINT64_MAX}, time;
    TK_EACH (other, &samples->others) {
        if (!tk_decode_thread_time(&other->record, &time) || !is_main(samples, &other->record))
            continue;
        double at = monotonic_ns(samples, &other->record);
        if (at <= printed(samples, "begin") && time.running_ns >= first.running_ns)
            first = time;
        if (at >= printed(samples, "end") && time.running_ns <= last.running_ns)
            last = time;
    }
    ck_assert_double_eq_tol((double)(last.running_ns - first.running_ns),
                            printed(samples, "running"), 2 * MS);
    if (last.has_preempted)
        ck_assert_double_gt((double)(last.preempted_ns - first.preempted_ns), 20 * MS);
}
END_TEST

START_TEST(the_wall_clock_has_the_stacks_of_blocked_threads) {
    need_real_machine();
    const struct samples *samples =
        record(1000, "TRACEKIT_SAMPLE_CLOCK=wall %s" SAMPLED " waits", settings[_i]);
    ck_assert_str_eq(property(samples, TK_PROPERTY_SAMPLE_CLOCK), "wall");
    /* The host's own times include waiting for a CPU, so the least is what it asked for. */
    double napped = blocked_ns(samples, "main;*waits;*nap;"),
           slept = blocked_ns(samples, "sleeper;");
    double polled = blocked_ns(samples, "main;*waits;*with_frame_pointer;*wait_for_input;");
    ck_assert(napped > 0.75 * 450 * MS && napped < printed(samples, "napped") + 100 * MS);
    ck_assert(polled > 0.4 * 150 * MS && polled < printed(samples, "polled") + 100 * MS);
    ck_assert(slept > 0.7 * printed(samples, "slept") && slept < 1.05 * printed(samples, "slept"));
    ck_assert_double_gt(running_ns(samples, ";waits;"), 40 * MS);
    double count = 0;
    TK_EACH (sample, &samples->all)
        count += strstr(sample->stack, "sleeper;") != NULL;
    ck_assert_double_le(count, slept / (50 * MS) + 3);
}
END_TEST

static void check_loaded(const struct other *other, const struct tk_event *event, int number) {
    ck_assert_msg(event->field_count == 4 && !other->record.stack_flags, "%d: %s", number,
                  other->stack);
    ck_assert(event->fields[0].type == TK_EVENT_INT && event->fields[0].integer == -number);
    ck_assert(event->fields[1].type == TK_EVENT_TEXT &&
              !strcmp(event->fields[1].text, "maps/e1m1"));
    ck_assert(event->fields[2].type == TK_EVENT_UINT && event->fields[2].bits == UINT64_MAX);
    ck_assert(event->fields[3].type == TK_EVENT_REAL && event->fields[3].real == 0.25);
    ck_assert_str_eq(event->fields[3].name, "ratio");
    ck_assert_str_eq(strstr(other->stack, ";main;"), ";main;events;load_asset;");
}

START_TEST(events_keep_their_fields_and_stacks_with_no_sampling_clock) {
    const struct samples *samples = record_unsampled("", "events");
    int count = 0;
    TK_EACH (other, &samples->others) {
        struct tk_event event;
        if (!tk_decode_event(&other->record, &event))
            continue;
        ck_assert_str_eq(tk_dictionary_site(&samples->store->dictionary, event.site)->name,
                         count == 0   ? "bare"
                         : count == 1 ? "long"
                                      : "loaded");
        if (count == 0) {
            ck_assert(event.field_count == 0 && !other->record.stack);
        } else if (count == 1) {
            if (event.field_count != 3)
                abort();
            size_t length = strlen(event.fields[0].text);
            ck_assert(length > 8000 && length % 2 == 0 && !*event.fields[1].text);
            ck_assert(!strcmp(event.fields[2].name, "last") && event.fields[2].integer == 7);
        } else {
            check_loaded(other, &event, count - 2);
        }
        count++;
    }
    ck_assert_int_eq(count, 1002);
    ck_assert_uint_eq(samples->all.count, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, switches_agree_with_the_kernels_counts);
    tcase_add_test(tests, without_switches_each_frame_mark_has_the_threads_times);
    tcase_add_loop_test(tests, the_wall_clock_has_the_stacks_of_blocked_threads, 0, 2);
    tcase_add_test(tests, events_keep_their_fields_and_stacks_with_no_sampling_clock);
}
