/* Flows and critical paths, from planted jobs. Each test has one frame, from 0 to 100 us. */
#include "format/wait_records.h"
#include "tests/memory/asking.h"

enum { MAIN = 1, ONE, TWO, FRAME = 1, PHYSICS, AUDIO, SOLVE };
enum { SUBMIT = TK_RECORD_FLOW_SUBMIT, BEGIN, END, WAIT, WAITED };
#define US UINT64_C(1000)

struct event {
    uint64_t us, thread, kind, id, site, fiber;
};

static void plant(const struct event *events, size_t count) {
    struct synth *synth = synth_open(PROFILE);
    const char *const threads[] = {"main", "one", "two"}, *const sites[] = {"frame", "physics",
                                                                            "audio", "solve"};
    for (size_t i = 0; i < 3; i++)
        synth_thread(synth, threads[i]);
    for (size_t i = 0; i < 4; i++)
        synth_site(synth, sites[i], "");
    RECORD(synth, MAIN, 0, TK_RECORD_FRAME, FRAME, 0);
    for (const struct event *at = events; at < events + count; at++)
        RECORD(synth, (uint32_t)at->thread, at->us * US, (uint8_t)at->kind, at->id, at->site,
               at->fiber != 0, at->fiber);
    RECORD(synth, MAIN, 100 * US, TK_RECORD_FRAME, FRAME, 1);
    synth_cut(synth, 50 * US);
    synth_close(synth, 200 * US);
    open_asked(PROFILE);
}

#define PLANT(...)                             \
    plant((const struct event[]){__VA_ARGS__}, \
          sizeof((const struct event[]){__VA_ARGS__}) / sizeof(struct event))

/* Each step with the time at which it ends. */
static const char *path_text(void) {
    static const char *const kinds[] = {"", "", "queued ", "waking "};
    static char text[4096];
    const tracekit_critical_paths *paths = ASK(critical_paths, NULL);
    ck_assert_uint_eq(paths->count, 1);
    size_t length = (size_t)sprintf(text, "%s", paths->paths->inferred ? "inferred: " : "");
    uint64_t time = 0;
    for (size_t i = 0; i < paths->paths->count; i++) {
        const tracekit_path_step *step = &paths->paths->steps[i];
        ck_assert(step->begin_ns == time && step->end_ns > time);
        time = step->end_ns;
        length += (size_t)sprintf(text + length, "%s%s%s %d", i ? ", " : "", kinds[step->kind],
                                  step->name, (int)(time / US));
    }
    ck_assert_uint_eq(time, 100 * US);
    return text;
}

START_TEST(the_path_goes_through_the_job_that_ended_last) {
    PLANT({10, MAIN, SUBMIT, 1, PHYSICS}, {11, MAIN, SUBMIT, 2, AUDIO}, {15, ONE, BEGIN, 1},
          {16, TWO, BEGIN, 2}, {20, MAIN, WAIT, 0}, {40, TWO, END, 2}, {80, ONE, END, 1},
          {83, MAIN, WAITED, 0});
    ck_assert_str_eq(path_text(),
                     "main 10, queued physics 15, physics 80, waking main 83, main 100");
    const tracekit_flows *flows = ASK(flows, NULL, 0);
    const tracekit_flow *first = flows->flows;
    ck_assert(flows->count == 2 && first->submit_thread == MAIN && first->begin_thread == ONE);
    ck_assert(first->submit_ns == 10 * US && first->begin_ns == 15 * US &&
              first->end_ns == 80 * US);
    ck_assert_str_eq(flows->kinds->name, "physics");
    ck_assert(flows->kinds->queued_ns.max == 5 * US && flows->kinds->run_ns.max == 65 * US);
    ck_assert_uint_eq(ASK(flows, NULL, 1)->count, 1);
    ck_assert_uint_eq(
        ASK(flows, &(tracekit_query){.begin_ns = 12 * US, .end_ns = 13 * US}, 0)->count, 2);
    ck_assert_uint_eq(ASK(flows, &(tracekit_query){.end_ns = 11 * US}, 0)->count, 1);
    ck_assert_uint_eq(
        ASK(flows, &(tracekit_query){.threads = &(uint32_t){TWO}, .thread_count = 1}, 0)->count, 1);
}
END_TEST

START_TEST(a_job_that_ended_before_the_wait_or_is_not_waited_for_is_off_the_path) {
    PLANT({10, MAIN, SUBMIT, 1, PHYSICS}, {11, MAIN, SUBMIT, 2, AUDIO}, {15, ONE, BEGIN, 1},
          {16, TWO, BEGIN, 2}, {30, ONE, END, 1}, {60, MAIN, WAIT, 1}, {61, TWO, END, 2},
          {62, MAIN, WAITED, 1});
    ck_assert_str_eq(path_text(), "main 100");
}
END_TEST

START_TEST(a_job_that_had_no_free_thread_follows_the_one_before_it) {
    PLANT({10, MAIN, SUBMIT, 1, AUDIO}, {11, MAIN, SUBMIT, 2, PHYSICS}, {12, ONE, BEGIN, 1},
          {20, MAIN, WAIT, 2}, {50, ONE, END, 1}, {51, ONE, BEGIN, 2}, {90, ONE, END, 2},
          {90, MAIN, WAITED, 2});
    ck_assert_str_eq(path_text(),
                     "main 10, queued audio 12, audio 50, queued physics 51, physics 90, main 100");
}
END_TEST

