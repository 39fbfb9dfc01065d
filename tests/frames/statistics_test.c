/* Frame statistics against a model that looks at every nanosecond of a seeded random trace. */
#include "format/gpu_records.h"
#include "synth.h"
#include "testing.h"

#include <math.h>
#include <stdio.h>
#include <tracekit/analysis.h>

/* The last lane is a GPU queue. Sites 1 to NAMES repeat as NAMES + 1 to 2 NAMES. */
enum { LENGTH = 1500, THREADS = 3, LANES = THREADS + 1, NAMES = 4, DEPTH = 4, MAX_FRAMES = LENGTH };

static const char *const names[] = {"a", "b", "c", "d"}, *const groups[] = {"g", "g", "h", ""};

/* A path is its names as the digits, from 1, of a decimal number. */
static struct {
    unsigned paths[LANES][LENGTH];
    struct call {
        unsigned lane, path, begin, end;
    } calls[LANES * LENGTH];
    size_t call_count;
    double counter[LENGTH]; /* NaN where it was not set */
    unsigned marks[MAX_FRAMES + 1], frames;
} model;

static tracekit_profile *profile;
static tracekit_error error;
static tracekit_query query;
static unsigned first_frame, end_frame; /* indexes of the frames that the query takes in */
static bool lane_selected[LANES];

struct writer {
    struct synth *synth;
    uint64_t random;
    size_t open[LANES][DEPTH], depths[LANES];
};

static void write_edges(struct writer *writer, unsigned lane, unsigned time, unsigned calm) {
    size_t *depth = &writer->depths[lane];
    while (*depth && (time == LENGTH - 1 || !random_below(&writer->random, calm))) {
        model.calls[writer->open[lane][--*depth]].end = time;
        if (lane < THREADS)
            synth_end(writer->synth, lane + 1, time);
    }
    unsigned path = *depth ? model.calls[writer->open[lane][*depth - 1]].path : 0;
    if (*depth < DEPTH && time < LENGTH - 1 && !random_below(&writer->random, calm)) {
        unsigned site = (unsigned)random_below(&writer->random, 2 * NAMES);
        path = path * 10 + site % NAMES + 1;
        writer->open[lane][(*depth)++] = model.call_count;
        model.calls[model.call_count++] = (struct call){lane, path, time, 0};
        if (lane < THREADS)
            synth_begin(writer->synth, lane + 1, time, site + 1);
    }
    model.paths[lane][time] = path;
}

static unsigned depth_of(unsigned path) {
    return path ? 1 + depth_of(path / 10) : 0;
}

static void write_breadcrumbs(struct synth *synth) {
    static const char text[] = "queue\0gpu";
    uint32_t thread = synth_thread(synth, "driver");
    synth_define(synth, &(struct tk_record){.kind = TK_RECORD_GPU_QUEUE,
                                            TK_FIELDS(1, 0, 0, 0),
                                            .text = text,
                                            .text_size = sizeof text});
    /* A result arrives after its span has ended. */
    for (unsigned time = 0; time < LENGTH; time++)
        for (size_t i = 0; i < model.call_count; i++) {
            const struct call *call = &model.calls[i];
            uint64_t begin = SYNTH_START_MONOTONIC + call->begin;
            if (call->lane == THREADS && call->end == time)
                synth_record(
                    synth, thread, time,
                    &(struct tk_record){.kind = TK_RECORD_GPU_BREADCRUMB,
                                        .time = begin,
                                        TK_FIELDS(1, begin, call->end - call->begin,
                                                  call->path % 10, i, depth_of(call->path) - 1)});
        }
}

