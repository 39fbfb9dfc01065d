/* Running, blocked and preempted time, checked tick by tick against what was planted. */
#include "analysis/waits/delays.h"
#include "format/sample_records.h"
#include "tests/memory/asking.h"

enum { THREADS = 2, SCOPES = 4, TICKS = 3000, FRAME_TICKS = 250, DEEPEST = 6 };

static const char *const names[SCOPES] = {"a", "b", "c", "d"};

static struct tick {
    tracekit_thread_state state;
    unsigned depth, scopes[DEEPEST];
} ticks[THREADS][TICKS];

static void plant_switch(struct synth *synth, uint64_t *seed, uint32_t thread, uint64_t time,
                         struct tick *now) {
    bool out = now->state == TRACEKIT_THREAD_RUNNING, preempted = random_below(seed, 2);
    now->state = !out        ? TRACEKIT_THREAD_RUNNING
                 : preempted ? TRACEKIT_THREAD_PREEMPTED
                             : TRACEKIT_THREAD_BLOCKED;
    RECORD(synth, thread, time, TK_RECORD_SWITCH,
           !out        ? TK_SWITCH_IN
           : preempted ? TK_SWITCH_PREEMPTED
                       : TK_SWITCH_BLOCKED,
           1 + thread);
}

static void plant(uint64_t *seed) {
    struct synth *synth = synth_open(PROFILE);
    uint32_t sites[SCOPES * 2], frame = synth_site(synth, "frame", "");
    for (unsigned i = 0; i < SCOPES * 2; i++)
        sites[i] = synth_site(synth, names[i % SCOPES], "");
    struct tick now[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        synth_thread(synth, "thread");
        now[i] = (struct tick){.state = TRACEKIT_THREAD_UNKNOWN};
    }
    for (uint64_t time = 0; time < TICKS; time++) {
        if (!random_below(seed, 300))
            synth_cut(synth, time);
        if (time % FRAME_TICKS == 0)
            RECORD(synth, 1, time, TK_RECORD_FRAME, frame, time / FRAME_TICKS);
        for (uint32_t i = 0; i < THREADS; i++) {
            uint64_t action = random_below(seed, 40), site = random_below(seed, SCOPES * 2);
            if (action < 2) {
                plant_switch(synth, seed, i + 1, time, &now[i]);
            } else if (action < 5 && now[i].depth < DEEPEST) {
                synth_begin(synth, i + 1, time, sites[site]);
                now[i].scopes[now[i].depth++] = site % SCOPES;
            } else if (action < 8 && now[i].depth) {
                synth_end(synth, i + 1, time);
                now[i].depth--;
            }
            ticks[i][time] = now[i];
        }
    }
    synth_close(synth, TICKS);
    open_asked(PROFILE);
}

static void assert_same(const tracekit_time_split *found, const tracekit_time_split *expected) {
    for (unsigned state = 0; state < TRACEKIT_THREAD_STATES; state++)
        ck_assert_uint_eq(found->ns[state], expected->ns[state]);
}

static tracekit_time_split count_ticks(uint32_t thread, uint64_t begin, uint64_t end) {
    tracekit_time_split split = {0};
    for (uint64_t time = begin; time < end; time++)
        split.ns[ticks[thread - 1][time].state]++;
    return split;
}

static void check_scope(const tracekit_scheduling *found, const tracekit_query *query,
                        unsigned scope) {
    tracekit_scope_split expected = {0}, none = {0};
    for (unsigned thread = 0; thread < THREADS; thread++) {
        for (uint64_t time = query->begin_ns; time < query->end_ns; time++) {
            const struct tick *tick = &ticks[thread][time];
            bool open = false;
            for (unsigned i = 0; i < tick->depth; i++)
                open |= tick->scopes[i] == scope;
            expected.total.ns[tick->state] += open;
            expected.self.ns[tick->state] += open && tick->scopes[tick->depth - 1] == scope;
        }
    }
    const tracekit_scope_split *row = ROW_NAMED(found->scopes, found->scope_count, names[scope]);
    assert_same(&(row ? row : &none)->total, &expected.total);
    assert_same(&(row ? row : &none)->self, &expected.self);
}

