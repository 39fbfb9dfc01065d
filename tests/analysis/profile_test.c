/* Info, frames, queries and the ordered walk. */
#include "analysis/walk.h"
#include "planted.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FRAMES = 10, LENGTH = 100 };

/* Frame n, from 1, lasts from 100n to 100(n + 1), has a chunk that begins just after its mark, and
 * has one scope of length n. Frame 7 holds a pause. */
static void plant_frames(void) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main"), other = synth_thread(synth, "");
    uint32_t tick = synth_site(synth, "tick", ""), frame = synth_site(synth, "frame", "");
    uint32_t work = synth_site(synth, "work", "");
    plant_property(synth, "limit.counters", "No counters here.");
    plant_property(synth, "program", "game");
    for (uint64_t n = 0, ticks = 0; n <= FRAMES; n++) {
        uint64_t start = (n + 1) * LENGTH;
        plant(synth, thread, start, TK_RECORD_FRAME, frame, n);
        synth_cut(synth, start + 1);
        plant_scope(synth, thread, work, start + 10, start + 10 + n + 1);
        for (uint64_t time = start + 5; time < start + LENGTH; time += LENGTH / 2)
            plant(synth, other, time, TK_RECORD_FRAME, tick, ticks++);
        if (n + 1 == 7) {
            plant(synth, thread, start + 30, TK_RECORD_PAUSE, 1);
            plant(synth, thread, start + 40, TK_RECORD_PAUSE, 0);
        }
    }
    synth_close(synth, 1200);
}

static const char *numbers_of(const tracekit_frame_list *list) {
    static char text[100];
    *text = '\0';
    for (size_t i = 0; i < list->count; i++) {
        ck_assert_uint_eq(list->frames[i].begin_ns, list->frames[i].number * LENGTH);
        ck_assert_uint_eq(list->frames[i].end_ns, (list->frames[i].number + 1) * LENGTH);
        snprintf(text + strlen(text), 8, "%u ", (unsigned)list->frames[i].number);
    }
    return text;
}

#define QUERY(...) (&(tracekit_query){__VA_ARGS__})
#define NUMBERS(profile, ...) numbers_of(ASK(tracekit_get_frame_list, profile, QUERY(__VA_ARGS__)))

START_TEST(a_frame_runs_from_mark_to_mark_but_not_across_a_pause) {
    plant_frames();
    tracekit_profile *profile = open_planted();
    ck_assert_str_eq(NUMBERS(profile, 0), "1 2 3 4 5 6 8 9 10 ");
    const tracekit_frame_sets *sets = ASK(tracekit_get_frame_sets, profile);
    ck_assert_uint_eq(sets->count, 2);
    ck_assert_str_eq(sets->sets[0].name, "frame");
    ck_assert_uint_eq(sets->sets[1].frame_count, 2 * (FRAMES + 1) - 2);
    ck_assert_str_eq(ASK(tracekit_get_frame_list, profile, QUERY(.frame_set = "tick"))->set,
                     "tick");
}
END_TEST

START_TEST(a_query_takes_what_meets_every_limit) {
    plant_frames();
    tracekit_profile *profile = open_planted();
    ck_assert_str_eq(NUMBERS(profile, .first_frame = 5, .frame_count = 4), "5 6 8 ");
    ck_assert_str_eq(NUMBERS(profile, .first_frame = 9), "9 10 ");
    ck_assert_str_eq(NUMBERS(profile, .last_frames = 4), "6 8 9 10 ");
    ck_assert_str_eq(NUMBERS(profile, .begin_ns = 150, .end_ns = 400), "2 3 ");
    ck_assert_str_eq(NUMBERS(profile, .end_ns = 650, .last_frames = 2), "4 5 ");
    const tracekit_scopes *scopes =
        ASK(tracekit_get_scopes, profile, QUERY(.first_frame = 2, .frame_count = 3), NULL);
    ck_assert(scopes->begin_ns == 200 && scopes->end_ns == 500);
    ck_assert_uint_eq(scopes->rows[0].total_ns, 2 + 3 + 4);
}
END_TEST

static bool cancel(void *calls, double done) {
    ++*(int *)calls;
    return done < 0;
}

