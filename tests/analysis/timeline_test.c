#include "model.h"

/* A span that the model expects, before any merging. */
struct truth {
    uint64_t lane, begin, end;
    uint32_t depth, flags;
    const char *name;
};

static TK_ARRAY(struct truth) truths;

static void expect_span(const tracekit_query *query, struct truth span) {
    if (!overlap(query, span.begin, span.end))
        return;
    if (span.begin < query->begin_ns)
        span.flags = (span.flags & ~TRACEKIT_SPAN_RESUMED) | TRACEKIT_SPAN_CUT_BEFORE;
    if (span.end > query->end_ns)
        span.flags = (span.flags & ~TRACEKIT_SPAN_SUSPENDED) | TRACEKIT_SPAN_CUT_AFTER;
    span.begin = TK_MAX(span.begin, query->begin_ns);
    span.end = TK_MIN(span.end, query->end_ns);
    EXPECT(tk_push(&truths, span));
}

static void expect_scopes(const struct model *model, const tracekit_query *query, bool fibers) {
    TK_EACH (stretch, &model->stretches) {
        const struct call *call = &model->calls.items[stretch->call];
        uint32_t flags = (stretch->resumed ? TRACEKIT_SPAN_RESUMED : 0) |
                         (stretch->suspended ? TRACEKIT_SPAN_SUSPENDED : 0) |
                         (stretch->end == model->end ? TRACEKIT_SPAN_CUT_AFTER : 0);
        if (has_thread(query, stretch->thread) && (!fibers || call->fiber))
            expect_span(query, (struct truth){fibers ? call->fiber : stretch->thread,
                                              stretch->begin, stretch->end,
                                              fibers ? stretch->fiber_depth + 1 : stretch->depth,
                                              flags, site_name(call->site)});
    }
    TK_EACH (run, &model->runs)
        if (fibers && has_thread(query, run->thread))
            expect_span(query, (struct truth){run->fiber, run->begin, run->end, 0,
                                              run->end == model->end ? TRACEKIT_SPAN_CUT_AFTER : 0,
                                              (const char *[]){"", "t1", "t2", "t3"}[run->thread]});
}

static void expect_samples_of(const struct model *model, const tracekit_query *query,
                              uint32_t thread) {
    struct truth open[DEEPEST_STACK];
    uint32_t depth = 0;
    TK_EACH (sample, &model->samples) {
        if (sample->thread != thread)
            continue;
        uint64_t begin = sample->time - TK_MIN(TK_MIN(sample->weight, INTERVAL), sample->time);
        uint32_t shared = 0;
        if (depth && begin <= open[0].end + INTERVAL) {
            begin = open[0].end;
            while (shared < depth && shared < sample->depth &&
                   open[shared].name == sample->functions[shared])
                open[shared++].end = sample->time;
        }
        while (depth > shared)
            expect_span(query, open[--depth]);
        for (; depth < sample->depth; depth++)
            open[depth] =
                (struct truth){thread, begin, sample->time, depth, 0, sample->functions[depth]};
    }
    while (depth)
        expect_span(query, open[--depth]);
}

static int compare_truths(const void *left, const void *right) {
    const struct truth *a = left, *b = right;
    if (a->lane != b->lane)
        return TK_COMPARE(a->lane, b->lane);
    return a->depth != b->depth ? TK_COMPARE(a->depth, b->depth) : TK_COMPARE(a->begin, b->begin);
}

static void find_truths(const struct model *model, const tracekit_query *query,
                        tracekit_timeline_source source) {
    truths.count = 0;
    for (uint32_t thread = 1; source == TRACEKIT_TIMELINE_SAMPLES && thread <= THREADS; thread++)
        if (has_thread(query, thread))
            expect_samples_of(model, query, thread);
    if (source != TRACEKIT_TIMELINE_SAMPLES)
        expect_scopes(model, query, source == TRACEKIT_TIMELINE_FIBERS);
    tk_sort(&truths, compare_truths);
}