static void check_lanes(const tracekit_query *query, uint64_t resolution) {
    const tracekit_state_lanes *lanes = ASK(state_lanes, query, resolution);
    ck_assert_uint_eq(lanes->count, THREADS);
    for (const tracekit_state_lane *lane = lanes->lanes; lane < lanes->lanes + THREADS; lane++) {
        if (resolution)
            ck_assert_uint_le(lane->count, 2 * TICKS / resolution + 2);
        for (size_t i = 0; i < lane->count; i++) {
            const tracekit_state_span *span = &lane->spans[i];
            tracekit_time_split expected = count_ticks(lane->thread, span->begin_ns, span->end_ns);
            assert_same(&span->split, &expected);
            ck_assert_uint_eq(span->end_ns, i + 1 < lane->count ? span[1].begin_ns : query->end_ns);
            ck_assert_int_eq(span->cpu, lane->thread);
        }
    }
}

static void check_delays(const tracekit_query *query) {
    struct tk_selection selection;
    struct tk_delays delays = {0};
    ck_assert(tk_select(&selection, asked.profile, NULL, NULL));
    ck_assert(tk_delays_between(&selection, query->begin_ns, query->end_ns, &delays));
    uint64_t totals[TK_DELAY_OFF_CPU + 1] = {0};
    TK_EACH (delay, &delays)
        totals[delay->kind] += delay->thread == 1 ? delay->ns : 0;
    tracekit_time_split expected = count_ticks(1, query->begin_ns, query->end_ns);
    ck_assert_uint_eq(totals[TK_DELAY_BLOCKED], expected.ns[TRACEKIT_THREAD_BLOCKED]);
    ck_assert_uint_eq(totals[TK_DELAY_PREEMPTED], expected.ns[TRACEKIT_THREAD_PREEMPTED]);
    tk_array_free(&delays);
    tk_answer(&selection, NULL, true);
}

START_TEST(every_split_matches_the_model) {
    uint64_t seed = (uint64_t)_i + 1;
    plant(&seed);
    for (unsigned round = 0; round < 4; round++) {
        const tracekit_query query = {.begin_ns = round ? random_below(&seed, TICKS / 3) : 0,
                                      .end_ns =
                                          TICKS - (round ? random_below(&seed, TICKS / 3) : 0)};
        const tracekit_scheduling *found = ASK(scheduling, &query);
        ck_assert(found->precision == TRACEKIT_SPLIT_EXACT && found->thread_count == THREADS);
        ck_assert_uint_ge(found->frame_count, 2);
        for (uint32_t i = 0; i < THREADS; i++) {
            tracekit_time_split expected = count_ticks(i + 1, query.begin_ns, query.end_ns);
            assert_same(&found->threads[i].split, &expected);
        }
        for (size_t i = 0; i < found->frame_count; i++) {
            uint64_t end = found->frames[i].number * FRAME_TICKS;
            tracekit_time_split expected = count_ticks(1, end - FRAME_TICKS, end);
            assert_same(&found->frames[i].split, &expected);
        }
        for (unsigned scope = 0; scope < SCOPES; scope++)
            check_scope(found, &query, scope);
        check_lanes(&query, round * 100);
        check_delays(&query);
    }
}
END_TEST

static struct synth *one_thread(void) {
    struct synth *synth = synth_open(PROFILE);
    synth_thread(synth, "main");
    return synth;
}

static const uint64_t *main_split(struct synth *synth, uint64_t end) {
    synth_close(synth, end);
    open_asked(PROFILE);
    return ASK(scheduling, NULL)->threads->split.ns;
}

