/* The analysis of long and of hostile profiles, against slow and obvious models. */
#include "base/array.h"
#include "format/gpu_records.h"
#include "results.h"
#include "synth.h"

#define START SYNTH_START_MONOTONIC
enum { QUEUES = 3, SITES = 4, FRAME_NS = 1000, FRAMES = 60, DELAY = 3 };

static const char *const site_names[SITES] = {"a", "b", "c", "d"};

static struct synth *synth;
static uint32_t thread, sites[SITES];
static uint64_t serial;

/* Which site runs at each nanosecond and depth, plus one. */
static uint8_t running[QUEUES][FRAMES * FRAME_NS][4];

static void open_synth(void) {
    synth = synth_open(PROFILE);
    thread = synth_thread(synth, "main");
    for (int i = 0; i < SITES; i++)
        sites[i] = synth_site(synth, site_names[i], "");
    for (uint64_t id = 1; id <= QUEUES; id++)
        synth_define(synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                                TK_FIELDS(id, 0, 0, id),
                                                .text = "queue\0",
                                                .text_size = 7});
}

static void report(uint64_t now, uint8_t kind, uint64_t queue, uint64_t begin, uint64_t end,
                   uint32_t site, uint64_t number, uint64_t depth) {
    synth_record(
        synth, thread, now,
        &(struct tk_record){.kind = kind,
                            .time = START + begin,
                            TK_FIELDS(queue, START + begin, end - begin, site, number, depth)});
}

static void plant(uint64_t *seed, uint64_t now, int queue, uint64_t from, uint64_t to, int depth) {
    while (depth < 4 && from < to && random_below(seed, 5)) {
        uint64_t begin = from + random_below(seed, TK_MIN(to - from, 40));
        uint64_t end = begin + random_below(seed, to - begin + 1), number = ++serial;
        int site = (int)random_below(seed, SITES);
        for (uint64_t time = begin; time < end; time++)
            running[queue][time][depth] = (uint8_t)(site + 1);
        plant(seed, now, queue, begin, end, depth + 1);
        report(now, TK_RECORD_GPU_BREADCRUMB, queue + 1u, begin, end, sites[site], number, depth);
        from = end;
    }
}

/* Each queue's results come a different number of frames late. */
static void write_random_profile(uint64_t seed) {
    open_synth();
    for (uint64_t frame = 1; frame < FRAMES + DELAY; frame++) {
        for (int queue = 0; queue < QUEUES; queue++) {
            uint64_t ran = frame - 1 - queue;
            if (ran < FRAMES)
                plant(&seed, frame * FRAME_NS, queue, ran * FRAME_NS + 1, (ran + 1) * FRAME_NS, 0);
        }
        if (random_below(&seed, 2))
            synth_cut(synth, frame * FRAME_NS + 1);
    }
    synth_close(synth, (FRAMES + DELAY) * FRAME_NS);
    read_profile(PROFILE);
}

static void check_totals(const tracekit_gpu_queue_summary *queue, int index,
                         const tracekit_query *range) {
    uint64_t busy = 0, totals[SITES + 1] = {0}, selves[SITES + 1] = {0};
    for (uint64_t time = range->begin_ns; time < range->end_ns; time++) {
        const uint8_t *stack = running[index][time];
        busy += stack[0] != 0;
        for (int site = 1; site <= SITES; site++)
            totals[site] += memchr(stack, site, 4) != NULL;
        selves[stack[stack[3] ? 3 : stack[2] ? 2 : stack[1] ? 1 : 0]]++;
    }
    ck_assert_uint_eq(queue->busy_ns, busy);
    ck_assert_uint_eq(queue->tree->total.weight, busy);
    for (int site = 0; site < SITES; site++) {
        const tracekit_gpu_row *row = row_named(queue, site_names[site]);
        ck_assert_uint_eq(row ? row->total_ns : 0, totals[site + 1]);
        ck_assert_uint_eq(row ? row->self_ns : 0, selves[site + 1]);
    }
}

