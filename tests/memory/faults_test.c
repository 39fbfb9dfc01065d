/* Which frees are faults and which blocks are leaks, where the profile sees only part of the run.
 */
#include "asking.h"
#include "format/memory_records.h"

enum { A = 1, B = 2, POOL = 1, X = 0x1000, Y = 0x2000, Z = 0x3000 };
#define US UINT64_C(1000)

static struct synth *synth;

static void begin(const char *start) {
    struct tk_definition property;
    synth = synth_open(PROFILE);
    synth_define(synth, tk_encode_property(&property, "start", start));
    synth_thread(synth, "a");
    synth_thread(synth, "b");
    synth_site(synth, "pool", "");
}

static void allocate(uint32_t thread, uint64_t time, uint64_t address, uint64_t size) {
    RECORD(synth, thread, time, TK_RECORD_ALLOC, POOL, address, size);
}

static void release(uint32_t thread, uint64_t time, uint64_t address) {
    RECORD(synth, thread, time, TK_RECORD_FREE, POOL, address);
}

static const tracekit_memory *answer(void) {
    open_asked(PROFILE);
    return ASK(memory, NULL, NULL);
}

static const tracekit_memory *finish(void) {
    synth_close(synth, 1000000 * US);
    return answer();
}

START_TEST(double_unknown_and_missing_frees_are_told_apart) {
    begin("launch");
    allocate(A, 10 * US, X, 100);
    release(A, 20 * US, X);
    release(B, 30 * US, X);
    release(A, 40 * US, Y);
    allocate(A, 50 * US, Z, 7);
    allocate(A, 60 * US, Z, 9);
    const tracekit_memory *memory = finish();
    ck_assert(memory->double_frees == 1 && memory->unknown_frees == 1 &&
              memory->missing_frees == 1);
    ck_assert_uint_eq(memory->total.leaked_bytes, 9);
    const tracekit_memory_fault *first = &memory->faults[0];
    ck_assert(first->kind == TRACEKIT_DOUBLE_FREE && first->thread == B && first->size == 100);
    ck_assert(first->address == X && first->time_ns == 30 * US);
    ck_assert_str_eq(first->site.name, "pool");
}
END_TEST

START_TEST(a_double_free_on_one_thread_is_not_excused_by_what_follows_at_once) {
    begin("launch");
    allocate(A, 10, X, 100);
    release(A, 10, X);
    release(A, 10, X);
    allocate(A, 10, X, 5);
    const tracekit_memory *memory = finish();
    ck_assert(memory->double_frees == 1 && memory->fault_count == 1);
    ck_assert_uint_eq(memory->total.leaked_bytes, 5);
}
END_TEST

/* The loop gives each thread each part, and makes the second one's clock read early. */
START_TEST(events_that_the_clock_put_in_the_wrong_order_are_no_faults) {
    uint32_t first = _i & 1 ? A : B, second = A + B - first;
    uint64_t early = _i & 2 ? 200 : 0;
    begin("launch");
    allocate(first, 10 * US, X, 100);
    release(second, 10 * US - early, X);
    allocate(first, 20 * US, Y, 1000);
    release(first, 30 * US, Y);
    allocate(second, 30 * US - early, Y, 30);
    release(second, 30 * US - early, Y);
    allocate(second, 30 * US - early, Y, 4);
    const tracekit_memory *memory = finish();
    ck_assert_uint_eq(memory->fault_count, 0);
    ck_assert_uint_eq(memory->total.leaked_bytes, 4);
    ck_assert_uint_eq(memory->total.peak_bytes, 1000);
}
END_TEST

START_TEST(a_reset_and_another_threads_reuse_in_one_step_keep_their_order) {
    uint32_t resetter = _i ? A : B, other = A + B - resetter;
    begin("launch");
    allocate(other, 10 * US, X, 100);
    RECORD(synth, resetter, 20 * US, TK_RECORD_POOL_RESET, POOL);
    allocate(other, 20 * US, X, 5);
    const tracekit_memory *memory = finish();
    ck_assert_uint_eq(memory->fault_count, 0);
    ck_assert_uint_eq(memory->total.leaked_bytes, 5);
}
END_TEST

START_TEST(a_recording_that_began_late_has_earlier_frees_but_still_finds_double_ones) {
    begin("code");
    release(A, 10 * US, X);
    allocate(A, 20 * US, Y, 8);
    release(A, 30 * US, Y);
    release(A, 40 * US, Y);
    const tracekit_memory *memory = finish();
    ck_assert(memory->earlier_frees == 1 && memory->unknown_frees == 0 &&
              memory->double_frees == 1);
}
END_TEST

START_TEST(the_address_of_a_block_from_before_the_recording_may_be_reused_at_once) {
    uint32_t first = _i & 1 ? A : B, second = A + B - first;
    begin("code");
    release(first, 10 * US, X);
    allocate(second, 10 * US + (_i & 2 ? 200 : 0), X, 8);
    release(second, 30 * US, X);
    const tracekit_memory *memory = finish();
    ck_assert(memory->earlier_frees == 1 && memory->fault_count == 0);
    ck_assert_uint_eq(ASK(allocations, NULL, NULL)->allocations->end_ns, 30 * US);
}
END_TEST

