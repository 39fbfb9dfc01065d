/* The flight recorder. */
#include "hosts/load.h"
#include "profiles.h"

#include "store/store.h"

enum { RING = 1 << 20, FRAMES = 3000 };

static bool holds_frames(const struct facts *facts, uint64_t first, uint64_t count) {
    const tracekit_frame_list *list = tracekit_get_frame_list(facts->profile, NULL, NULL);
    uint64_t held = 0;
    for (size_t i = 0; i < list->count; i++)
        held += list->frames[i].number - first < count;
    tracekit_release(list);
    return held == count;
}

static void check_window(const struct facts *facts, uint64_t last_frame) {
    ck_assert(facts->totals->complete && facts->info->flight_recorder &&
              facts->info->file_bytes <= RING);
    ck_assert(holds_frames(facts, last_frame - 30, 31));
    ck_assert_uint_lt(calls_of(facts, "particle"), PARTICLES * FRAMES / 2);
    /* Threads that the ring has passed are forgotten, and those that it holds have names. */
    ck_assert(facts->info->thread_count < 3 * FRAMES * 2 / 3 &&
              facts->info->thread_count >= calls_of(facts, "brief"));
}

START_TEST(the_ring_keeps_the_newest_data_within_its_size) {
    long growth_kib =
        strtol(run_ok("TRACEKIT_OUT=p TRACEKIT_RING=1M " HOSTS "ring game"), NULL, 10);
    ck_assert(MEMORY_IS_SHARED || growth_kib < 3 << 10);
    const struct facts *facts = read_facts("p"), *saved = read_facts("saved");
    check_window(facts, FRAMES);
    check_window(saved, 2000);
    ck_assert(!calls_of(facts, "load asset") && facts->info->begin_ns > 1500000000);
    /* A scope from before the window has its name and its true start. */
    ck_assert_double_gt(scope_named(facts, "session")->calls.max, (double)facts->info->begin_ns);
    ck_assert_uint_lt(open_scope_named(saved, "session")->begin_ns, 1000000000);
}
END_TEST

START_TEST(the_worst_frames_outlast_the_ring_with_neighbours_and_all_lengths) {
    run_ok("TRACEKIT_OUT=p TRACEKIT_RING=1M TRACEKIT_HITCH=500ms " HOSTS "ring game");
    const struct facts *facts = read_facts("p");
    check_window(facts, FRAMES);
    ck_assert(calls_of(facts, "load asset") == 2 && holds_frames(facts, 98, 5) &&
              holds_frames(facts, 198, 5));
    const tracekit_hitches *hitches = tracekit_get_hitches(facts->profile, NULL, NULL, NULL);
    ck_assert(hitches->count >= 2);
    assert_contains(hitches->hitches[0].sentence, "load asset");
    tracekit_release(hitches);

    struct tk_store *store = tk_store_open("p", NULL);
    uint64_t next = 1, longest = 0;
    TK_EACH (run, &store->dictionary.history) {
        ck_assert_uint_eq(run->first, next);
        next += run->count;
        longest = TK_MAX(longest, run->max_ns);
    }
    ck_assert(longest >= 900000000 && holds_frames(facts, next, FRAMES + 1 - next));
    tk_store_close(store);
}
END_TEST

START_TEST(when_every_frame_is_a_hitch_the_worst_stays_and_so_does_the_window) {
    run_ok("TRACEKIT_OUT=p TRACEKIT_RING=1M TRACEKIT_HITCH=1us " HOSTS "ring game");
    const struct facts *facts = read_facts("p");
    check_window(facts, FRAMES);
    ck_assert(holds_frames(facts, 98, 5));
}
END_TEST

START_TEST(threads_that_linger_in_their_destructors_starve_no_other) {
    run_ok("TRACEKIT_OUT=p TRACEKIT_RING=1M " HOSTS "ring lingering");
    ck_assert_uint_eq(calls_of(read_facts("p"), "brief"), LINGERING_THREADS);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, threads_that_linger_in_their_destructors_starve_no_other);
    tcase_add_test(tests, the_ring_keeps_the_newest_data_within_its_size);
    tcase_add_test(tests, the_worst_frames_outlast_the_ring_with_neighbours_and_all_lengths);
    tcase_add_test(tests, when_every_frame_is_a_hitch_the_worst_stays_and_so_does_the_window);
}
