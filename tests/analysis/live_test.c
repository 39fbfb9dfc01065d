/* Profiles that grow while they are open. */
#include "base/os.h"
#include "planted.h"

#include <stdio.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

enum { SCOPES_A_FRAME = 300, READERS = 3 };

static void record_frames(unsigned count) {
    while (count--) {
        for (int i = 0; i < SCOPES_A_FRAME; i++) {
            TRACEKIT_SCOPE("work");
        }
        TRACEKIT_FRAME();
    }
}

static tracekit_profile *start(uint64_t ring_bytes) {
    const tracekit_options options = {
        .size = sizeof options, .path = "live.tracekit", .ring_bytes = ring_bytes};
    ck_assert_msg(tracekit_start(&options, &last_error), "%s", last_error.message);
    TRACEKIT_FRAME();
    record_frames(10);
    tracekit_profile *profile = tracekit_snapshot(&last_error);
    ck_assert_msg(profile, "%s", last_error.message);
    return profile;
}

/* A scope without length may fall on either side of a mark. */
static bool has_calls_of_frames(tracekit_profile *profile, uint64_t frames) {
    const tracekit_scopes *scopes =
        tracekit_get_scopes(profile, &(tracekit_query){.last_frames = frames}, NULL, NULL);
    bool ok = scopes && scopes->count == 1 &&
              llabs((long long)(scopes->rows[0].calls.count - frames * SCOPES_A_FRAME)) <
                  SCOPES_A_FRAME / 2;
    tracekit_release(scopes);
    return ok;
}

static uint64_t count_spans(const tracekit_timeline *timeline) {
    uint64_t count = 0;
    for (size_t i = 0; timeline->lane_count && i < timeline->lanes[0].span_count; i++)
        count += timeline->lanes[0].spans[i].count;
    return count;
}

START_TEST(a_snapshot_stands_still_until_it_is_refreshed) {
    tracekit_profile *profile = start(0);
    const tracekit_timeline_options coarse = {.resolution_ns = 100000000};
    for (uint64_t frames = 10; frames < 200; frames += 10) {
        record_frames(10);
        usleep(20000);
        ck_assert_uint_eq(ASK(tracekit_get_frame_list, profile, NULL)->count, frames);
        ck_assert_uint_eq(ASK(tracekit_get_scopes, profile, NULL, NULL)->rows[0].calls.count,
                          frames * SCOPES_A_FRAME);
        ck_assert_uint_eq(count_spans(ASK(tracekit_get_timeline, profile, NULL, &coarse)),
                          frames * SCOPES_A_FRAME);
        ck_assert(has_calls_of_frames(profile, 7));
        ck_assert(tracekit_profile_refresh(profile, NULL));
    }
    ck_assert_int_eq(ASK(tracekit_get_info, profile)->state, TRACEKIT_STATE_RUNNING);
    ck_assert(tracekit_profile_save(profile, PLANTED, NULL));
    ck_assert_uint_eq(ASK(tracekit_get_totals, open_planted(), NULL)->scopes, 200 * SCOPES_A_FRAME);
    tracekit_stop();
    ck_assert(tracekit_profile_refresh(profile, NULL) &&
              ASK(tracekit_get_totals, profile, NULL)->complete);
    tracekit_profile_close(profile);
}
END_TEST

static bool stopping;

static void *read_until_stopped(void *profile) {
    const tracekit_tree_options scopes = {.source = TRACEKIT_TREE_SCOPES};
    const tracekit_timeline_options coarse = {.resolution_ns = 10000000};
    bool ok = true;
    while (ok && !__atomic_load_n(&stopping, __ATOMIC_RELAXED)) {
        const void *tree = tracekit_get_tree(profile, NULL, &scopes, NULL);
        const void *timeline = tracekit_get_timeline(profile, NULL, &coarse, NULL);
        ok = tree && timeline && has_calls_of_frames(profile, 10);
        tracekit_release(tree);
        tracekit_release(timeline);
    }
    return ok ? profile : NULL;
}