START_TEST(time_whose_switches_were_lost_is_unknown) {
    struct synth *synth = one_thread();
    RECORD(synth, 1, 0, TK_RECORD_SWITCH, TK_SWITCH_IN);
    RECORD(synth, 1, 100, TK_RECORD_SWITCH, TK_SWITCH_BLOCKED);
    RECORD(synth, 1, 500, TK_RECORD_SWITCHES_LOST, 0);
    RECORD(synth, 1, 700, TK_RECORD_SWITCH, TK_SWITCH_IN);
    const uint64_t *ns = main_split(synth, 1000);
    ck_assert(ns[TRACEKIT_THREAD_RUNNING] == 400 && ns[TRACEKIT_THREAD_UNKNOWN] == 600);
}
END_TEST

START_TEST(cpu_time_gives_a_coarse_split) {
    struct synth *synth = one_thread();
    RECORD(synth, 1, 0, TK_RECORD_THREAD_TIME, 5000, 1 + 700);
    RECORD(synth, 1, 10000, TK_RECORD_THREAD_TIME, 5000 + 6000, 1 + 700 + 1000);
    const uint64_t *ns = main_split(synth, 10001);
    ck_assert_int_eq(ASK(scheduling, NULL)->precision, TRACEKIT_SPLIT_COARSE);
    ck_assert_double_eq_tol((double)ns[TRACEKIT_THREAD_RUNNING], 6000, 2);
    ck_assert_double_eq_tol((double)ns[TRACEKIT_THREAD_PREEMPTED], 1000, 2);
    ck_assert_double_eq_tol((double)ns[TRACEKIT_THREAD_BLOCKED], 3000, 3);
}
END_TEST

START_TEST(a_few_readings_before_the_switches_begin_leave_the_split_exact) {
    struct synth *synth = one_thread();
    RECORD(synth, 1, 0, TK_RECORD_THREAD_TIME, 0);
    RECORD(synth, 1, 100, TK_RECORD_THREAD_TIME, 100);
    RECORD(synth, 1, 100, TK_RECORD_SWITCH, TK_SWITCH_IN);
    ck_assert_uint_eq(main_split(synth, 10000)[TRACEKIT_THREAD_RUNNING], 10000);
    ck_assert_int_eq(ASK(scheduling, NULL)->precision, TRACEKIT_SPLIT_EXACT);
}
END_TEST

START_TEST(what_was_not_measured_is_never_shown_as_zero) {
    struct synth *synth = one_thread();
    RECORD(synth, 1, 0, TK_RECORD_THREAD_TIME, 0);
    RECORD(synth, 1, 1000, TK_RECORD_THREAD_TIME, 0);
    main_split(synth, 1001);
    const char *text = run_ok(TRACEKIT_COMMAND " waits " PROFILE " --show threads --csv");
    assert_contains(text, "\n1,main,1001,0,,,1000,1,,\n");

    synth = one_thread();
    struct tk_definition property;
    synth_define(synth, tk_encode_property(&property, TK_LIMIT_SWITCHES, "Set this to allow it."));
    synth_close(synth, 1000);
    text = run_ok(TRACEKIT_COMMAND " waits " PROFILE);
    assert_contains(text, "Not recorded. Set this to allow it.");
    text = run_ok(TRACEKIT_COMMAND " waits " PROFILE " --json | tr -d ' '");
    assert_contains(text, "\"threads\":null");
    ck_assert_int_eq(run(TRACEKIT_COMMAND " waits " PROFILE " --show frames").status, 2);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_split_matches_the_model, 0, 20);
    tcase_add_test(tests, time_whose_switches_were_lost_is_unknown);
    tcase_add_test(tests, cpu_time_gives_a_coarse_split);
    tcase_add_test(tests, a_few_readings_before_the_switches_begin_leave_the_split_exact);
    tcase_add_test(tests, what_was_not_measured_is_never_shown_as_zero);
}
