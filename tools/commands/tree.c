#include "tools/output/tree.h"
#include "tools/output/unknown_name.h"

static const double TEXT_MIN_PERCENT = 0.5;

static unsigned source, grouping;
static bool source_given, flat, min_given;
static const char *callers, *callees;
static uint64_t depth;
static double min_percent;
static tracekit_tree_options chosen;

static tracekit_tree_source usual_source(const tracekit_info *info) {
    if (!info->has_samples && !chosen.weight)
        return TRACEKIT_TREE_SCOPES;
    bool whole = !chosen.shape.bottom_up && !chosen.shape.focus;
    return info->has_scopes && whole ? TRACEKIT_TREE_COMBINED : TRACEKIT_TREE_SAMPLES;
}

static void choose_shape(const struct call *call) {
    tracekit_tree_shape *shape = &chosen.shape;
    shape->bottom_up |= flat || callers;
    shape->focus = callers ? callers : callees;
    shape->grouping = (tracekit_grouping)grouping;
    shape->max_depth = flat ? 1 : (uint32_t)TK_MIN(depth, UINT32_MAX);
    if (!min_given && call->format == OUTPUT_TEXT && !flat && !shape->focus)
        min_percent = TEXT_MIN_PERCENT;
    shape->min_share = min_percent / 100;
}

/* Unless a source was asked for, the scopes stand in where the samples have nothing to show. */
static const tracekit_tree *get_tree(struct call *call) {
    const tracekit_info *info = tracekit_get_info(call->profile, &call->error);
    if (!info)
        return NULL;
    chosen.source = source_given ? (tracekit_tree_source)source : usual_source(info);
    bool may_stand_in = !source_given && !chosen.weight && info->has_scopes && info->has_samples;
    tracekit_release(info);
    const tracekit_tree *tree =
        tracekit_get_tree(call->profile, &call->query, &chosen, &call->error);
    if (!tree || !may_stand_in || (chosen.shape.focus ? tree->count : tree->total.count))
        return tree;
    tracekit_release(tree);
    chosen.source = TRACEKIT_TREE_SCOPES;
    return tracekit_get_tree(call->profile, &call->query, &chosen, &call->error);
}

static int print(struct call *call, const tracekit_tree *tree) {
    static const char *const counted[] = {"Samples", "Calls", "Samples", "Events"};
    static const char *const nothing[] = {
        "No samples. TRACEKIT_SAMPLE_HZ=1000 or \"tracekit run\" takes them.",
        "No scopes. TRACEKIT_SCOPE records them, and TRACEKIT_SAMPLE_HZ=1000 takes samples.",
        "No samples. TRACEKIT_SAMPLE_HZ=1000 or \"tracekit run\" takes them.", "No events."};
    if (chosen.shape.focus && !tree->count && !min_given)
        return refuse_name(call, chosen.shape.focus, true, "tree --flat");
    bool text = call->format == OUTPUT_TEXT;
    if (text && !tree->total.weight && !tree->total.count) {
        print_line("%s", nothing[chosen.source]);
        return 0;
    }
    print_tree(call, NULL, tree, counted[chosen.source]);
    if (text && !min_given && min_percent > 0)
        print_line("Nodes under %g%% are left out; --min 0 shows them.", min_percent);
    return 0;
}

static int run(struct call *call) {
    if (callees && (callers || flat || chosen.shape.bottom_up))
        return fail("--callees is top-down, so it cannot go with --callers, --flat or --bottom-up");
    if (!(min_percent >= 0 && min_percent <= 100))
        return fail("--min %g is not a percentage; use 0 to 100", min_percent);
    choose_shape(call);
    const tracekit_tree *tree = get_tree(call);
    if (!tree)
        return fail("%s", call->error.message);
    int status = print(call, tree);
    tracekit_release(tree);
    return status;
}

static const struct command_option options[] = {
    {"source", .choice = &source, .given = &source_given,
     .choices = (const char *const[]){"samples", "scopes", "combined", "events", NULL},
     .help = "What to make the tree of. By default a whole top-down tree is combined, with the "
             "sampled functions under the scopes that were open, and any other is of samples. A "
             "profile with only samples or only scopes gives those."},
    {"bottom-up", .flag = &chosen.shape.bottom_up,
     .help = "Start from every function, most self time first, with its callers below it."},
    {"flat", .flag = &flat, .help = "List the functions without their callers."},
    {"callers", .argument = "NAME", .text = &callers,
     .help = "Only the callers of this function or scope. C++ parameters may be left out."},
    {"callees", .argument = "NAME", .text = &callees, .help = "Only what it calls."},
    {"by", .choice = &grouping,
     .choices = (const char *const[]){"function", "line", "address", NULL},
     .help = "Give a node to each function (the default), each line, or each address."},
    {"fold-inlines", .flag = &chosen.shape.fold_inlines,
     .help = "Charge inlined code to the function around it."},
    {"by-thread", .flag = &chosen.by_thread, .help = "Give each thread a tree of its own."},
    {"weight", .argument = "VALUE", .text = &chosen.weight,
     .help = "Weigh samples by time (the default), page-faults, cycles, instructions or "
             "cache-misses, where the machine counted them."},
    {"by-count", .flag = &chosen.shape.by_count,
     .help = "Order and leave out nodes by their samples or calls, not their weight."},
    {"depth", .number = &depth, .help = "Show at most this many levels."},
    {"min", .argument = "PERCENT", .real = &min_percent, .given = &min_given,
     .help = "Leave out nodes under this share of the whole. The default is 0.5 for a whole tree "
             "as text, and otherwise 0."},
    {0},
};

COMMAND(.name = "tree", .summary = "Show a call tree of samples, of scopes, or of both",
        .description =
            "Total includes what a node calls, and Self does not. Recursion counts once. Scopes are "
            "in [brackets]. A frame is marked guessed if it was found by frame pointer, and may be "
            "wrong.\n"
            "In JSON and CSV the nodes are a list, depth first, each with its depth.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT, .run = run)
