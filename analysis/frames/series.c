/* One subject's value frame by frame, in one profile or across several. */
#include "analysis/frames/coverage.h"
#include "analysis/frames/sweep.h"
#include "base/log.h"

/* Bounds the frames that are made up for a profile without marks. */
enum { MAX_TIME_STEPS = 1 << 22 };

struct points {
    tracekit_series_point *items; /* `mean` is a sum until the end */
    size_t count, capacity;
};

struct plot {
    const tracekit_series_options *options;
    uint64_t offset_ns; /* added to every time */
    struct tk_frames frames;
    TK_ARRAY(tracekit_frame) steps;
    size_t next_frame;
    bool found;
    tracekit_series_unit unit;
    struct points points;
};

static uint64_t position(const tracekit_series_options *options,
                         const tracekit_series_point *point) {
    return options->step_ns ? point->time_ns : point->frame;
}

/* Adds a point of one value, or folds it into the last if that is at the same place. */
static bool add_point(struct points *points, const tracekit_series_options *options,
                      tracekit_series_point point, double value) {
    if (!points->count || position(options, &tk_last(points)) != position(options, &point)) {
        point.count = 0;
        point.mean = 0;
        point.min = point.max = value;
        if (!tk_push(points, point))
            return false;
    }
    tracekit_series_point *last = &tk_last(points);
    last->count++;
    last->mean += value;
    last->min = TK_MIN(last->min, value);
    last->max = TK_MAX(last->max, value);
    return true;
}

static void turn_sums_into_means(struct points *points) {
    TK_EACH (point, points)
        point->mean /= (double)point->count;
}

static bool add_value(struct plot *plot, size_t index, double value) {
    const tracekit_frame *frame = &plot->frames.items[index];
    const tracekit_series_options *options = plot->options;
    tracekit_series_point point = {.frame = frame->number,
                                   .time_ns = frame->begin_ns + plot->offset_ns};
    if (options->step_ns)
        point.time_ns = (frame->end_ns - 1 + plot->offset_ns) / options->step_ns * options->step_ns;
    else if (options->step_frames)
        point.frame -= (frame->number - 1) % options->step_frames;
    return add_point(&plot->points, options, point, value);
}

/* The frames in which the subject does not appear. */
static bool add_absences(struct plot *plot, size_t end) {
    const tracekit_series_options *options = plot->options;
    bool are_zero = options->measure == TRACEKIT_MEASURE_CALLS ||
                    (options->measure != TRACEKIT_MEASURE_PER_CALL &&
                     options->subject != TRACEKIT_SUBJECT_COUNTER);
    for (size_t frame = plot->next_frame; are_zero && frame < end; frame++)
        if (!add_value(plot, frame, 0))
            return false;
    plot->next_frame = end + 1;
    return true;
}

static bool plot_frame(void *context, size_t frame, const struct tk_frame_sum *sum, size_t count) {
    (void)count;
    struct plot *plot = context;
    plot->found = true;
    if (!add_absences(plot, frame))
        return false;
    if (plot->options->measure == TRACEKIT_MEASURE_CALLS)
        return add_value(plot, frame, (double)sum->calls);
    if (plot->options->subject == TRACEKIT_SUBJECT_COUNTER)
        return add_value(plot, frame, sum->value);
    if (plot->options->measure == TRACEKIT_MEASURE_PER_CALL)
        return !sum->calls || add_value(plot, frame, (double)sum->total / (double)sum->calls);
    return add_value(
        plot, frame,
        (double)(plot->options->measure == TRACEKIT_MEASURE_SELF ? sum->self : sum->total));
}

static bool make_steps(const struct tk_selection *selection, struct plot *plot) {
    uint64_t begin, end, step = plot->options->step_ns;
    tk_selected_range(selection, &begin, &end);
    if (end > begin && (end - begin) / step > MAX_TIME_STEPS)
        return tk_fail(selection->error, "the series would have over %d points; use a longer step",
                       MAX_TIME_STEPS);
    while (begin < end) {
        uint64_t length = TK_MIN(step - (begin + plot->offset_ns) % step, end - begin);
        if (!tk_push(&plot->steps, (tracekit_frame){0, begin, begin + length, 0}))
            return false;
        begin += length;
    }
    plot->frames.items = plot->steps.items;
    plot->frames.count = plot->steps.count;
    return true;
}

static bool plot_subject(const struct tk_selection *selection, struct plot *plot) {
    const tracekit_series_options *options = plot->options;
    struct tk_subjects subjects = {.wanted = TK_SUBJECT_BIT(options->subject),
                                   .only = options->name};
    struct tk_frame_sweep sweep = {
        .frames = &plot->frames, .subjects = &subjects, .visit = plot_frame, .context = plot};
    bool ok = tk_sweep_frames(selection, &sweep) && add_absences(plot, plot->frames.count);
    if (options->measure == TRACEKIT_MEASURE_CALLS)
        plot->unit = TRACEKIT_UNIT_NUMBER;
    else if (options->subject == TRACEKIT_SUBJECT_COUNTER && plot->found)
        plot->unit = tk_last(&subjects.all).type == TRACEKIT_VALUES_BYTES ? TRACEKIT_UNIT_BYTES
                                                                          : TRACEKIT_UNIT_NUMBER;
    tk_subjects_free(&subjects);
    return ok;
}

