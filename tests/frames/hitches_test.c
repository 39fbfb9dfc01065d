/* Which frames are hitches, and what they are put down to. */
#include "scores.h"
#include "simple_run.h"
#include "testing.h"

#include <math.h>

static tracekit_profile *profile;
static const tracekit_hitches *found;
static tracekit_error error;

static void find(const char *path, const tracekit_query *query, tracekit_hitch_options options) {
    tracekit_release(found);
    tracekit_profile_close(profile);
    profile = tracekit_profile_open(path, &error);
    found = profile ? tracekit_get_hitches(profile, query, &options, &error) : NULL;
    ck_assert_msg(found, "%s", error.message);
}

static void find_in(double (*length_ms)(size_t), tracekit_hitch_options options) {
    write_simple_run("run.tracekit", &(struct simple_run){.frames = 400, .length_ms = length_ms});
    find("run.tracekit", NULL, options);
}

static void find_in_game(const struct game_plan *plan) {
    write_game("game.tracekit", plan);
    find("game.tracekit", NULL, (tracekit_hitch_options){0});
}

START_TEST(the_true_cause_is_first_in_95_percent_of_planted_hitches) {
    enum { ROUNDS = 14 };
    unsigned right = 0, planted = 0;
    for (enum plant plant = PLANT_NOTHING + 1; plant < PLANT_COUNT; plant++) {
        unsigned before = right;
        for (unsigned round = 0; round < ROUNDS; round++)
            right += explains_hitch(5000 + planted++, plant);
        ck_assert_msg(right - before >= ROUNDS - 3, "%s: %u right", plant_names[plant],
                      right - before);
    }
    ck_assert_uint_gt(planted, 200);
    ck_assert_uint_ge(right * 100, planted * 95);
}

START_TEST(a_steady_game_has_none_whatever_its_warm_up_and_vsync) {
    for (uint64_t seed = 0; seed < 60; seed++)
        ck_assert(explains_hitch(seed, PLANT_NOTHING));
}

static double heavier_scene(size_t frame) {
    return frame > 150 && frame <= 300 ? 30 : 8;
}

static double heavy_third_frame(size_t frame) {
    return frame % 3 ? 6 : 14;
}

static double scattered(size_t frame) {
    return 10 + 7 * sin((double)(frame * frame));
}

static double too_short_to_see(size_t frame) {
    return frame % 50 == 25 ? 1.5 : 0.1;
}

static double slow_start(size_t frame) {
    return frame <= 3 ? 80 : 8;
}

START_TEST(these_are_not_hitches) {
    double (*const patterns[])(size_t) = {heavier_scene, heavy_third_frame, scattered,
                                          too_short_to_see, slow_start};
    find_in(patterns[_i], (tracekit_hitch_options){0});
    ck_assert_uint_eq(found->total, 0);
    ck_assert_uint_eq(found->frames, 400);
}

START_TEST(slow_first_frames_are_counted_and_can_be_asked_for) {
    find_in(slow_start, (tracekit_hitch_options){0});
    ck_assert_uint_eq(found->warm_up_frames, 3);
    find_in(slow_start, (tracekit_hitch_options){.warm_up = true});
    ck_assert_uint_eq(found->total, 3);
}

static double varied(size_t frame) {
    return frame == 20                   ? 15
           : frame == 200                ? 70
           : frame >= 350 && frame < 360 ? 25
                                         : heavier_scene(frame);
}

START_TEST(each_is_judged_by_its_own_scene_and_the_worst_come_first) {
    find_in(varied, (tracekit_hitch_options){0});
    ck_assert_uint_eq(found->count, 12);
    const tracekit_hitch *worst = &found->hitches[0], *least = &found->hitches[11];
    ck_assert(worst->frame == 200 && worst->typical_ns == 30000000 &&
              worst->causes[0].extra_ns == 40000000);
    ck_assert(least->frame == 20 && least->typical_ns == 8000000 &&
              least->causes[0].extra_ns == 7000000);
    ck_assert_str_eq(
        worst->sentence,
        "Frame 200 took 70.0 ms instead of 30.0 ms: \"work\" on main took 40.0 ms longer.");
}

