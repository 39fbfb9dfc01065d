/* The packer, on events at exact times. The analysis tests check it further against a model. */
#include "profiles.h"
#include "synth.h"

#include "format/events.h"

static struct synth *synth;
static uint32_t thread, outer, inner, stray;

static void begin_profile(void) {
    synth = synth_open("p");
    thread = synth_thread(synth, "main");
    outer = synth_site(synth, "outer", "");
    inner = synth_site(synth, "inner", "");
    stray = synth_site(synth, "stray", "");
}

static void edge(uint64_t time, unsigned op, uint32_t site) {
    synth_edge(synth, thread, time, op, site);
}

static const struct facts *end_profile(uint64_t time) {
    synth_close(synth, time);
    return read_facts("p");
}

static void assert_scope(const struct facts *facts, const char *name, uint64_t calls,
                         uint64_t total, uint64_t self) {
    const tracekit_scope_row *row = scope_named(facts, name);
    ck_assert_uint_eq(row->calls.count, calls);
    ck_assert_uint_eq(row->total_ns, total);
    ck_assert_uint_eq(row->self_ns, self);
}

START_TEST(a_stray_end_is_reported_and_ends_nothing) {
    begin_profile();
    edge(10, TRACEKIT_OP_BLOCK_BEGIN_, outer);
    edge(20, TRACEKIT_OP_END_, stray);
    edge(50, TRACEKIT_OP_BLOCK_END_, outer);
    edge(60, TRACEKIT_OP_END_, stray);
    const struct facts *facts = end_profile(100);
    assert_scope(facts, "outer", 1, 40, 40);
    ck_assert_uint_eq(facts->totals->unbalanced_ends, 2);
    ck_assert_str_eq(facts->totals->imbalances[0].site.name, "stray");
}
END_TEST

START_TEST(a_scope_that_is_never_ended_closes_with_its_block) {
    begin_profile();
    edge(10, TRACEKIT_OP_BLOCK_BEGIN_, outer);
    edge(20, TRACEKIT_OP_BEGIN_, inner);
    edge(50, TRACEKIT_OP_BLOCK_END_, outer);
    const struct facts *facts = end_profile(100);
    assert_scope(facts, "outer", 1, 40, 10);
    ck_assert(facts->totals->imbalances[0].missing_end);
    ck_assert_str_eq(facts->totals->imbalances[0].site.name, "inner");
}
END_TEST

START_TEST(a_block_left_by_longjmp_or_begun_before_the_recording_is_no_fault) {
    begin_profile();
    edge(5, TRACEKIT_OP_BLOCK_END_, stray);
    edge(10, TRACEKIT_OP_BLOCK_BEGIN_, outer);
    edge(20, TRACEKIT_OP_BLOCK_BEGIN_, inner);
    edge(50, TRACEKIT_OP_BLOCK_END_, outer);
    const struct facts *facts = end_profile(100);
    assert_scope(facts, "outer", 1, 40, 10);
    ck_assert_uint_eq(facts->totals->imbalance_count + facts->open->count, 0);
}
END_TEST

START_TEST(a_hidden_scope_takes_its_own_end_and_passes_its_children_up) {
    begin_profile();
    edge(10, TRACEKIT_OP_BEGIN_, outer);
    edge(20, TRACEKIT_OP_HIDDEN_BEGIN_, stray);
    edge(30, TRACEKIT_OP_BEGIN_, inner);
    synth_cut(synth, 35);
    edge(40, TRACEKIT_OP_HIDDEN_NEXT_, stray);
    edge(45, TRACEKIT_OP_END_, stray);
    edge(50, TRACEKIT_OP_END_, stray);
    edge(90, TRACEKIT_OP_END_, stray);
    const struct facts *facts = end_profile(100);
    assert_scope(facts, "outer", 1, 80, 70);
    assert_scope(facts, "inner", 1, 10, 10);
    ck_assert_uint_eq(facts->scopes->count, 2);
}
END_TEST

START_TEST(clocks_that_disagree_between_cores_give_no_negative_length) {
    begin_profile();
    edge(1000, TRACEKIT_OP_BLOCK_BEGIN_, outer);
    edge(1100, TRACEKIT_OP_BLOCK_BEGIN_, inner);
    edge(900, TRACEKIT_OP_BLOCK_END_, inner);
    synth_cut(synth, 2000);
    edge(1500, TRACEKIT_OP_BLOCK_END_, outer);
    const struct facts *facts = end_profile(3000);
    assert_scope(facts, "inner", 1, 0, 0);
    assert_scope(facts, "outer", 1, 1000, 1000);
}
END_TEST

START_TEST(a_stop_longer_than_an_event_can_count_keeps_its_length) {
    const uint64_t hours = UINT64_C(5) * 3600 * 1000000000;
    begin_profile();
    edge(10, TRACEKIT_OP_BLOCK_BEGIN_, outer);
    edge(10 + hours, TRACEKIT_OP_BLOCK_END_, outer);
    assert_scope(end_profile(100 + hours), "outer", 1, hours, hours);
}
END_TEST

START_TEST(scopes_past_the_depth_limit_are_counted_as_lost) {
    enum { DEPTH = TK_MAX_SCOPE_DEPTH + 10 };
    begin_profile();
    for (int i = 0; i < 2 * DEPTH; i++)
        edge(1 + (uint64_t)i, i < DEPTH ? TRACEKIT_OP_BLOCK_BEGIN_ : TRACEKIT_OP_BLOCK_END_, outer);
    const struct facts *facts = end_profile(100000);
    assert_scope(facts, "outer", TK_MAX_SCOPE_DEPTH, 2 * DEPTH - 1, 2 * DEPTH - 1);
    ck_assert_uint_eq(facts->totals->lost_events, 20);
}
END_TEST

START_TEST(a_block_may_outlast_its_fiber_or_end_inside_one) {
    begin_profile();
    edge(10, TRACEKIT_OP_BLOCK_BEGIN_, outer);
    synth_fiber_enter(synth, thread, 20, 7, "job");
    edge(30, TRACEKIT_OP_BLOCK_END_, outer);
    edge(40, TRACEKIT_OP_BLOCK_BEGIN_, inner);
    synth_fiber_leave(synth, thread, 50);
    edge(55, TRACEKIT_OP_BLOCK_END_, inner);
    const struct facts *facts = end_profile(100);
    assert_scope(facts, "outer", 1, 20, 20);
    assert_scope(facts, "inner", 1, 10, 10);
    ck_assert_uint_eq(facts->open->count, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_stray_end_is_reported_and_ends_nothing);
    tcase_add_test(tests, a_scope_that_is_never_ended_closes_with_its_block);
    tcase_add_test(tests, a_block_left_by_longjmp_or_begun_before_the_recording_is_no_fault);
    tcase_add_test(tests, a_hidden_scope_takes_its_own_end_and_passes_its_children_up);
    tcase_add_test(tests, clocks_that_disagree_between_cores_give_no_negative_length);
    tcase_add_test(tests, a_stop_longer_than_an_event_can_count_keeps_its_length);
    tcase_add_test(tests, scopes_past_the_depth_limit_are_counted_as_lost);
    tcase_add_test(tests, a_block_may_outlast_its_fiber_or_end_inside_one);
}