static bool plot_selection(const struct tk_selection *selection, struct plot *plot) {
    bool of_lengths = plot->options->subject == TRACEKIT_SUBJECT_FRAME;
    if (!tk_selected_frames(selection, &plot->frames) ||
        (!*plot->frames.set && plot->options->step_ns && !of_lengths &&
         !make_steps(selection, plot)) ||
        !tk_need_frames(selection, &plot->frames))
        return false;
    if (!of_lengths)
        return plot_subject(selection, plot);
    plot->found = true;
    for (size_t i = 0; i < plot->frames.count; i++)
        if (!add_value(plot, i, (double)tk_frame_length(&plot->frames.items[i])))
            return false;
    return true;
}

/* A series without points if the profile has nothing of that name. */
static const tracekit_series *plot_run(const tracekit_run *run,
                                       const tracekit_series_options *options, uint64_t offset_ns,
                                       tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, run->profile, run->query, error))
        return NULL;
    struct plot plot = {.options = options, .offset_ns = offset_ns};
    tracekit_series *series = tk_result_new(sizeof *series);
    bool ok = series && plot_selection(&selection, &plot);
    tk_array_free(&plot.steps);
    if (ok) {
        turn_sums_into_means(&plot.points);
        *series =
            (tracekit_series){plot.unit, plot.points.items, plot.found ? plot.points.count : 0};
    }
    return tk_answer(&selection, series,
                     series && tk_result_adopt(series, plot.points.items) && ok);
}

static bool check_options(const tracekit_series_options *options, tracekit_error *error) {
    if ((unsigned)options->subject > TRACEKIT_SUBJECT_FUNCTION ||
        (unsigned)options->measure > TRACEKIT_MEASURE_PER_CALL)
        return tk_fail(error, "the series' subject or measure is not one of those in frames.h");
    if (options->subject != TRACEKIT_SUBJECT_FRAME && !options->name)
        return tk_fail(error, "a series of a %s needs its name",
                       tracekit_subject_name(options->subject));
    if (options->step_ns && options->step_frames)
        return tk_fail(error, "a series has steps of time or of frames, not both");
    if (options->wall_clock && !options->step_ns)
        return tk_fail(error, "profiles line up by the clock only in steps of time; give a step");
    return true;
}

static const tracekit_series *refuse_if_empty(const tracekit_series *series,
                                              const tracekit_series_options *options,
                                              tracekit_error *error) {
    if (!series || series->count)
        return series;
    tracekit_release(series);
    tk_fail(error, "no %s named \"%s\" appears in these frames",
            options->subject == TRACEKIT_SUBJECT_GPU ? "breadcrumb"
                                                     : tracekit_subject_name(options->subject),
            options->name ? options->name : "");
    return NULL;
}

static const tracekit_series_options frame_lengths;

const tracekit_series *tracekit_get_series(tracekit_profile *profile, const tracekit_query *query,
                                           const tracekit_series_options *options,
                                           tracekit_error *error) {
    options = options ? options : &frame_lengths;
    if (!check_options(options, error))
        return NULL;
    return refuse_if_empty(plot_run(&(tracekit_run){profile, query, NULL}, options, 0, error),
                           options, error);
}

static uint64_t start_of(const tracekit_run *run) {
    struct tk_selection selection;
    if (!tk_select(&selection, run->profile, NULL, NULL))
        return 0;
    uint64_t start = selection.store->header.start_realtime;
    tk_answer(&selection, NULL, true);
    return start;
}

/* Merges a profile's means into the points so far. */
static bool combine(struct points *points, const tracekit_series *series,
                    const tracekit_series_options *options) {
    struct points merged = {0};
    bool ok = true;
    size_t old = 0;
    for (size_t i = 0; ok && i <= series->count; i++) {
        const tracekit_series_point *point = i < series->count ? &series->points[i] : NULL;
        while (ok && old < points->count &&
               (!point || position(options, &points->items[old]) <= position(options, point))) {
            ok = tk_push(&merged, points->items[old]);
            old++;
        }
        ok = ok && (!point || add_point(&merged, options, *point, point->mean));
    }
    tk_array_free(points);
    *points = merged;
    return ok;
}

static bool combine_runs(const tracekit_run *runs, size_t count,
                         const tracekit_series_options *options, tracekit_series *combined,
                         struct points *points, tracekit_error *error) {
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; options->wall_clock && i < count; i++)
        earliest = TK_MIN(earliest, start_of(&runs[i]));
    for (const tracekit_run *run = runs; run < runs + count; run++) {
        tracekit_error reason;
        const tracekit_series *series =
            plot_run(run, options, options->wall_clock ? start_of(run) - earliest : 0, &reason);
        if (!series)
            return tk_fail(error, "%s%s%s", run->name ? run->name : "", run->name ? ": " : "",
                           reason.message);
        if (series->count)
            combined->unit = series->unit;
        bool ok = combine(points, series, options);
        tracekit_release(series);
        if (!ok)
            return tk_fail(error, "out of memory");
    }
    turn_sums_into_means(points);
    return true;
}

const tracekit_series *tracekit_get_combined_series(const tracekit_run *runs, size_t run_count,
                                                    const tracekit_series_options *options,
                                                    tracekit_error *error) {
    options = options ? options : &frame_lengths;
    tracekit_series sums = {0};
    struct points points = {0};
    if (!check_options(options, error) ||
        !combine_runs(runs, run_count, options, &sums, &points, error)) {
        tk_array_free(&points);
        return NULL;
    }
    tracekit_series *combined = tk_result_new(sizeof *combined);
    if (!combined)
        tk_array_free(&points);
    if (!combined || !tk_result_adopt(combined, points.items)) {
        tracekit_release(combined);
        tk_fail(error, "out of memory");
        return NULL;
    }
    *combined = (tracekit_series){sums.unit, points.items, points.count};
    return refuse_if_empty(combined, options, error);
}