START_TEST(limits_ranges_and_lengths_choose_among_them) {
    find_in(varied, (tracekit_hitch_options){.limit = 2, .no_causes = true});
    ck_assert(found->count == 2 && found->total == 12 && !found->hitches[0].cause_count);
    find_in(varied, (tracekit_hitch_options){.over_ns = 29000000});
    ck_assert_uint_eq(found->total, 150);
    find("run.tracekit", &(tracekit_query){.first_frame = 352, .frame_count = 3},
         (tracekit_hitch_options){0});
    ck_assert(found->total == 3 && found->hitches[0].causes[0].extra_ns == 17000000);
}

static double every_fifth_frame(size_t frame) {
    return frame % 5 ? 4 : 20 + (double)frame / 100;
}

START_TEST(frequent_hitches_are_all_explained) {
    write_simple_run("run.tracekit",
                     &(struct simple_run){.frames = 5000, .length_ms = every_fifth_frame});
    find("run.tracekit", NULL, (tracekit_hitch_options){0});
    ck_assert_uint_eq(found->count, 1000);
    for (const tracekit_hitch *hitch = found->hitches; hitch < found->hitches + found->count;
         hitch++)
        ck_assert(hitch->cause_count == 1 &&
                  hitch->causes[0].extra_ns == hitch->duration_ns - 4000000);
}

START_TEST(any_frame_can_be_explained) {
    find_in(varied, (tracekit_hitch_options){0});
    const tracekit_hitch *usual = tracekit_explain_frame(profile, NULL, 50, &error);
    ck_assert_str_eq(usual->sentence, "Frame 50 took 8.00 ms, against a typical 8.00 ms.");
    tracekit_release(usual);
    ck_assert(!tracekit_explain_frame(profile, NULL, 401, &error));
    assert_contains(error.message, "frame 401");
}

START_TEST(a_small_overrun_that_misses_a_refresh_is_not_put_down_to_the_wait) {
    /* Work takes about 7.5 ms, so the wait grows by almost as much as the scope does. */
    struct game_plan plan = {.frames = 40,
                             .workers = 2,
                             .vsync = true,
                             .plain_waits = _i,
                             .jitter = 0.01,
                             .plant = PLANT_LONGER_SCOPE,
                             .hitch_frame = 20,
                             .hitch_ns = 9.6e6};
    find_in_game(&plan);
    const tracekit_hitch *hitch = found->hitches;
    ck_assert(found->count == 1 && hitch->cause_count == 1);
    ck_assert_str_eq(hitch->causes[0].scope, "scripts");
    ck_assert_double_eq_tol((double)hitch->paced_ns, 16.67e6 - 9.6e6, 0.4e6);
}

START_TEST(a_cause_says_who_waited_and_a_thread_filter_narrows_the_search) {
    struct game_plan plan = {.frames = 40,
                             .workers = 1,
                             .idle_scopes = true,
                             .plant = PLANT_SLOW_JOB,
                             .hitch_frame = 20,
                             .hitch_ns = 30e6};
    find_in_game(&plan);
    ck_assert_str_eq(found->hitches->causes->thread_name, "worker 1");
    ck_assert_str_eq(found->hitches->causes->waiter, "WaitForJobs");
    const char *const expected[] = {"WaitForJobs", "solve island"};
    for (uint32_t thread = 1; thread <= 2; thread++) {
        find("game.tracekit", &(tracekit_query){.threads = &thread, .thread_count = 1},
             (tracekit_hitch_options){0});
        ck_assert_str_eq(found->hitches->causes->scope, expected[thread - 1]);
    }
}

static void release_all(void) {
    tracekit_release(found);
    tracekit_profile_close(profile);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release_all);
    tcase_add_test(tests, the_true_cause_is_first_in_95_percent_of_planted_hitches);
    tcase_add_test(tests, a_steady_game_has_none_whatever_its_warm_up_and_vsync);
    tcase_add_loop_test(tests, these_are_not_hitches, 0, 5);
    tcase_add_test(tests, slow_first_frames_are_counted_and_can_be_asked_for);
    tcase_add_test(tests, each_is_judged_by_its_own_scene_and_the_worst_come_first);
    tcase_add_test(tests, limits_ranges_and_lengths_choose_among_them);
    tcase_add_test(tests, frequent_hitches_are_all_explained);
    tcase_add_test(tests, any_frame_can_be_explained);
    tcase_add_loop_test(tests, a_small_overrun_that_misses_a_refresh_is_not_put_down_to_the_wait, 0,
                        2);
    tcase_add_test(tests, a_cause_says_who_waited_and_a_thread_filter_narrows_the_search);
}
