#include "model.h"

#include <math.h>

enum { ROUNDS = 12 };

static bool is_in_row(uint32_t site, tracekit_scope_key by, const tracekit_scope_row *row) {
    if (by == TRACEKIT_SCOPES_BY_SITE)
        return site == row->site.id;
    return strcmp((by == TRACEKIT_SCOPES_BY_GROUP ? group_name : site_name)(site), row->name) == 0;
}

static int compare_lengths(const void *a, const void *b) {
    return TK_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void expect_near(double actual, uint64_t expected) {
    EXPECT(fabs(actual - (double)expected) <= (double)expected / 100);
}

static void check_calls(const struct model *model, const tracekit_query *query,
                        tracekit_scope_key by, const tracekit_scope_row *row) {
    TK_ARRAY(uint64_t) lengths = {0};
    uint64_t sum = 0, suspended = 0, binned = 0;
    TK_EACH (call, &model->calls) {
        if (!has_call(query, call) || !is_in_row(call->site, by, row))
            continue;
        EXPECT(tk_push(&lengths, call->running_ns));
        sum += call->running_ns;
        suspended += call->end - call->begin - call->running_ns;
    }
    tk_sort(&lengths, compare_lengths);
    for (size_t i = 0; i < row->bin_count; i++)
        binned += row->bins[i].count;
    EXPECT_EQUAL(row->calls.count, lengths.count);
    EXPECT_EQUAL(binned, lengths.count);
    EXPECT_EQUAL(row->suspended_ns, suspended);
    if (lengths.count) {
        EXPECT_EQUAL((uint64_t)row->calls.min, lengths.items[0]);
        EXPECT_EQUAL((uint64_t)row->calls.max, tk_last(&lengths));
        EXPECT_EQUAL((uint64_t)llround(row->calls.mean * (double)lengths.count), sum);
        expect_near(row->calls.p50, lengths.items[(lengths.count * 50 + 99) / 100 - 1]);
        expect_near(row->calls.p99, lengths.items[(lengths.count * 99 + 99) / 100 - 1]);
    }
    tk_array_free(&lengths);
}

static void check_times(const struct model *model, const tracekit_query *query,
                        tracekit_scope_key by, const tracekit_scope_row *row) {
    uint64_t total = 0, self = 0;
    TK_EACH (moment, &model->moments) {
        uint64_t time =
            has_thread(query, moment->thread) ? overlap(query, moment->begin, moment->end) : 0;
        bool inside = false;
        for (uint32_t i = 0; time && i < moment->depth; i++)
            inside |= is_in_row(moment->sites[i], by, row);
        total += inside ? time : 0;
        self += inside && is_in_row(moment->sites[moment->depth - 1], by, row) ? time : 0;
    }
    EXPECT_EQUAL(row->total_ns, total);
    EXPECT_EQUAL(row->self_ns, self);
}

START_TEST(statistics_match_the_model) {
    struct model *model = random_model((unsigned)_i);
    for (unsigned round = 0; round < ROUNDS; round++) {
        tracekit_query query = random_query(model, round % 5 ? round : 0);
        tracekit_scope_options options = {.by = round % 3, .bins = 7};
        const tracekit_scopes *scopes = ASK(tracekit_get_scopes, model->profile, &query, &options);
        uint64_t calls = 0, expected_calls = 0;
        for (const tracekit_scope_row *row = scopes->rows; row < scopes->rows + scopes->count;
             row++) {
            check_calls(model, &query, options.by, row);
            check_times(model, &query, options.by, row);
            EXPECT(row == scopes->rows || row[-1].total_ns >= row->total_ns);
            calls += row->calls.count;
        }
        TK_EACH (call, &model->calls)
            expected_calls += has_call(&query, call);
        EXPECT_EQUAL(calls, expected_calls);
        EXPECT_EQUAL(ASK(tracekit_get_totals, model->profile, &query)->scopes, expected_calls);
    }
}
END_TEST

static void check_call(const tracekit_call *found, const struct call *call) {
    EXPECT(found->found);
    EXPECT_EQUAL(found->site.id, call->site);
    EXPECT_EQUAL(found->fiber, call->fiber);
    EXPECT_EQUAL(found->open, !call->ended);
    EXPECT_EQUAL(found->begin_ns, call->begin);
    EXPECT_EQUAL(found->end_ns, call->end);
    EXPECT_EQUAL(found->running_ns, call->running_ns);
    EXPECT_EQUAL(found->self_ns, call->self_ns);
    EXPECT_EQUAL(found->suspended_ns, call->end - call->begin - call->running_ns);
    EXPECT_EQUAL(found->attachment_count, call->attached != 0);
    EXPECT(!found->attachment_count || found->attachments[0].value == call->attached);
}

START_TEST(a_call_is_followed_to_its_ends) {
    struct model *model = random_model((unsigned)_i);
    unsigned checked = 0;
    TK_EACH (stretch, &model->stretches) {
        if (stretch->depth && random_below(&model->random, model->stretches.count / 40))
            continue;
        uint64_t time =
            stretch->begin + random_below(&model->random, stretch->end - stretch->begin);
        check_call(ASK(tracekit_get_call, model->profile, stretch->thread, time, stretch->depth),
                   &model->calls.items[stretch->call]);
        checked++;
    }
    ck_assert_uint_gt(checked, 10);
    ck_assert(!ASK(tracekit_get_call, model->profile, 1, model->end + 1, 0)->found);
    ck_assert(!ASK(tracekit_get_call, model->profile, 1, model->end / 2, 99)->found);
}
END_TEST

static const struct call *best_call(const struct model *model, const tracekit_query *query,
                                    const char *name, tracekit_search kind) {
    const struct call *best = NULL;
    TK_EACH (call, &model->calls) {
        if (!has_call(query, call) || strcmp(site_name(call->site), name) != 0)
            continue;
        if (best && kind == TRACEKIT_FIND_LONGEST && call->running_ns != best->running_ns)
            best = call->running_ns > best->running_ns ? call : best;
        else if (!best || (kind == TRACEKIT_FIND_LAST) == (call->end > best->end))
            best = call;
    }
    return best;
}

START_TEST(a_search_finds_the_first_last_or_longest) {
    struct model *model = random_model((unsigned)_i);
    for (unsigned round = 0; round < ROUNDS; round++) {
        tracekit_query query = random_query(model, round);
        const struct call *best = best_call(model, &query, site_name(round), round % 3);
        const tracekit_call *found =
            ASK(tracekit_find_call, model->profile, &query, site_name(round), round % 3);
        EXPECT_EQUAL(found->found, best != NULL);
        if (best)
            check_call(found, best);
    }
}
END_TEST

/* 1 if it is running at the time, 2 if it is suspended, and 0 if it is not open. */
static unsigned state_at(const struct model *model, const struct stretch *stretch, uint64_t time) {
    const struct call *call = &model->calls.items[stretch->call];
    if (stretch->begin >= time || (call->ended && call->end <= time))
        return 0;
    if (stretch->end > time || !stretch->suspended)
        return 1;
    for (const struct stretch *later = stretch + 1; later <= &tk_last(&model->stretches); later++)
        if (later->call == stretch->call && later->begin < time)
            return 0;
    return 2;
}

START_TEST(open_scopes_match_the_model) {
    struct model *model = random_model((unsigned)_i);
    for (unsigned round = 0; round < ROUNDS / 2; round++) {
        tracekit_query query = random_query(model, round);
        const tracekit_open_scopes *open = ASK(tracekit_get_open_scopes, model->profile, &query);
        const tracekit_scopes *scopes = ASK(tracekit_get_scopes, model->profile, &query, NULL);
        uint64_t count = 0, running = 0, counted_open = 0;
        TK_EACH (stretch, &model->stretches) {
            unsigned state = state_at(model, stretch, query.end_ns), matches = 0;
            if (!state || !has_thread(&query, stretch->thread))
                continue;
            const struct call *call = &model->calls.items[stretch->call];
            for (size_t i = 0; i < open->count; i++) {
                const tracekit_open_scope *scope = &open->scopes[i];
                matches += scope->begin_ns == call->begin && scope->site.id == call->site &&
                           scope->fiber == call->fiber && scope->suspended == (state == 2) &&
                           scope->thread == stretch->thread;
            }
            EXPECT_EQUAL(matches, 1);
            count++;
            running += state == 1;
        }
        for (size_t i = 0; i < scopes->count; i++)
            counted_open += scopes->rows[i].open;
        EXPECT_EQUAL(open->count, count);
        EXPECT_EQUAL(counted_open, running);
    }
}
END_TEST

START_TEST(calls_without_length_keep_their_own_attachments) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main"), load = synth_site(synth, "load", "");
    uint32_t tick = synth_site(synth, "tick", "");
    synth_begin(synth, thread, 10, load);
    plant_text(synth, thread, 20, TK_RECORD_SCOPE_TEXT, "level1.pak");
    synth_begin(synth, thread, 20, tick);
    plant_text(synth, thread, 20, TK_RECORD_SCOPE_TEXT, "inner");
    synth_end(synth, thread, 20);
    synth_cut(synth, 25);
    plant(synth, thread, 30, TK_RECORD_SCOPE_VALUE, bits_of(7));
    synth_end(synth, thread, 30);
    synth_close(synth, 40);

    tracekit_profile *profile = open_planted();
    const tracekit_call *call = ASK(tracekit_get_call, profile, thread, 15, TRACEKIT_INNERMOST);
    ck_assert_uint_eq(call->attachment_count, 2);
    ck_assert_str_eq(call->attachments[0].text, "level1.pak");
    ck_assert(call->attachments[1].value == 7);
    call = ASK(tracekit_find_call, profile, NULL, "tick", TRACEKIT_FIND_FIRST);
    ck_assert_uint_eq(call->attachment_count, 1);
    ck_assert_str_eq(call->attachments[0].text, "inner");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, statistics_match_the_model, 0, SEEDS);
    tcase_add_loop_test(tests, a_call_is_followed_to_its_ends, 0, SEEDS / 2);
    tcase_add_loop_test(tests, a_search_finds_the_first_last_or_longest, 0, SEEDS / 2);
    tcase_add_loop_test(tests, open_scopes_match_the_model, 0, SEEDS);
    tcase_add_test(tests, calls_without_length_keep_their_own_attachments);
}
