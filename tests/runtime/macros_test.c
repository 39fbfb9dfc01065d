#include "hosts/load.h"
#include "profiles.h"

#include <stdlib.h>

static const char *const linkings[] = {"", "_static"};

static const struct facts *record(const char *variables, const char *scenario) {
    run_ok("%s TRACEKIT_OUT=p " HOSTS "macros %s", variables, scenario);
    return read_facts("p");
}

static void check_scopes(const struct facts *facts) {
    ck_assert(facts->totals->complete && !facts->totals->lost_events &&
              !facts->totals->imbalance_count);
    ck_assert(calls_of(facts, "update_world") == 10 && calls_of(facts, "cull") == 10 &&
              calls_of(facts, "sort") == 10);
    ck_assert(calls_of(facts, "script 0") == 5 && calls_of(facts, "script 1") == 5 &&
              calls_of(facts, "early") == 3 && calls_of(facts, "late") == 7);
    ck_assert_uint_eq(calls_of(facts, "job"), 200000);
    const tracekit_scope_row *solve = scope_named(facts, "solve");
    ck_assert_double_ge(solve->calls.min, 1.99e6);
    ck_assert_uint_eq(solve->site.color, 0x11aa22);
    ck_assert_int_eq(solve->site.line, strtol(run_ok("grep -n '\"solve\"' " SOURCE_DIR
                                                     "/tests/runtime/hosts/macros.c"),
                                              NULL, 10));
    ck_assert_str_eq(solve->site.group, "physics");
    assert_contains(solve->site.file, "macros.c");
    assert_contains(solve->site.function, "update_world");
}

static void check_notes(const struct facts *facts) {
    const tracekit_call *call =
        tracekit_find_call(facts->profile, NULL, "solve", TRACEKIT_FIND_LAST, NULL);
    ck_assert(call->attachment_count == 2 && call->attachments[0].value == 42);
    ck_assert_str_eq(call->attachments[1].text, "level one");
    const tracekit_counters *counters = tracekit_get_counters(facts->profile, NULL, NULL, NULL);
    const tracekit_counter *entities = &counters->counters[0], *heap = entities + 1,
                           *load = entities + 2;
    ck_assert(entities->type == TRACEKIT_VALUES_INTEGER && entities->values.min == -5 &&
              entities->values.max == 4);
    ck_assert(heap->type == TRACEKIT_VALUES_BYTES && heap->values.max == 9 * 0x1p32);
    ck_assert(load->type == TRACEKIT_VALUES_REAL && load->values.max == 2.25);
    const tracekit_messages *messages = tracekit_get_messages(facts->profile, NULL, NULL, NULL);
    ck_assert_str_eq(messages->messages[0].text, "loaded");
    const tracekit_frame_sets *sets = tracekit_get_frame_sets(facts->profile, NULL);
    ck_assert(sets->count == 2 && sets->sets[0].frame_count == 9 && sets->sets[1].frame_count == 9);
    ck_assert_str_eq(sets->sets[1].name, "tick");
    tracekit_release(call);
    tracekit_release(counters);
    tracekit_release(messages);
    tracekit_release(sets);
}

START_TEST(every_macro_reaches_the_profile) {
    struct outcome outcome = run("TRACEKIT_OUT=p " HOSTS "macros%s everything", linkings[_i]);
    ck_assert_int_eq(outcome.status, 0);
    assert_contains(outcome.err, "tracekit report /");
    ck_assert_str_eq(strchr(outcome.err, '\n'), "\n");
    const struct facts *facts = read_facts("p");
    check_scopes(facts);
    check_notes(facts);
    const tracekit_thread *named = thread_named(facts, "a name longer than the OS allows");
    ck_assert(named && named->begin_ns > 20000000 && named->end_ns > named->begin_ns);
    ck_assert(thread_named(facts, "os-name") && facts->info->thread_count == 3 + FOREIGN_THREADS);
}
END_TEST

START_TEST(the_monotonic_clock_serves_where_the_counter_is_not_trusted) {
    check_scopes(record("TRACEKIT_TSC=0", "everything"));
}
END_TEST

START_TEST(a_dormant_library_does_nothing) {
    struct outcome outcome = run(HOSTS "macros dormant && ls");
    ck_assert_msg(!outcome.status && !*outcome.out && !*outcome.err, "%s%s", outcome.out,
                  outcome.err);
}
END_TEST

START_TEST(an_unbalanced_end_is_reported_with_its_place) {
    long line = strtol(run_ok("TRACEKIT_OUT=p " HOSTS "macros unbalanced"), NULL, 10);
    const struct facts *facts = read_facts("p");
    ck_assert(facts->totals->unbalanced_ends == 1 &&
              facts->totals->imbalances[0].site.line == line);
    ck_assert(calls_of(facts, "around") == 1 && calls_of(facts, "after") == 3);
    ck_assert_uint_eq(scope_named(facts, "around")->total_ns -
                          scope_named(facts, "around")->self_ns,
                      scope_named(facts, "after")->total_ns);
}
END_TEST

