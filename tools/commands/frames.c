#include "tools/output/frames.h"

static bool as_tree, per_call;
static tracekit_hierarchy_options tree_options;
static tracekit_statistics_options statistics_options;

static void begin_output(struct call *call, const tracekit_frame_times *times,
                         const tracekit_frame_coverage *covered) {
    if (call->format == OUTPUT_JSON)
        tk_json_object(&call->json, NULL);
    print_frame_times(call, times, covered);
}

static bool show_hierarchy(struct call *call, const tracekit_frame_times *times) {
    const tracekit_frame_hierarchy *hierarchy =
        tracekit_get_frame_hierarchy(call->profile, &call->query, &tree_options, &call->error);
    if (!hierarchy)
        return false;
    begin_output(call, times, &hierarchy->frames);
    print_frame_hierarchy(call, hierarchy);
    tracekit_release(hierarchy);
    return true;
}

static bool show_statistics(struct call *call, const tracekit_frame_times *times) {
    const tracekit_frame_statistics *statistics = tracekit_get_frame_statistics(
        call->profile, &call->query, &statistics_options, &call->error);
    if (!statistics)
        return false;
    begin_output(call, times, &statistics->frames);
    print_frame_statistics(call, statistics, per_call);
    tracekit_release(statistics);
    return true;
}

static int run(struct call *call) {
    bool wants_rows = per_call || statistics_options.functions;
    as_tree |= tree_options.by_maximum;
    statistics_options.no_per_call = call->format == OUTPUT_TEXT && !per_call;
    if (as_tree && wants_rows)
        return fail("--per-call and --functions are for the tables, not for --tree or --max");
    const tracekit_frame_times *times =
        tracekit_get_frame_times(call->profile, &call->query, &call->error);
    if (!times)
        return fail("%s", call->error.message);
    as_tree |= times->lengths.count == 1 && call->format == OUTPUT_TEXT && !wants_rows;
    bool shown = as_tree ? show_hierarchy(call, times) : show_statistics(call, times);
    tracekit_release(times);
    if (shown && call->format == OUTPUT_JSON)
        tk_json_end_object(&call->json);
    return shown ? 0 : fail("%s: %s", call->path, call->error.message);
}

static const struct command_option options[] = {
    {"tree", .flag = &as_tree,
     .help =
         "Show each thread's hierarchy of scopes, with the mean and the maximum a frame. Text shows it by default for one frame, such as --frames 42."},
    {"max", .flag = &tree_options.by_maximum, .help = "The same, ordered by the maximum."},
    {"per-call", .flag = &per_call,
     .help =
         "Show the lengths of single calls, not the time a frame. JSON and CSV always have both."},
    {"functions", .flag = &statistics_options.functions, .help = "List sampled functions too."},
    {0},
};

COMMAND(.name = "frames", .summary = "Show frame times, and what each frame spends on each scope",
        .description =
            "Gives the minimum, mean, maximum and percentiles of each scope, group, counter and GPU breadcrumb. A scope's time is summed over threads, and a frame in which it did not run counts as 0. A scope that crosses a frame mark is split between the frames.\n`tracekit series` gives the same values frame by frame.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT,
        .text_limit = 40, .run = run)