START_TEST(a_bad_query_says_what_is_wrong) {
    plant_frames();
    tracekit_profile *profile = open_planted();
    int calls = 0;
    const struct {
        tracekit_query query;
        const char *complaint;
    } cases[] = {{{.begin_ns = 5, .end_ns = 4}, "ends before it begins"},
                 {{.frame_set = "render"}, "no frame set \"render\"; try \"frame\""},
                 {{.first_frame = 11}, "runs from 1 to 10"},
                 {{.threads = (uint32_t[]){9}, .thread_count = 1}, "no thread with the id 9"},
                 {{.progress = cancel, .progress_context = &calls}, "cancelled"}};
    for (size_t i = 0; i < TK_LENGTH(cases); i++) {
        ck_assert(!tracekit_get_scopes(profile, &cases[i].query, NULL, &last_error));
        assert_contains(last_error.message, cases[i].complaint);
    }
    ck_assert_int_eq(calls, 1);
    ck_assert(!tracekit_get_info(NULL, NULL) && !tracekit_profile_open("absent", &last_error));
    assert_contains(last_error.message, "absent");
    ck_assert(tracekit_profile_refresh(profile, NULL));
}
END_TEST

START_TEST(info_describes_the_profile) {
    plant_frames();
    const tracekit_info *info = ASK(tracekit_get_info, open_planted());
    ck_assert(info->state == TRACEKIT_STATE_COMPLETE && info->end_ns == 1200 && !info->gap_count);
    ck_assert(info->has_scopes && !info->has_samples && !info->has_fibers);
    ck_assert(info->thread_count == 2 && info->site_count == 3 && info->property_count == 2);
    ck_assert_str_eq(info->threads[1].name, "(thread 2)");
    ck_assert_uint_eq(info->limit_count, 1);
    ck_assert_str_eq(info->limits[0], "No counters here.");
}
END_TEST

/* Overwrites the first or the last byte of the chunk of frame 3. */
static void damage(bool header) {
    struct tk_store *store = tk_store_open(PLANTED, NULL);
    const struct tk_store_chunk *chunk = &store->chunks.items[3];
    int fd = open(PLANTED, O_WRONLY | O_CLOEXEC);
    ck_assert_int_eq(pwrite(fd, "?", 1, (off_t)(chunk->offset + (header ? 0 : chunk->size - 1))),
                     1);
    close(fd);
    tk_store_close(store);
}

START_TEST(a_gap_is_listed_and_makes_no_long_frame) {
    plant_frames();
    damage(true);
    tracekit_profile *profile = open_planted();
    const tracekit_info *info = ASK(tracekit_get_info, profile);
    ck_assert(info->gap_count == 1 && info->gaps[0].begin_ns == 301 && info->gaps[0].end_ns == 401);
    ck_assert_str_eq(NUMBERS(profile, 0), "1 2 5 6 8 9 10 ");
    ck_assert(!ASK(tracekit_get_totals, profile, NULL)->complete);
}
END_TEST

START_TEST(a_damaged_section_is_counted_and_spoils_no_other) {
    plant_frames();
    damage(false);
    const tracekit_totals *totals = ASK(tracekit_get_totals, open_planted(), NULL);
    ck_assert(!totals->complete && totals->damaged_sections == 1);
    ck_assert_uint_eq(totals->scopes, FRAMES);
}
END_TEST

START_TEST(totals_count_faults_with_their_places) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main"), site = synth_site(synth, "stray", "");
    for (uint64_t time = 10; time <= 30; time += 10) {
        synth_end(synth, thread, time);
        plant(synth, thread, time, TK_RECORD_STALL, time);
        plant(synth, thread, time, TK_RECORD_LOST_EVENTS, 2);
        plant(synth, thread, time, TK_RECORD_LOST_SAMPLES, 3, 100,
              time == 10 ? TK_LOSS_BUFFER_FULL : TK_LOSS_SIGNAL_BLOCKED);
        plant_sample(synth, thread, time, (struct tk_sample){.weight_ns = 7}, time == 20, STACK(1));
        synth_cut(synth, time + 1);
    }
    synth_close(synth, 40);
    const tracekit_totals *totals = ASK(tracekit_get_totals, open_planted(), QUERY(.begin_ns = 15));
    ck_assert(totals->complete && totals->unbalanced_ends == 2 && totals->imbalance_count == 1);
    ck_assert(totals->imbalances[0].site.id == site && totals->imbalances[0].first_ns == 20);
    ck_assert(totals->stalls == 2 && totals->stall_ns == 50 && totals->longest_stall_ns == 30);
    ck_assert(totals->lost_events == 4 && totals->lost_samples == 6 &&
              totals->lost_sample_ns == 200);
    assert_contains(totals->lost_samples_reason, "blocked the sampling signal");
    ck_assert(totals->samples == 2 && totals->sampled_ns == 14 && totals->cut_stacks == 1);
}
END_TEST