START_TEST(a_run_time_name_is_stored_once_and_errno_is_kept) {
    const struct facts *facts = record("", "repeated_names");
    ck_assert_uint_eq(calls_of(facts, "fn 99"), NAMED_SCOPES / 100);
    ck_assert_uint_le(facts->info->site_count, 101);
}
END_TEST

START_TEST(more_threads_than_the_collector_can_follow_lose_nothing_in_bounded_memory) {
    long peak_kib = strtol(run_ok("TRACEKIT_OUT=p " HOSTS "macros flood"), NULL, 10);
    const struct facts *facts = read_facts("p");
    ck_assert_uint_eq(facts->totals->scopes, FLOOD_SCOPES);
    ck_assert_uint_eq(facts->totals->lost_events, 0);
    if (!MEMORY_IS_SHARED)
        ck_assert_int_le(peak_kib, 64 << 10);
}
END_TEST

START_TEST(a_wait_for_buffers_shows_in_the_profile) {
    const struct facts *facts = record("TRACEKIT_RING=1M", "flood");
    ck_assert(facts->totals->stalls > 0 && facts->totals->stall_ns > 0 &&
              !facts->totals->lost_events);
}
END_TEST

START_TEST(dropping_is_counted_and_keeps_the_nesting) {
    const struct facts *facts = record("TRACEKIT_DROP=1", "flood");
    ck_assert(!facts->totals->stalls && !facts->totals->imbalance_count && !facts->open->count);
    /* A dropped scope is two dropped edges. */
    ck_assert_uint_eq(facts->totals->scopes + facts->totals->lost_events / 2, FLOOD_SCOPES);
}
END_TEST

START_TEST(more_brief_threads_than_may_live_at_once_are_all_recorded) {
    const struct facts *facts = record("", "churn");
    ck_assert(calls_of(facts, "brief") == 10000 &&
              facts->info->thread_count == 10001 + FOREIGN_THREADS);
}
END_TEST

START_TEST(macros_work_in_constructors_destructors_and_past_exit) {
    run_ok("TRACEKIT_OUT=p TRACEKIT_SAMPLE_HZ=10000 " HOSTS "lifetimes%s", linkings[_i]);
    const struct facts *facts = read_facts("p");
    const char *const once[] = {"game::Global::Global", "game::Global::~Global",
                                "game::PerThread::~PerThread", "thrown through", "caught"};
    for (size_t i = 0; i < sizeof once / sizeof *once; i++)
        ck_assert_msg(calls_of(facts, once[i]) == 1, "%s", once[i]);
    ck_assert(facts->totals->complete && calls_of(facts, "game::World::step") == 2 &&
              calls_of(facts, "endless") > 0);
}
END_TEST

START_TEST(what_threads_hand_each_other_is_recorded_in_order) {
    if (EMULATED)
        skip_test("the emulator's clock moves in microseconds, too coarse to order these");
    const struct facts *facts = record("", "handovers");
    ck_assert_uint_eq(facts->totals->unbalanced_ends, 0);
    ck_assert_uint_eq(2 * calls_of(facts, "held") + facts->open->count, 2 * HANDOVERS);
    const tracekit_memory *memory = tracekit_get_memory(facts->profile, NULL, NULL, NULL);
    ck_assert_uint_eq(memory->fault_count, 0);
    ck_assert(memory->total.allocations == 4 * HANDOVERS && memory->total.leaked_allocations == 1);
    tracekit_release(memory);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, what_threads_hand_each_other_is_recorded_in_order);
    tcase_add_loop_test(tests, every_macro_reaches_the_profile, 0, 2);
    tcase_add_test(tests, the_monotonic_clock_serves_where_the_counter_is_not_trusted);
    tcase_add_test(tests, a_dormant_library_does_nothing);
    tcase_add_test(tests, an_unbalanced_end_is_reported_with_its_place);
    tcase_add_test(tests, a_run_time_name_is_stored_once_and_errno_is_kept);
    tcase_add_test(tests,
                   more_threads_than_the_collector_can_follow_lose_nothing_in_bounded_memory);
    tcase_add_test(tests, a_wait_for_buffers_shows_in_the_profile);
    tcase_add_test(tests, dropping_is_counted_and_keeps_the_nesting);
    tcase_add_test(tests, more_brief_threads_than_may_live_at_once_are_all_recorded);
    tcase_add_loop_test(tests, macros_work_in_constructors_destructors_and_past_exit, 0, 2);
}