static void check_lane(const tracekit_timeline *timeline, const tracekit_timeline_lane *lane,
                       int index, const tracekit_query *range) {
    int64_t covered = 0;
    for (const tracekit_span *span = lane->spans; span < lane->spans + lane->span_count; span++) {
        covered += (int64_t)span->busy_ns;
        bool merged = span->flags & TRACEKIT_SPAN_MERGED;
        for (uint64_t time = span->begin_ns; !merged && time < span->end_ns; time++)
            if (running[index][time][span->depth] !=
                timeline->labels[span->label].name[0] - 'a' + 1)
                ck_abort_msg("the wrong span at %lu, depth %u", time, span->depth);
    }
    for (uint64_t time = range->begin_ns; time < range->end_ns; time++)
        covered -= (int64_t)strnlen((const char *)running[index][time], 4);
    ck_assert_int_eq(covered, 0);
    if (timeline->resolution_ns)
        ck_assert_uint_le(
            lane->span_count,
            4 * (2 * (range->end_ns - range->begin_ns) / timeline->resolution_ns + 3));
}

START_TEST(any_window_agrees_with_the_model) {
    uint64_t seed = (uint64_t)_i + 1;
    write_random_profile(seed);
    for (int i = 0; i < 30; i++) {
        tracekit_query range = {.begin_ns = random_below(&seed, FRAMES * FRAME_NS - 1)};
        range.end_ns = range.begin_ns + 1 + random_below(&seed, FRAMES * FRAME_NS - range.begin_ns);
        const tracekit_gpu *part = kept(tracekit_get_gpu(profile, &range, NULL));
        for (int queue = 0; queue < QUEUES; queue++)
            check_totals(&part->queues[queue], queue, &range);
        const tracekit_timeline_options options = {.resolution_ns =
                                                       i % 2 * random_below(&seed, 3000)};
        const tracekit_gpu_timeline *all =
            kept(tracekit_get_gpu_timeline(profile, &range, &options, NULL));
        for (size_t lane = 0; lane < all->timeline.lane_count; lane++)
            check_lane(&all->timeline, &all->timeline.lanes[lane],
                       (int)all->lanes[lane].queue->id - 1, &range);
    }
}

START_TEST(a_long_profile_zoomed_out_keeps_its_totals_and_its_large_spans) {
    enum { LONG_FRAMES = 600, PERIOD = 100000, SLOW_FRAME = 400 };
    open_synth();
    for (uint64_t frame = 1; frame <= LONG_FRAMES; frame++) {
        uint64_t begin = frame * PERIOD, now = begin + PERIOD - 1;
        for (uint64_t i = 0; i < 10 && frame != SLOW_FRAME; i++)
            report(now, TK_RECORD_GPU_BREADCRUMB, 1, begin + 3000 * i, begin + 3000 * i + 500,
                   sites[0], ++serial, 0);
        if (frame == SLOW_FRAME)
            report(now, TK_RECORD_GPU_BREADCRUMB, 1, begin, begin + 90000, sites[1], ++serial, 0);
        synth_cut(synth, now + 1);
    }
    synth_close(synth, (LONG_FRAMES + 2) * PERIOD);
    read_profile(PROFILE);
    const tracekit_query range = {.begin_ns = 101 * PERIOD, .end_ns = 501 * PERIOD};
    const tracekit_gpu_timeline *all = kept(tracekit_get_gpu_timeline(
        profile, &range, &(tracekit_timeline_options){.resolution_ns = 80000}, NULL));
    ck_assert(tracekit_profile_refresh(profile, NULL));
    const tracekit_timeline_lane *lane = all->timeline.lanes;
    ck_assert_uint_eq(lane->span_count, 3);
    ck_assert_uint_eq(lane->spans[0].count, 299 * 10);
    ck_assert_uint_eq(lane->spans[2].busy_ns, 100 * 10 * 500);
    ck_assert_uint_eq(lane->spans[1].begin_ns, SLOW_FRAME * PERIOD);
    ck_assert_str_eq(all->timeline.labels[lane->spans[1].label].name, "b");
    ck_assert_str_eq(all->lanes->queue->name, lane->name);
}