START_TEST(a_block_from_a_pause_may_be_freed_at_an_address_that_was_seen_before) {
    begin("launch");
    allocate(A, 10 * US, X, 8);
    allocate(A, 10 * US, Y, 16);
    release(A, 20 * US, X);
    RECORD(synth, B, 30 * US, TK_RECORD_PAUSE, 1);
    release(A, 40 * US, Y);
    RECORD(synth, B, 50 * US, TK_RECORD_PAUSE, 0);
    release(A, 60 * US, X);
    release(A, 60 * US, Y);
    const tracekit_memory *memory = finish();
    ck_assert(memory->fault_count == 0 && memory->earlier_frees == 2);
    ck_assert_uint_eq(memory->total.leaked_bytes, 0);
}
END_TEST

START_TEST(blocks_that_were_live_where_events_are_missing_are_not_leaks) {
    begin("launch");
    allocate(A, 10 * US, X, 100);
    synth_cut(synth, 20 * US);
    if (_i)
        RECORD(synth, A, 30 * US, TK_RECORD_LOST_EVENTS, 2);
    else
        release(A, 30 * US, X);
    synth_cut(synth, 40 * US);
    release(A, 50 * US, Y);
    allocate(A, 60 * US, Z, 3);
    synth_close(synth, 100 * US);
    if (!_i)
        make_gap(PROFILE, 1);
    const tracekit_memory *memory = answer();
    ck_assert(memory->fault_count == 0 && memory->earlier_frees == 1);
    ck_assert(memory->total.leaked_bytes == 3 && memory->untracked_bytes == 100);
    const tracekit_allocations *list = ASK(allocations, NULL, NULL);
    ck_assert(list->count == 2 && list->allocations[0].fate == TRACEKIT_FATE_UNTRACKED);
}
END_TEST

START_TEST(a_realloc_that_fails_leaves_the_block_live) {
    begin("launch");
    allocate(A, 10 * US, X, 100);
    release(A, 20 * US, X);
    RECORD(synth, A, 30 * US, TK_RECORD_FREE_UNDONE, POOL, X);
    const tracekit_memory *memory = finish();
    ck_assert(memory->total.allocations == 1 && memory->total.leaked_bytes == 100);
    ck_assert_uint_eq(memory->total.end_bytes, 100);
}
END_TEST

START_TEST(totals_hold_when_freed_blocks_are_forgotten_and_the_curve_is_thinned) {
    const uint64_t count = 600000;
    begin("launch");
    for (uint64_t i = 1; i <= count; i++) {
        allocate(A, i * 100, i * 16, 10);
        if (i % 1000)
            release(A, i * 100 + 50, i * 16);
        if (i % 50000 == 0)
            synth_cut(synth, i * 100 + 60);
    }
    const tracekit_memory *memory = finish();
    ck_assert(memory->total.allocations == count && memory->fault_count == 0);
    ck_assert_uint_eq(memory->total.leaked_bytes, count / 1000 * 10);
    const tracekit_memory_curve *curve = ASK(memory_curve, NULL, NULL);
    ck_assert(curve->count > 50000 && curve->count < count / 2);
    ck_assert_uint_eq(curve->points[curve->count - 1].bytes, count / 1000 * 10);
}
END_TEST

START_TEST(impossible_records_and_unknown_pools_do_no_harm) {
    begin("launch");
    allocate(A, 10, X, UINT64_MAX);
    RECORD(synth, A, 20, TK_RECORD_ALLOC, POOL, Y, 8, UINT64_MAX);
    RECORD(synth, A, 30, TK_RECORD_ALLOC, 999, Z, 8);
    RECORD(synth, A, 40, TK_RECORD_FREE_UNDONE, POOL, X);
    RECORD(synth, A, 50, TK_KIND(TK_TOPIC_MEMORY, 15), POOL, X);
    ck_assert_uint_eq(finish()->total.allocated_bytes, 8);
    ck_assert_str_eq(ASK(memory, NULL, &(tracekit_memory_options){.pool = "POOL"})->total.name,
                     "pool");
    ck_assert(!tracekit_get_memory(asked.profile, NULL, &(tracekit_memory_options){.pool = "pond"},
                                   &asked.error));
    assert_contains(asked.error.message, "no pool named \"pond\"");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, double_unknown_and_missing_frees_are_told_apart);
    tcase_add_test(tests, a_double_free_on_one_thread_is_not_excused_by_what_follows_at_once);
    tcase_add_loop_test(tests, events_that_the_clock_put_in_the_wrong_order_are_no_faults, 0, 4);
    tcase_add_loop_test(tests, a_reset_and_another_threads_reuse_in_one_step_keep_their_order, 0,
                        2);
    tcase_add_test(tests,
                   a_recording_that_began_late_has_earlier_frees_but_still_finds_double_ones);
    tcase_add_test(tests, a_block_from_a_pause_may_be_freed_at_an_address_that_was_seen_before);
    tcase_add_loop_test(tests, blocks_that_were_live_where_events_are_missing_are_not_leaks, 0, 2);
    tcase_add_loop_test(
        tests, the_address_of_a_block_from_before_the_recording_may_be_reused_at_once, 0, 4);
    tcase_add_test(tests, a_realloc_that_fails_leaves_the_block_live);
    tcase_add_test(tests, totals_hold_when_freed_blocks_are_forgotten_and_the_curve_is_thinned);
    tcase_add_test(tests, impossible_records_and_unknown_pools_do_no_harm);
}