static void write_trace(uint64_t seed) {
    struct writer writer = {.synth = synth_open("random.tracekit"), .random = seed};
    for (unsigned site = 0; site < 2 * NAMES; site++)
        synth_site(writer.synth, names[site % NAMES], groups[site % NAMES]);
    for (unsigned thread = 0; thread < THREADS; thread++)
        synth_thread(writer.synth, names[thread]);
    uint32_t set = synth_site(writer.synth, "frame", ""),
             counter = synth_site(writer.synth, "n", "");
    unsigned frame_length = 2 + (unsigned)random_below(&writer.random, 60), marks = 0;
    const unsigned calms[LANES] = {3, 12, 150, 20};
    for (unsigned time = 1; time < LENGTH; time++) {
        for (unsigned lane = 0; lane < LANES; lane++)
            write_edges(&writer, lane, time, calms[lane]);
        if (time % 300 == 1 || !random_below(&writer.random, frame_length)) {
            synth_record(writer.synth, 1, time,
                         &(struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(set, marks)});
            model.marks[marks++] = time;
        }
        int64_t value = (int64_t)random_below(&writer.random, 100000) - 50000;
        model.counter[time] =
            time % 300 == 1 || !random_below(&writer.random, 25) ? (double)value : NAN;
        if (!isnan(model.counter[time]))
            synth_record(writer.synth, 1, time,
                         &(struct tk_record){.kind = TK_RECORD_COUNTER,
                                             TK_FIELDS(counter, (uint64_t)value)});
    }
    model.frames = marks - 1;
    write_breadcrumbs(writer.synth);
    /* Some chunks end exactly at a mark. */
    for (unsigned time = 1, mark = 0; time < LENGTH; time++) {
        bool at_mark = mark < marks && model.marks[mark] == time;
        mark += at_mark;
        if (!random_below(&writer.random, at_mark ? 4 : 80))
            synth_cut(writer.synth, time);
    }
    synth_close(writer.synth, LENGTH);
}

/* A third of the seeds have a range of frames, and a third a choice of threads too. */
static void open_trace(int seed) {
    static const uint32_t some_threads[] = {1, 3};
    write_trace((uint64_t)seed + 1);
    profile = tracekit_profile_open("random.tracekit", &error);
    ck_assert_msg(profile, "%s", error.message);
    end_frame = model.frames;
    if (seed % 3) {
        first_frame = model.frames / 4;
        end_frame -= model.frames / 5;
        query = (tracekit_query){.first_frame = first_frame + 1,
                                 .frame_count = end_frame - first_frame};
    }
    for (unsigned lane = 0; lane < LANES; lane++)
        lane_selected[lane] = seed % 3 != 2 || lane == 0 || lane == 2;
    if (seed % 3 == 2) {
        query.threads = some_threads;
        query.thread_count = 2;
    }
}

struct values {
    double items[LANES * LENGTH];
    size_t count;
};

static int ascending(const void *a, const void *b) {
    return TK_COMPARE(*(const double *)a, *(const double *)b);
}

static void check_distribution(const tracekit_distribution *actual, struct values *values) {
    size_t count = values->count;
    ck_assert_uint_eq(actual->count, count);
    if (!count)
        return;
    qsort(values->items, count, sizeof *values->items, ascending);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values->items[i];
    ck_assert_double_eq(actual->min, values->items[0]);
    ck_assert_double_eq(actual->max, values->items[count - 1]);
    ck_assert_double_eq_tol(actual->mean, sum / (double)count, 1e-6);
    const double percentiles[] = {actual->p50, actual->p90, actual->p95, actual->p99};
    const size_t percents[] = {50, 90, 95, 99};
    for (size_t i = 0; i < TK_LENGTH(percents); i++) {
        double truth = values->items[(count * percents[i] + 99) / 100 - 1];
        ck_assert_double_le(fabs(percentiles[i] - truth), 0.01 * fabs(truth));
    }
}

static bool is_subject(tracekit_subject subject, const char *name, unsigned lane, unsigned path) {
    if (!path || !lane_selected[lane] || (subject == TRACEKIT_SUBJECT_GPU) != (lane == THREADS))
        return false;
    return strcmp((subject == TRACEKIT_SUBJECT_GROUP ? groups : names)[path % 10 - 1], name) == 0;
}

static bool ends_in(const struct call *call, unsigned frame) {
    return call->end > model.marks[frame] && call->end <= model.marks[frame + 1];
}

static double modelled(tracekit_subject subject, const char *name, tracekit_measure measure,
                       unsigned frame) {
    double sum = 0;
    for (size_t i = 0; measure == TRACEKIT_MEASURE_CALLS && i < model.call_count; i++)
        sum += ends_in(&model.calls[i], frame) &&
               is_subject(subject, name, model.calls[i].lane, model.calls[i].path);
    for (unsigned lane = 0; measure != TRACEKIT_MEASURE_CALLS && lane < LANES; lane++)
        for (unsigned time = model.marks[frame]; time < model.marks[frame + 1]; time++) {
            unsigned path = model.paths[lane][time];
            while (measure == TRACEKIT_MEASURE_TOTAL && path &&
                   !is_subject(subject, name, lane, path))
                path /= 10;
            sum += is_subject(subject, name, lane, path);
        }
    return sum;
}

