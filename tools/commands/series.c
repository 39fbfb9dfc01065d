#include "tools/output/quantities.h"
#include "tools/runs.h"

static tracekit_series_options wanted;
static const char *names[TRACEKIT_SUBJECT_FUNCTION + 1];
static unsigned measure;
static const char *const measures[] = {"total", "self", "calls", "per-call", NULL};

static bool choose_subject(void) {
    for (tracekit_subject subject = 0; subject < TK_LENGTH(names); subject++) {
        if (!names[subject])
            continue;
        if (wanted.name)
            return !fail("a series is of one thing; give --%s or --%s",
                         tracekit_subject_name(wanted.subject), tracekit_subject_name(subject));
        wanted.subject = subject;
        wanted.name = names[subject];
    }
    wanted.measure = (tracekit_measure)measure;
    return wanted.name || !measure ||
           !fail("--measure needs something to measure, such as --scope NAME");
}

static void print_series(struct call *call, const tracekit_series *series, bool combined) {
    bool single = !combined && !wanted.step_ns && wanted.step_frames <= 1;
    const struct column columns[] = {{"frame", combined && wanted.step_ns ? NULL : "Frame"},
                                     {"time_ns", combined && !wanted.step_ns ? NULL : "Time"},
                                     {"count", single     ? NULL
                                               : combined ? "Profiles"
                                                          : "Frames"},
                                     {"min", single ? NULL : "Min"},
                                     {"mean", single ? "Value" : "Mean"},
                                     {"max", single ? NULL : "Max"},
                                     {0}};
    if (call->format == OUTPUT_JSON) {
        tk_json_object(&call->json, NULL);
        tk_json_string(&call->json, "subject", tracekit_subject_name(wanted.subject));
        tk_json_string(&call->json, "name", wanted.name);
        tk_json_string(&call->json, "measure", measures[measure]);
        tk_json_string(&call->json, "unit", unit_name(series->unit));
    }
    struct table table = table_begin(call, "points", columns);
    for (const tracekit_series_point *point = series->points;
         point < series->points + series->count; point++) {
        table_id(&table, point->frame);
        table_duration(&table, (double)point->time_ns);
        table_count(&table, point->count);
        table_quantity(&table, point->min, series->unit);
        table_quantity(&table, point->mean, series->unit);
        table_quantity(&table, point->max, series->unit);
    }
    table_end(&table);
    if (call->format == OUTPUT_JSON)
        tk_json_end_object(&call->json);
}

static int plot(struct call *call, const struct runs *runs) {
    const tracekit_series *series =
        runs->count > 1
            ? tracekit_get_combined_series(runs->items, runs->count, &wanted, &call->error)
            : tracekit_get_series(runs->items->profile, runs->items->query, &wanted, &call->error);
    if (!series)
        return fail("%s", call->error.message);
    print_series(call, series, runs->count > 1);
    tracekit_release(series);
    return 0;
}

static int run(struct call *call) {
    if (!call->arguments.count)
        return fail("series needs a profile, as in: tracekit series game.tracekit --scope physics");
    struct runs runs = {0};
    int status =
        choose_subject() && open_runs(&call->arguments, &runs) ? plot(call, &runs) : EXIT_CANNOT;
    close_runs(&runs);
    return status;
}

static const struct command_option options[] = {
    {"scope", .argument = "NAME", .text = &names[TRACEKIT_SUBJECT_SCOPE],
     .help = "This scope's time. By default the series is of the frames' lengths."},
    {"group", .argument = "NAME", .text = &names[TRACEKIT_SUBJECT_GROUP],
     .help = "This group's time."},
    {"counter", .argument = "NAME", .text = &names[TRACEKIT_SUBJECT_COUNTER],
     .help = "This counter's last value in each frame."},
    {"gpu", .argument = "NAME", .text = &names[TRACEKIT_SUBJECT_GPU],
     .help = "This GPU breadcrumb's time."},
    {"function", .argument = "NAME", .text = &names[TRACEKIT_SUBJECT_FUNCTION],
     .help = "This sampled function's own CPU time."},
    {"measure", .choice = &measure, .choices = measures,
     .help = "What to take from each frame; by default the total."},
    {"every", .argument = "FRAMES", .number = &wanted.step_frames,
     .help = "Give one point for this many frames."},
    {"step", .duration = &wanted.step_ns,
     .help =
         "Give one point for the frames that end in each step of this length. Without frame marks, each step is taken as one frame."},
    {"wall-clock", .flag = &wanted.wall_clock,
     .help = "With --step, line several profiles up by the time of day, not by their starts."},
    {0},
};

COMMAND(.name = "series", .arguments = "FILE...",
        .summary = "List a value frame by frame or over time, in one profile or across several",
        .description =
            "With several profiles, such as a server's and its clients', each point has the minimum, mean and maximum over those that have it.",
        .options = options, .traits = TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT,
        .run = run)