START_TEST(a_batch_may_be_submitted_once_and_run_in_parts) {
    PLANT({10, MAIN, SUBMIT, 1, PHYSICS}, {11, MAIN, WAIT, 1}, {12, ONE, BEGIN, 1},
          {13, TWO, BEGIN, 1}, {40, TWO, END, 1}, {41, TWO, BEGIN, 1}, {60, ONE, END, 1},
          {90, TWO, END, 1}, {92, MAIN, WAITED, 1});
    ck_assert_str_eq(path_text(),
                     "main 10, queued physics 13, physics 90, waking main 92, main 100");
    ck_assert_uint_eq(ASK(flows, NULL, 0)->kinds->count, 3);
}
END_TEST

START_TEST(a_fiber_takes_its_job_to_another_thread) {
    PLANT({10, MAIN, SUBMIT, 1, PHYSICS}, {11, MAIN, WAIT, 1}, {12, ONE, BEGIN, 1, 0, 7},
          {20, ONE, SUBMIT, 2, SOLVE, 7}, {21, ONE, WAIT, 2, 0, 7}, {22, ONE, BEGIN, 2, 0, 8},
          {60, ONE, END, 2, 0, 8}, {62, TWO, WAITED, 2, 0, 7}, {80, TWO, END, 1, 0, 7},
          {81, MAIN, WAITED, 1});
    ck_assert_str_eq(path_text(),
                     "main 10, queued physics 12, physics 20, queued solve 22, solve 60, "
                     "waking two 62, physics 80, waking main 81, main 100");
    ck_assert_uint_eq(ASK(flows, NULL, 0)->flows->end_thread, TWO);
}
END_TEST

START_TEST(the_main_loop_may_itself_be_on_a_fiber) {
    PLANT({10, TWO, SUBMIT, 1, PHYSICS, 7}, {11, TWO, WAIT, 1, 0, 7}, {12, ONE, BEGIN, 1, 0, 8},
          {70, ONE, END, 1, 0, 8}, {70, MAIN, WAITED, 1, 0, 7});
    ck_assert_str_eq(path_text(), "two 10, queued physics 12, physics 70, main 100");
}
END_TEST

START_TEST(a_thread_may_run_jobs_itself_while_it_waits_or_instead) {
    PLANT({5, MAIN, SUBMIT, 1, AUDIO}, {6, MAIN, SUBMIT, 2, PHYSICS}, {10, MAIN, BEGIN, 1},
          {20, MAIN, END, 1}, {30, MAIN, WAIT, 2}, {31, MAIN, BEGIN, 2}, {90, MAIN, END, 2},
          {90, MAIN, WAITED, 2});
    ck_assert_str_eq(path_text(),
                     "main 10, audio 20, main 30, queued physics 31, physics 90, main 100");
}
END_TEST

START_TEST(without_marked_waits_the_path_is_inferred_through_descendants) {
    PLANT({10, MAIN, SUBMIT, 1, PHYSICS}, {10, ONE, BEGIN, 1}, {30, ONE, SUBMIT, 2, SOLVE},
          {31, TWO, BEGIN, 2}, {35, ONE, END, 1}, {90, TWO, END, 2});
    ck_assert_str_eq(path_text(),
                     "inferred: main 10, physics 30, queued solve 31, solve 90, main 100");
}
END_TEST

START_TEST(ids_may_be_shared_reused_cancelled_or_sorted_late) {
    PLANT({1, MAIN, SUBMIT, 1, AUDIO}, {10, MAIN, SUBMIT, 1, PHYSICS},
          {10, MAIN, SUBMIT, 1, PHYSICS}, {12, ONE, BEGIN, 1}, {13, TWO, BEGIN, 1},
          {20, ONE, END, 1}, {30, TWO, END, 1}, {40, ONE, BEGIN, 2}, {40, TWO, SUBMIT, 2, SOLVE},
          {50, ONE, BEGIN, 3});
    const tracekit_flows *flows = ASK(flows, NULL, 0);
    const char *const names[] = {"physics", "physics", "solve", "(no submission)"};
    ck_assert_uint_eq(flows->count, 4);
    for (size_t i = 0; i < 4; i++)
        ck_assert_str_eq(flows->flows[i].name, names[i]);
    ck_assert(flows->flows[0].end_ns == 20 * US && flows->flows[1].end_ns == 30 * US);
    ck_assert(!flows->flows[3].submit_thread && !flows->flows[3].end_thread);
}
END_TEST

START_TEST(steps_fill_the_frame_whatever_the_records_say) {
    uint64_t seed = (uint64_t)_i + 1;
    for (int round = 0; round < 30; round++) {
        struct event events[90];
        for (uint64_t i = 0; i < 90; i++)
            events[i] = (struct event){i / 3 * 3,
                                       1 + random_below(&seed, 3),
                                       SUBMIT + random_below(&seed, 5),
                                       random_below(&seed, 3),
                                       random_below(&seed, 6),
                                       random_below(&seed, 3)};
        plant(events, 90);
        ck_assert_str_ne(path_text(), "");
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_path_goes_through_the_job_that_ended_last);
    tcase_add_test(tests, a_job_that_ended_before_the_wait_or_is_not_waited_for_is_off_the_path);
    tcase_add_test(tests, a_job_that_had_no_free_thread_follows_the_one_before_it);
    tcase_add_test(tests, a_batch_may_be_submitted_once_and_run_in_parts);
    tcase_add_test(tests, a_fiber_takes_its_job_to_another_thread);
    tcase_add_test(tests, the_main_loop_may_itself_be_on_a_fiber);
    tcase_add_test(tests, a_thread_may_run_jobs_itself_while_it_waits_or_instead);
    tcase_add_test(tests, without_marked_waits_the_path_is_inferred_through_descendants);
    tcase_add_test(tests, ids_may_be_shared_reused_cancelled_or_sorted_late);
    tcase_add_loop_test(tests, steps_fill_the_frame_whatever_the_records_say, 0, 10);
}