static void check_row(const tracekit_frame_row *row) {
    const tracekit_distribution *actual[] = {&row->per_frame, &row->self_per_frame,
                                             &row->calls_per_frame};
    static struct values values;
    for (tracekit_measure measure = TRACEKIT_MEASURE_TOTAL; measure <= TRACEKIT_MEASURE_CALLS;
         measure++) {
        values.count = 0;
        for (unsigned frame = first_frame; frame < end_frame; frame++)
            values.items[values.count++] = modelled(row->subject, row->name, measure, frame);
        check_distribution(actual[measure], &values);
    }
    ck_assert_double_eq(
        modelled(row->subject, row->name, TRACEKIT_MEASURE_TOTAL, (unsigned)row->max_frame - 1),
        row->per_frame.max);
    values.count = 0;
    for (const struct call *call = model.calls; call < model.calls + model.call_count; call++)
        if (call->end > model.marks[first_frame] && call->end <= model.marks[end_frame] &&
            is_subject(row->subject, row->name, call->lane, call->path))
            values.items[values.count++] = call->end - call->begin;
    check_distribution(&row->per_call, &values);
}

static void check_counter(const tracekit_frame_row *row) {
    static struct values every, last;
    for (unsigned frame = first_frame; frame < end_frame; frame++) {
        size_t before = every.count;
        for (unsigned time = model.marks[frame]; time < model.marks[frame + 1]; time++)
            if (!isnan(model.counter[time]))
                every.items[every.count++] = model.counter[time];
        if (every.count > before)
            last.items[last.count++] = every.items[every.count - 1];
    }
    check_distribution(&row->per_call, &every);
    check_distribution(&row->per_frame, &last);
}

START_TEST(statistics_match_the_model) {
    open_trace(_i);
    const tracekit_frame_statistics *statistics =
        tracekit_get_frame_statistics(profile, &query, NULL, &error);
    ck_assert_msg(statistics, "%s", error.message);
    ck_assert_uint_eq(statistics->frames.count, end_frame - first_frame);
    unsigned rows[TRACEKIT_SUBJECT_FUNCTION + 1] = {0};
    for (const tracekit_frame_row *row = statistics->rows;
         row < statistics->rows + statistics->count; row++) {
        rows[row->subject]++;
        (row->subject == TRACEKIT_SUBJECT_COUNTER ? check_counter : check_row)(row);
    }
    ck_assert_uint_eq(rows[TRACEKIT_SUBJECT_SCOPE], NAMES);
    ck_assert_uint_eq(rows[TRACEKIT_SUBJECT_GROUP], 2);
    ck_assert_uint_eq(rows[TRACEKIT_SUBJECT_COUNTER], 1);
    ck_assert_int_eq(rows[TRACEKIT_SUBJECT_GPU] > 0, lane_selected[THREADS]);
    tracekit_release(statistics);
}

START_TEST(frame_times_match_the_model) {
    open_trace(_i);
    const tracekit_frame_times *times = tracekit_get_frame_times(profile, &query, &error);
    static struct values lengths;
    for (unsigned frame = first_frame; frame < end_frame; frame++)
        lengths.items[lengths.count++] = model.marks[frame + 1] - model.marks[frame];
    check_distribution(&times->lengths, &lengths);
    ck_assert_double_eq(model.marks[times->longest_frame] - model.marks[times->longest_frame - 1],
                        times->lengths.max);
    tracekit_release(times);
}

static void check_node(const tracekit_frame_node *node, unsigned lane, unsigned path) {
    double sum = 0, max = 0, calls = 0, max_calls = 0, at_max_frame = 0;
    for (unsigned frame = first_frame; frame < end_frame; frame++) {
        double time_here = 0, calls_here = 0;
        for (unsigned time = model.marks[frame]; time < model.marks[frame + 1]; time++) {
            unsigned open = model.paths[lane][time];
            while (node->kind != TRACEKIT_NODE_SELF && open > path)
                open /= 10;
            time_here += open == path;
        }
        for (size_t i = 0; node->kind == TRACEKIT_NODE_SCOPE && i < model.call_count; i++)
            calls_here += model.calls[i].lane == lane && model.calls[i].path == path &&
                          ends_in(&model.calls[i], frame);
        sum += time_here;
        calls += calls_here;
        max = fmax(max, time_here);
        max_calls = fmax(max_calls, calls_here);
        at_max_frame = frame + 1 == node->max_frame ? time_here : at_max_frame;
    }
    ck_assert_double_eq_tol(node->mean_ns, sum / (end_frame - first_frame), 1e-6);
    ck_assert_double_eq_tol(node->mean_calls, calls / (end_frame - first_frame), 1e-6);
    ck_assert_double_eq((double)node->max_ns, max);
    ck_assert_double_eq((double)node->max_calls, max_calls);
    ck_assert_double_eq(at_max_frame, max);
}