static void check_exact(const tracekit_timeline *timeline) {
    const struct truth *truth = truths.items;
    EXPECT_EQUAL(timeline->span_count, truths.count);
    for (const tracekit_timeline_lane *lane = timeline->lanes;
         lane < timeline->lanes + timeline->lane_count; lane++) {
        for (const tracekit_span *span = lane->spans; span < lane->spans + lane->span_count;
             span++, truth++) {
            EXPECT_EQUAL(lane->thread + lane->fiber, truth->lane);
            EXPECT_EQUAL(span->depth, truth->depth);
            EXPECT_EQUAL(span->begin_ns, truth->begin);
            EXPECT_EQUAL(span->end_ns, truth->end);
            EXPECT_EQUAL(span->busy_ns, truth->end - truth->begin);
            EXPECT_EQUAL(span->flags, truth->flags);
            EXPECT(strcmp(timeline->labels[span->label].name, truth->name) == 0);
        }
    }
}

static void check_sample_totals(const struct model *model, const tracekit_query *query,
                                const tracekit_timeline *timeline) {
    uint64_t samples = 0, frames = 0, deepest = 0;
    TK_EACH (sample, &model->samples) {
        if (!has_thread(query, sample->thread) || !has_time(query, sample->time))
            continue;
        samples++;
        frames += sample->depth;
        deepest = TK_MAX(deepest, sample->depth);
    }
    EXPECT_EQUAL(timeline->samples, samples);
    EXPECT_EQUAL(timeline->frames, frames);
    EXPECT_EQUAL(timeline->deepest, deepest);
}

START_TEST(exact_timelines_match_the_model) {
    struct model *model = random_model((unsigned)_i);
    for (unsigned round = 0; round < 18; round++) {
        tracekit_query query = random_query(model, round / 3);
        const tracekit_timeline_options options = {.source = round % 3};
        const tracekit_timeline *timeline =
            ASK(tracekit_get_timeline, model->profile, &query, &options);
        find_truths(model, &query, options.source);
        check_exact(timeline);
        if (options.source == TRACEKIT_TIMELINE_SAMPLES)
            check_sample_totals(model, &query, timeline);
    }
}
END_TEST

/* A row at a resolution, and the spans that it stands for. */
struct row {
    const tracekit_timeline *timeline;
    const tracekit_span *spans, *spans_end;
    const struct truth *truths, *truths_end;
};

static void check_nothing_is_lost(struct row row) {
    uint64_t count = 0, busy = 0, true_busy = 0;
    for (const tracekit_span *span = row.spans; span < row.spans_end; span++) {
        EXPECT(span == row.spans || span[-1].end_ns <= span->begin_ns);
        EXPECT(span->busy_ns <= span->end_ns - span->begin_ns);
        count += span->count;
        busy += span->busy_ns;
    }
    for (const struct truth *truth = row.truths; truth < row.truths_end; truth++)
        true_busy += truth->end - truth->begin;
    EXPECT_EQUAL(count, (uint64_t)(row.truths_end - row.truths));
    EXPECT_EQUAL(busy, true_busy);
}

/* What can be seen at the resolution is there: long spans by name, and long gaps. */
static void check_what_shows(struct row row) {
    uint64_t step = row.timeline->resolution_ns;
    const tracekit_span *span = row.spans;
    for (const struct truth *truth = row.truths; truth < row.truths_end; truth++) {
        uint64_t middle = truth->begin + (truth->end - truth->begin) / 2;
        while (span < row.spans_end && span->end_ns <= middle)
            span++;
        EXPECT(span < row.spans_end && span->begin_ns <= middle);
        if (truth->end - truth->begin >= 3 * step) {
            EXPECT(span->count == 1 && !(span->flags & TRACEKIT_SPAN_MERGED));
            EXPECT(strcmp(row.timeline->labels[span->label].name, truth->name) == 0);
            EXPECT(span->begin_ns - truth->begin < step && truth->end - span->end_ns < step);
        }
        if (truth + 1 < row.truths_end && truth[1].begin - truth->end >= step)
            EXPECT(span->end_ns <= truth->end);
    }
    uint64_t steps = (row.timeline->end_ns - row.timeline->begin_ns) / step;
    EXPECT((uint64_t)(row.spans_end - row.spans) <= 3 * steps + 6);
}

