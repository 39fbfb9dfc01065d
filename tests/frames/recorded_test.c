/* The same on real recordings. The machine may be busy, so these ask only what holds under load. */
#include "scores.h"
#include "testing.h"

#include <stdlib.h>

#define GAME HOSTS "hitching_game"
#define DEMO BUILD_DIR "/bin/tracekit-demo"

static tracekit_profile *profile;
static const tracekit_hitches *found;
static tracekit_error error;

static void find_hitches(void) {
    profile = tracekit_profile_open("run.tracekit", &error);
    found = profile ? tracekit_get_hitches(profile, NULL, NULL, &error) : NULL;
    ck_assert_msg(found, "%s", error.message);
}

START_TEST(planted_hitches_are_explained) {
    static const char *const clocks[] = {"auto", "timer"};
    char *plan =
        run_ok("TRACEKIT_OUT=run.tracekit TRACEKIT_SAMPLE_HZ=1000 TRACEKIT_SAMPLE_CLOCK=%s " GAME
               " 264 60",
               clocks[_i]);
    find_hitches();
    unsigned planted, right = score_recorded_hitches(found, plan, &planted);
    ck_assert_uint_eq(planted, 16);
    ck_assert_uint_ge(right, 14);
}

START_TEST(a_flight_recorder_explains_the_hitches_that_it_kept_and_counts_every_frame) {
    run_ok("TRACEKIT_OUT=run.tracekit TRACEKIT_RING=256K TRACEKIT_HITCH=40ms " HOSTS "noisy_loop");
    find_hitches();
    const tracekit_hitch *hitch = hitch_in(found, 100);
    ck_assert(hitch);
    ck_assert_str_eq(hitch->causes[0].scope, "load level");
    ck_assert_uint_gt(found->dropped_frames, 0);
    ck_assert_uint_eq(found->dropped_frames + found->frames, 1500);

    const tracekit_frame_times *times = tracekit_get_frame_times(profile, NULL, &error);
    ck_assert(times->lengths.count == 1500 && times->first_frame == 1 && times->last_frame == 1500);
    const tracekit_frame_statistics *statistics =
        tracekit_get_frame_statistics(profile, NULL, NULL, &error);
    ck_assert(statistics->frames.left_out > 0 && statistics->frames.last_frame == 1500);
    for (size_t i = 0; i < statistics->count; i++)
        ck_assert_str_ne(statistics->rows[i].name, "load level");
    assert_contains(run_ok(TRACEKIT_COMMAND " frames run.tracekit"), "percentiles are estimates");
    tracekit_release(times);
    tracekit_release(statistics);
}

START_TEST(a_flight_recorder_tells_of_a_hitch_that_it_did_not_keep) {
    run_ok("TRACEKIT_OUT=run.tracekit TRACEKIT_RING=256K " HOSTS "noisy_loop");
    find_hitches();
    ck_assert(!hitch_in(found, 100) && found->dropped_hitches > 0);
    ck_assert_uint_ge(found->longest_dropped_ns, 400000000);
    assert_contains(run(TRACEKIT_COMMAND " hitches run.tracekit --json").err, "of those hitched");
}

START_TEST(a_scope_that_takes_four_times_as_long_is_named) {
    run_ok("for i in 1 2 3; do TRACEKIT_OUT=base$i " GAME " 100 0 && TRACEKIT_OUT=new$i " GAME
           " 100 0 300; done");
    struct outcome outcome = run(TRACEKIT_COMMAND " compare --base base? --new new? --csv");
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.out, "\nslower,scope,scripts,");
}

START_TEST(the_demo_hitches_when_it_loads_a_texture) {
    run_ok("TRACEKIT_OUT=run.tracekit " DEMO " --frames 60 --bodies 200");
    find_hitches();
    ck_assert_uint_eq(found->frames, 59);
    const tracekit_hitch *hitch = tracekit_explain_frame(profile, NULL, 45, &error);
    bool named = false;
    for (size_t i = 0; i < hitch->cause_count; i++)
        named |= strcmp(hitch->causes[i].scope, "decode texture") == 0;
    ck_assert_msg(named, "%s", hitch->sentence);
    tracekit_release(hitch);
}

START_TEST(the_demo_draws_the_same_image_on_any_number_of_threads_recorded_or_not) {
    const char *alone = run_ok(DEMO " --frames 5 --workers 1 --screenshot alone.ppm");
    ck_assert_str_eq(run_ok("ls"), "alone.ppm\n");
    ck_assert_str_eq(
        run_ok("TRACEKIT_SAMPLE_HZ=1000 " DEMO " --frames=5 --workers 7 --screenshot shared.ppm"),
        alone);
    run_ok("cmp alone.ppm shared.ppm");
    ck_assert_str_ne(strstr(run_ok(DEMO " --frames 6"), "checksum"), strstr(alone, "checksum"));
}

START_TEST(the_overlay_shows_the_last_120_frames) {
    const char *last = run_ok(DEMO " --frames 3000 --bodies 20 --no-streaming --overlay | tail -9");
    char *rest;
    unsigned long first = strtoul(last + strlen("Frames "), &rest, 10);
    ck_assert_msg(first > 1 && strtoul(rest + strlen(" to "), NULL, 10) == first + 119, "%s", last);
    assert_contains(last, "draw band");
    assert_contains(last, "Function ");
}

START_TEST(the_demo_refuses_bad_options) {
    static const char *const cases[][2] = {
        {"--frames", "needs a value"},
        {"--frames -1", "\"-1\" is not a whole number"},
        {"--frames 1e99", "not a whole number"},
        {"--framez 1", "--framez is not an option"},
        {"300", "300 is not an option"},
        {"--gpu metal", "use vulkan or gl"},
        {"--gpu-hang", "--gpu vulkan"},
        {"--frames 0 --screenshot no/such.ppm", "cannot write no/such.ppm"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome = run(DEMO " %s", cases[i][0]);
        ck_assert_int_eq(outcome.status, 2);
        assert_contains(outcome.err, cases[i][1]);
    }
}

START_TEST(the_small_examples_make_profiles) {
    run_ok("TRACEKIT_OUT=run.tracekit " BUILD_DIR "/examples/minimal");
    assert_contains(run_ok(TRACEKIT_COMMAND " hitches run.tracekit --explain 41"), "\"update\"");
    run_ok("TRACEKIT_OUT=run.tracekit " BUILD_DIR "/examples/minimal-cpp");
    assert_contains(run_ok(TRACEKIT_COMMAND " frames run.tracekit"), "sort_by_depth");
}

static void release_all(void) {
    tracekit_release(found);
    tracekit_profile_close(profile);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release_all);
    tcase_add_loop_test(tests, planted_hitches_are_explained, 0, 2);
    tcase_add_test(tests,
                   a_flight_recorder_explains_the_hitches_that_it_kept_and_counts_every_frame);
    tcase_add_test(tests, a_flight_recorder_tells_of_a_hitch_that_it_did_not_keep);
    tcase_add_test(tests, a_scope_that_takes_four_times_as_long_is_named);
    tcase_add_test(tests, the_demo_hitches_when_it_loads_a_texture);
    tcase_add_test(tests, the_demo_draws_the_same_image_on_any_number_of_threads_recorded_or_not);
    tcase_add_test(tests, the_overlay_shows_the_last_120_frames);
    tcase_add_test(tests, the_demo_refuses_bad_options);
    tcase_add_test(tests, the_small_examples_make_profiles);
}