START_TEST(busy_readers_get_right_answers_and_let_a_refresh_in) {
    tracekit_profile *profile = start(0);
    pthread_t readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        ck_assert(tk_spawn(&readers[i], read_until_stopped, profile));
    for (int round = 0; round < 30; round++) {
        record_frames(20);
        usleep(10000);
        ck_assert(tracekit_profile_refresh(profile, NULL));
    }
    __atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < READERS; i++) {
        void *ok;
        ck_assert(pthread_join(readers[i], &ok) == 0 && ok);
    }
    tracekit_profile_close(profile);
    tracekit_stop();
}
END_TEST

START_TEST(frames_leave_the_index_as_a_flight_recorder_lets_them_go) {
    tracekit_profile *profile = start(8 << 20);
    uint64_t state = 1, first = 1;
    for (int round = 0; first < 30 && round < 1000; round++) {
        for (int message = 0; message < 64; message++) {
            char noise[4096];
            for (size_t i = 0; i < sizeof noise; i++)
                noise[i] = (char)(1 + random_below(&state, 255));
            TRACEKIT_MESSAGE_SIZED(noise, sizeof noise);
        }
        record_frames(1);
        usleep(5000);
        ck_assert(tracekit_profile_refresh(profile, NULL));
        const tracekit_frame_list *list = ASK(tracekit_get_frame_list, profile, NULL);
        ck_assert_uint_eq(list->frames[list->count - 1].number, 11u + (unsigned)round);
        ck_assert_uint_ge(list->frames[0].begin_ns, ASK(tracekit_get_info, profile)->begin_ns);
        first = list->frames[0].number;
    }
    ck_assert_uint_ge(first, 30);
    tracekit_profile_close(profile);
    tracekit_stop();
}
END_TEST

START_TEST(a_pending_name_is_replaced_when_it_arrives) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main");
    uint64_t frame = synth_function(synth, "early") + 1;
    plant_sample(synth, thread, 10, (struct tk_sample){.weight_ns = 5}, 0, STACK(frame));
    synth_cut(synth, 20);
    fflush(NULL);
    tracekit_profile *profile = open_planted();
    const tracekit_timeline_options timeline = {
        .source = TRACEKIT_TIMELINE_SAMPLES, .resolution_ns = 100, .no_lookup = true};
    const tracekit_tree_options flat = {
        .shape = {.bottom_up = true, .max_depth = 1, .no_lookup = true}};
    for (int repeat = 0; repeat < 3; repeat++) {
        const tracekit_label *label = ASK(tracekit_get_timeline, profile, NULL, &timeline)->labels;
        ck_assert(label->flags & TRACEKIT_LABEL_PENDING);
        ck_assert_str_eq(label->name, "game+0x11");
        ck_assert_str_eq(tree_text(ASK(tracekit_get_tree, profile, NULL, &flat)), "game+0x11 5/5;");
    }
    struct tk_definition out;
    synth_define(
        synth, tk_encode_symbol(&out, &(struct tk_symbol){
                                          frame, 1, &(struct tk_symbol_level){"late", "", 0, 0}}));
    synth_close(synth, 30);
    ck_assert(tracekit_profile_refresh(profile, NULL));
    ck_assert_str_eq(ASK(tracekit_get_timeline, profile, NULL, &timeline)->labels->name, "late");
    ck_assert_str_eq(tree_text(ASK(tracekit_get_tree, profile, NULL, &flat)), "late 5/5;");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_snapshot_stands_still_until_it_is_refreshed);
    tcase_add_test(tests, busy_readers_get_right_answers_and_let_a_refresh_in);
    tcase_add_test(tests, frames_leave_the_index_as_a_flight_recorder_lets_them_go);
    tcase_add_test(tests, a_pending_name_is_replaced_when_it_arrives);
}