struct walked {
    uint64_t count, time;
    const struct tk_paths *paths;
};

static bool check_order(void *context, const struct tk_record *record, uint32_t path) {
    struct walked *walked = context;
    bool ok = record->time >= walked->time && record->fields[0] == record->time &&
              !record->fields[1] && walked->paths->nodes.items[path].value == record->thread;
    walked->time = record->time;
    walked->count++;
    return ok;
}

START_TEST(a_walk_is_in_time_order_even_where_records_came_late) {
    enum { COUNT = 100000, THREADS = 5 };
    struct synth *synth = synth_open(PLANTED);
    uint64_t state = 1;
    for (int i = 0; i < THREADS; i++)
        synth_thread(synth, "thread");
    for (uint64_t now = 1; now <= COUNT; now++) {
        uint64_t time = random_below(&state, 5000) ? now : 1 + random_below(&state, now);
        synth_record(synth, 1 + (uint32_t)random_below(&state, THREADS), now,
                     &(struct tk_record){.kind = now % 2 ? TK_RECORD_STALL : TK_RECORD_COUNTER,
                                         .time = SYNTH_START_MONOTONIC + time,
                                         TK_FIELDS(time)});
        if (now % 1000 == 0)
            synth_cut(synth, now + 1);
    }
    synth_close(synth, COUNT + 2);
    struct tk_selection selection;
    struct tk_paths paths = {0};
    struct walked walked = {.paths = &paths};
    ck_assert(tk_select(&selection, open_planted(), NULL, NULL));
    ck_assert(tk_walk(&selection, &(struct tk_walk){.topics = UINT16_MAX,
                                                    .context = &walked,
                                                    .paths = &paths,
                                                    .path_parts = TK_PATH_THREAD,
                                                    .visit = check_order}));
    ck_assert_uint_eq(walked.count, COUNT);
    tk_paths_free(&paths);
    tk_answer(&selection, NULL, true);
}
END_TEST

START_TEST(an_empty_profile_has_empty_answers) {
    synth_close(synth_open(PLANTED), 0);
    tracekit_profile *profile = open_planted();
    ck_assert(!ASK(tracekit_get_scopes, profile, NULL, NULL)->count);
    ck_assert(!ASK(tracekit_get_tree, profile, NULL, NULL)->count);
    ck_assert(!ASK(tracekit_get_timeline, profile, NULL, NULL)->lane_count);
    ck_assert(!ASK(tracekit_get_open_scopes, profile, NULL)->count);
    ck_assert(!ASK(tracekit_get_frame_list, profile, NULL)->count);
    ck_assert(!ASK(tracekit_get_counters, profile, NULL, NULL)->count);
    ck_assert(!ASK(tracekit_get_messages, profile, NULL, NULL)->count);
    ck_assert(!ASK(tracekit_get_lines, profile, NULL, "a.c")->count);
    ck_assert(!ASK(tracekit_find_call, profile, NULL, "a", TRACEKIT_FIND_LAST)->found);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_frame_runs_from_mark_to_mark_but_not_across_a_pause);
    tcase_add_test(tests, a_query_takes_what_meets_every_limit);
    tcase_add_test(tests, a_bad_query_says_what_is_wrong);
    tcase_add_test(tests, info_describes_the_profile);
    tcase_add_test(tests, a_gap_is_listed_and_makes_no_long_frame);
    tcase_add_test(tests, a_damaged_section_is_counted_and_spoils_no_other);
    tcase_add_test(tests, totals_count_faults_with_their_places);
    tcase_add_test(tests, a_walk_is_in_time_order_even_where_records_came_late);
    tcase_add_test(tests, an_empty_profile_has_empty_answers);
}