static void check_merged(const tracekit_timeline *timeline, bool counts_are_exact) {
    struct row row = {.timeline = timeline, .truths_end = truths.items};
    for (const tracekit_timeline_lane *lane = timeline->lanes;
         lane < timeline->lanes + timeline->lane_count; lane++) {
        const tracekit_span *end = lane->spans + lane->span_count;
        row.spans_end = lane->spans;
        for (uint32_t depth = 0; depth < lane->depth; depth++) {
            for (row.spans = row.spans_end; row.spans_end < end && row.spans_end->depth == depth;)
                row.spans_end++;
            for (row.truths = row.truths_end; row.truths_end < truths.items + truths.count &&
                                              row.truths_end->lane == lane->thread + lane->fiber &&
                                              row.truths_end->depth == depth;)
                row.truths_end++;
            if (counts_are_exact)
                check_nothing_is_lost(row);
            check_what_shows(row);
        }
    }
    EXPECT(row.truths_end == truths.items + truths.count);
}

START_TEST(merged_timelines_keep_what_can_be_seen) {
    struct model *model = random_model((unsigned)_i);
    for (unsigned round = 0; round < 12; round++) {
        tracekit_query query = random_query(model, round / 3);
        tracekit_timeline_options options = {.source = round % 3};
        bool samples = options.source == TRACEKIT_TIMELINE_SAMPLES;
        find_truths(model, &query, options.source);
        for (options.resolution_ns = 2 + round; options.resolution_ns < 2 * model->end;
             options.resolution_ns *= 3) {
            const tracekit_timeline *timeline =
                tracekit_get_timeline(model->profile, &query, &options, NULL);
            ck_assert_ptr_nonnull(timeline);
            /* At a range's edge, a merged run of samples' spans may count some from just outside.
             */
            check_merged(timeline, !samples || round < 3);
            if (samples)
                check_sample_totals(model, &query, timeline);
            tracekit_release(timeline);
        }
    }
}
END_TEST

START_TEST(idle_time_stays_empty_and_blocked_time_does_not) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main");
    uint64_t outer = synth_function(synth, "main"), work = synth_function(synth, "work");
    uint64_t poll = synth_function(synth, "poll");
    plant_property(synth, TK_PROPERTY_SAMPLE_CLOCK, "wall");
    plant_property(synth, TK_PROPERTY_SAMPLE_HZ, "1000000");
    plant_sample(synth, thread, 1000, (struct tk_sample){.weight_ns = 1000}, 0, STACK(outer, work));
    plant_sample(synth, thread, 2100, (struct tk_sample){.weight_ns = 1000}, 0, STACK(outer, work));
    plant_sample(synth, thread, 9000, (struct tk_sample){.weight_ns = 5000}, 0, STACK(outer, work));
    plant_sample(synth, thread, 50000, (struct tk_sample){.weight_ns = 41000, .blocked = true}, 0,
                 STACK(outer, poll));
    plant_sample(synth, thread, 51000, (struct tk_sample){.weight_ns = 1000}, TK_STACK_CUT,
                 STACK(outer));
    synth_close(synth, 60000);
    const struct truth expected[] = {{thread, 0, 2100, 0, 0, "main"},
                                     {thread, 8000, 50000, 0, 0, "main"},
                                     {thread, 50000, 51000, 0, 0, "(cut stack)"},
                                     {thread, 0, 2100, 1, 0, "work"},
                                     {thread, 8000, 9000, 1, 0, "work"},
                                     {thread, 9000, 50000, 1, 0, "poll"},
                                     {thread, 50000, 51000, 1, 0, "main"}};
    for (size_t i = 0; i < TK_LENGTH(expected); i++)
        ck_assert(tk_push(&truths, expected[i]));
    tracekit_profile *profile = open_planted();
    tracekit_timeline_options options = {.source = TRACEKIT_TIMELINE_SAMPLES};
    const tracekit_timeline *timeline = ASK(tracekit_get_timeline, profile, NULL, &options);
    check_exact(timeline);
    ck_assert_uint_eq(timeline->label_count, 4);
    options.max_depth = 1;
    truths.count = 3;
    check_exact(ASK(tracekit_get_timeline, profile, NULL, &options));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, exact_timelines_match_the_model, 0, SEEDS);
    tcase_add_loop_test(tests, merged_timelines_keep_what_can_be_seen, 0, SEEDS);
    tcase_add_test(tests, idle_time_stays_empty_and_blocked_time_does_not);
}
