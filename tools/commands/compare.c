#include "tools/output/comparison.h"
#include "tools/runs.h"

enum { EXIT_REGRESSION = 1 };

static struct words base_paths, new_paths, budgets;
static double threshold = 5;
static bool markdown, all;

static int compare(struct call *call, const struct runs *base_runs, const struct runs *new_runs) {
    tracekit_compare_options wanted = {threshold / 100, budgets.items, budgets.count};
    const tracekit_comparison *comparison =
        tracekit_compare(base_runs->items, base_runs->count, new_runs->items, new_runs->count,
                         &wanted, &call->error);
    if (!comparison)
        return fail("%s", call->error.message);
    if (markdown)
        print_comparison_markdown(call, comparison, all);
    else
        print_comparison(call, comparison, all);
    bool regressed = comparison->regressed;
    tracekit_release(comparison);
    return regressed ? EXIT_REGRESSION : 0;
}

static int run(struct call *call) {
    const struct words *files = &call->arguments;
    if (files->count == 2 && !base_paths.count && !new_paths.count)
        need_memory(tk_push(&base_paths, files->items[0]) && tk_push(&new_paths, files->items[1]));
    else if (files->count)
        return fail("%s is on neither side; write: tracekit compare --base FILE... --new FILE...",
                    files->items[0]);
    if (!new_paths.count || (!base_paths.count && !budgets.count))
        return fail("compare needs --new FILE..., and --base FILE... or a --budget");
    if (markdown && call->format != OUTPUT_TEXT)
        return fail("give one of --markdown, --json and --csv");
    if (!(threshold > 0))
        return fail("--threshold must be above 0%%");
    struct runs base_runs = {0}, new_runs = {0};
    int status = open_runs(&base_paths, &base_runs) && open_runs(&new_paths, &new_runs)
                     ? compare(call, &base_runs, &new_runs)
                     : EXIT_CANNOT;
    close_runs(&base_runs);
    close_runs(&new_runs);
    return status;
}

static const struct command_option options[] = {
    {"base", .argument = "FILE", .list = &base_paths,
     .help = "Profiles of the build to compare with."},
    {"new", .argument = "FILE", .list = &new_paths, .help = "Profiles of the build to judge."},
    {"budget", .argument = "RULE", .repeated = &budgets,
     .help =
         "Also fail unless the new runs keep a limit, such as 'frame p99 < 16.6ms', 'physics mean < 2ms' or 'physics per-frame max < 5ms'. It may be given again, and needs no --base."},
    {"threshold", .argument = "PERCENT", .real = &threshold,
     .help = "The smallest change that counts; by default 5%."},
    {"markdown", .flag = &markdown, .help = "Print Markdown, for a pull request or a CI summary."},
    {"all", .flag = &all, .help = "List what has not changed too."},
    {0},
};

COMMAND(.name = "compare", .arguments = "--base FILE... --new FILE...",
        .summary = "Say what got slower or faster between two builds, for CI",
        .description =
            "Names the scopes, GPU breadcrumbs and functions whose time a frame changed by more than the runs differ among themselves. Five runs a side can find a change of 10%; one a side finds those over 20%. Two files alone are the base and the new one.\nIt exits with 0 if there is no regression, 1 if there is one or a budget is not met, and 2 if it could not compare, as when the profiles have nothing in common.",
        .options = options, .traits = TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT,
        .text_limit = 30, .run = run)