START_TEST(frames_are_bound_by_whichever_took_longer) {
    /* Of a frame's 1000 ns: the GPU's busy time, the CPU's blocked time, and the verdict. */
    static const uint64_t frames[][3] = {{950, 0, true},    {700, 0, false}, {700, 720, true},
                                         {300, 320, false}, {0, 0, false},   {1000, 990, true}};
    open_synth();
    uint32_t set = synth_site(synth, "frame", "");
    for (uint64_t i = 0; i <= TK_LENGTH(frames); i++) {
        uint64_t end = (i + 1) * FRAME_NS;
        if (i && frames[i - 1][0]) {
            const uint64_t *frame = frames[i - 1];
            report(end, TK_RECORD_GPU_WORK, 1, end - frame[0], end - frame[0] / 4, 0, ++serial, 0);
            report(end, TK_RECORD_GPU_WORK, 2, end - frame[0] / 2, end, 0, ++serial, 0);
            synth_record(synth, thread, end,
                         &(struct tk_record){.kind = TK_RECORD_GPU_HOST_WAIT,
                                             .time = START + end - frame[1],
                                             TK_FIELDS(0, START + end - frame[1], START + end)});
        }
        synth_record(synth, thread, end,
                     &(struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(set, i)});
    }
    synth_close(synth, 10 * FRAME_NS);
    read_profile(PROFILE);
    ck_assert_uint_eq(gpu->frame_count, TK_LENGTH(frames));
    for (size_t i = 0; i < TK_LENGTH(frames); i++) {
        ck_assert_uint_eq(gpu->frames[i].gpu_ns, frames[i][0]);
        ck_assert_uint_eq(gpu->frames[i].blocked_ns, frames[i][1]);
        ck_assert_uint_eq(gpu->frames[i].gpu_bound, frames[i][2]);
    }
}

static uint64_t hostile_field(uint64_t *seed) {
    const uint64_t bases[] = {0, 0, START, START, UINT64_MAX - 500, UINT64_C(1) << 63};
    return bases[random_below(seed, TK_LENGTH(bases))] +
           random_below(seed, random_below(seed, 2) ? 5 : 3000);
}

static void assert_well_nested(const tracekit_timeline_lane *lane) {
    for (const tracekit_span *span = lane->spans; span < lane->spans + lane->span_count; span++) {
        bool inside = !span->depth;
        for (const tracekit_span *outer = lane->spans; outer < span; outer++)
            inside |= outer->depth + 1 == span->depth && outer->begin_ns <= span->begin_ns &&
                      span->end_ns <= outer->end_ns;
        bool apart = span == lane->spans || span[-1].depth != span->depth ||
                     span[-1].end_ns <= span->begin_ns;
        if (!inside || !apart || span->begin_ns > span->end_ns)
            ck_abort_msg("%s is not well nested at %lu", lane->name, span->begin_ns);
    }
}

START_TEST(any_records_give_a_well_nested_timeline) {
    uint64_t seed = (uint64_t)_i + 1;
    open_synth();
    for (uint64_t now = 1; now < 3000; now++) {
        uint64_t fields[TK_MAX_FIELDS] = {random_below(&seed, QUEUES + 2)}, text[4];
        for (int i = 1; i < TK_MAX_FIELDS; i++)
            text[i % 4] = fields[i] = hostile_field(&seed);
        uint8_t kind = random_below(&seed, 8) ? TK_RECORD_GPU_BREADCRUMB + random_below(&seed, 9)
                                              : TK_RECORD_GPU_MARKER + random_below(&seed, 3);
        synth_record(
            synth, thread, now,
            &(struct tk_record){.kind = kind,
                                .time = START + now - random_below(&seed, TK_MIN(now, 400)),
                                .fields = fields,
                                .field_count = (uint8_t)random_below(&seed, TK_MAX_FIELDS + 1),
                                .text = (const char *)text,
                                .text_size = (uint32_t)random_below(&seed, sizeof text + 1)});
        if (now % 200 == 0)
            synth_cut(synth, now + 1);
    }
    synth_close(synth, 4000);
    read_profile(PROFILE);
    const tracekit_query range = {.begin_ns = _i % 2 * 1000, .end_ns = _i % 2 * 2000};
    const tracekit_gpu_timeline *all = kept(tracekit_get_gpu_timeline(profile, &range, NULL, NULL));
    ck_assert_uint_gt(all->timeline.lane_count, 0);
    for (size_t lane = 0; lane < all->timeline.lane_count; lane++)
        assert_well_nested(&all->timeline.lanes[lane]);
    run_ok(TRACEKIT_COMMAND " gpu --each-frame " PROFILE " && " TRACEKIT_COMMAND
                            " gpu --json " PROFILE);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_long_profile_zoomed_out_keeps_its_totals_and_its_large_spans);
    tcase_add_loop_test(tests, any_window_agrees_with_the_model, 0, 8);
    tcase_add_loop_test(tests, any_records_give_a_well_nested_timeline, 0, 20);
    tcase_add_test(tests, frames_are_bound_by_whichever_took_longer);
}