START_TEST(the_hierarchy_matches_the_model_and_each_parent_is_the_sum_of_its_children) {
    open_trace(_i);
    tracekit_hierarchy_options options = {.by_maximum = _i % 2};
    const tracekit_frame_hierarchy *tree =
        tracekit_get_frame_hierarchy(profile, &query, &options, &error);
    ck_assert_msg(tree && tree->count > 20, "%s", error.message);
    unsigned paths[DEPTH + 2] = {0};
    const tracekit_frame_node *end = tree->nodes + tree->count;
    for (const tracekit_frame_node *node = tree->nodes; node < end; node++) {
        if (node->depth)
            paths[node->depth] =
                node->kind == TRACEKIT_NODE_SELF
                    ? paths[node->depth - 1]
                    : paths[node->depth - 1] * 10 + (unsigned)(node->name[0] - 'a' + 1);
        check_node(node, node->thread ? node->thread - 1 : THREADS, paths[node->depth]);
        double children = 0, previous = INFINITY;
        for (const tracekit_frame_node *child = node + 1; child < end && child->depth > node->depth;
             child++) {
            if (child->depth > node->depth + 1)
                continue;
            double weight = options.by_maximum ? (double)child->max_ns : child->mean_ns;
            ck_assert_double_le(weight, previous);
            previous = weight;
            children += child->mean_ns;
        }
        if (previous < INFINITY)
            ck_assert_double_eq_tol(children, node->mean_ns, 1e-6);
    }
    tracekit_release(tree);
}

static uint64_t step_of(const tracekit_series_options *options, unsigned frame) {
    return options->step_ns ? (model.marks[frame + 1] - 1) / options->step_ns
                            : frame / TK_MAX(options->step_frames, 1);
}

START_TEST(a_series_matches_the_model) {
    open_trace(_i);
    tracekit_series_options options = {.subject =
                                           _i % 2 ? TRACEKIT_SUBJECT_GROUP : TRACEKIT_SUBJECT_SCOPE,
                                       .name = _i % 2 ? "g" : "b",
                                       .measure = (tracekit_measure)(_i / 3 % 3),
                                       .step_frames = _i % 4 == 1 ? 5 : 0,
                                       .step_ns = _i % 4 == 2 ? 100 : 0};
    const tracekit_series *series = tracekit_get_series(profile, &query, &options, &error);
    ck_assert_msg(series, "%s", error.message);
    unsigned frame = first_frame;
    for (const tracekit_series_point *point = series->points;
         point < series->points + series->count; point++) {
        double sum = 0, least = INFINITY, most = 0, count = 0;
        uint64_t step = step_of(&options, frame);
        for (; frame < end_frame && step_of(&options, frame) == step; frame++, count++) {
            double value = modelled(options.subject, options.name, options.measure, frame);
            sum += value;
            least = fmin(least, value);
            most = fmax(most, value);
        }
        ck_assert_uint_eq(options.step_ns ? point->time_ns / 100
                                          : (point->frame - 1) / TK_MAX(options.step_frames, 1),
                          step);
        ck_assert(point->count == count && point->min == least && point->max == most);
        ck_assert_double_eq_tol(point->mean, sum / count, 1e-6);
    }
    ck_assert_uint_eq(frame, end_frame);
    tracekit_release(series);
}

static void close_trace(void) {
    tracekit_profile_close(profile);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, close_trace);
    tcase_add_loop_test(tests, statistics_match_the_model, 0, 45);
    tcase_add_loop_test(tests, frame_times_match_the_model, 0, 9);
    tcase_add_loop_test(
        tests, the_hierarchy_matches_the_model_and_each_parent_is_the_sum_of_its_children, 0, 30);
    tcase_add_loop_test(tests, a_series_matches_the_model, 0, 36);
}
