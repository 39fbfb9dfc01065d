#include "tools/output/memory.h"
#include "tools/registry.h"
#include "tools/report/report.h"
#include "tools/shape_options.h"

enum view { SUMMARY, TIME, POOLS, SCOPES, FRAMES, FAULTS, TREE, LIST };
enum { SUMMARY_ROWS = 8, LISTED_ROWS = 30, TIME_STEPS = 40 };

static unsigned view;
static bool view_given, live, freed, step_given;
static const char *pool;
static uint64_t node, step;
static struct shape_options shaping;
static tracekit_allocation_options listing;

static struct tk_short_text size_of(uint64_t bytes) {
    return tk_size_text((double)bytes);
}

static void print_use_over_time(const tracekit_memory *memory) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    print_part("  ");
    for (size_t i = 0; i < TRACEKIT_MEMORY_STEPS; i++) {
        double share = (double)memory->step_peaks[i] / (double)TK_MAX(memory->total.peak_bytes, 1);
        print_part("%s",
                   bars[memory->step_peaks[i] ? 1 + (size_t)(TK_MIN(share, 1) * 7 + 0.5) : 0]);
    }
    print_line("  %s to %s", tk_duration_text((double)memory->begin_ns).text,
               tk_duration_text((double)memory->end_ns).text);
}

static void print_totals(const tracekit_info *info, const tracekit_memory *memory) {
    const tracekit_memory_usage *total = &memory->total;
    bool at_exit = info->state == TRACEKIT_STATE_COMPLETE && memory->end_ns == info->end_ns;
    print_heading("Memory%s%s", pool ? " in " : "", total->name);
    print_sentence("%s allocation%s of %s in all. Use peaked at %s, at %s, and ended at %s.",
                   tk_count_text(total->allocations).text, tk_plural(total->allocations),
                   size_of(total->allocated_bytes).text, size_of(total->peak_bytes).text,
                   tk_duration_text((double)total->peak_ns).text, size_of(total->end_bytes).text);
    print_use_over_time(memory);
    print_sentence("%s: %s in %s allocation%s.", at_exit ? "Never freed" : "Still live at the end",
                   size_of(total->leaked_bytes).text, tk_count_text(total->leaked_allocations).text,
                   tk_plural(total->leaked_allocations));
    if (memory->frame_count)
        print_sentence("The median frame made %s allocations and took %s; the most were %s and %s.",
                       tk_real_text(memory->allocations_per_frame.p50).text,
                       tk_size_text(memory->bytes_per_frame.p50).text,
                       tk_real_text(memory->allocations_per_frame.max).text,
                       tk_size_text(memory->bytes_per_frame.max).text);
}

static void print_caveats(const tracekit_memory *memory) {
    if (memory->sample_bytes)
        print_sentence("These are estimates, from one sample in about every %s.",
                       size_of(memory->sample_bytes).text);
    if (memory->pool_count > 1)
        print_sentence(
            "The pools are added together, so one that lies inside another counts twice.");
    if (memory->earlier_frees)
        print_sentence("Frees of blocks from before the recording, a pause or a gap: %s. Those "
                       "blocks are in no total.",
                       tk_count_text(memory->earlier_frees).text);
    if (memory->untracked_allocations)
        print_sentence("%s was live where events went missing. It may have been freed, so it is "
                       "not counted from then on.",
                       size_of(memory->untracked_bytes).text);
}

static void print_summary(struct call *call, const tracekit_info *info,
                          const tracekit_memory *memory) {
    call->limit = !shared_choices.has_limit ? SUMMARY_ROWS : call->limit;
    print_totals(info, memory);
    print_caveats(memory);
    if (memory->fault_count) {
        print_heading("Faults");
        memory_fault_table(call, NULL, info, memory);
    }
    if (memory->pool_count > 1) {
        print_heading("By pool");
        memory_usage_table(call, NULL, "Pool", memory->pools, memory->pool_count);
    }
    if (info->has_scopes && memory->scope_count) {
        print_heading("By scope");
        memory_usage_table(call, NULL, "Scope", memory->scopes, memory->scope_count);
    }
    if (memory->total.allocations) {
        print_heading("Allocated by");
        memory_caller_table(call, NULL, memory->allocated_by);
    }
    if (memory->total.leaked_allocations) {
        print_heading("Not freed");
        memory_caller_table(call, NULL, memory->leaked_by);
    }
}

static bool show_totals(struct call *call, const tracekit_info *info) {
    if (view == SUMMARY && call->format == OUTPUT_CSV)
        view = SCOPES;
    const tracekit_memory_options options = {pool, .with_callers = view == SUMMARY};
    const tracekit_memory *memory =
        tracekit_get_memory(call->profile, &call->query, &options, &call->error);
    if (!memory)
        return false;
    if (view == POOLS)
        memory_usage_table(call, NULL, "Pool", memory->pools, memory->pool_count);
    else if (view == SCOPES)
        memory_usage_table(call, NULL, "Scope", memory->scopes, memory->scope_count);
    else if (view == FRAMES)
        memory_frame_table(call, NULL, memory);
    else if (view == FAULTS)
        memory_fault_table(call, NULL, info, memory);
    else if (call->format == OUTPUT_JSON)
        write_memory_json(&call->json, NULL, memory);
    else
        print_summary(call, info, memory);
    tracekit_release(memory);
    return true;
}

static bool show_time(struct call *call) {
    uint64_t begin, end;
    if (!tracekit_query_range(call->profile, &call->query, &begin, &end, &call->error))
        return false;
    uint64_t steps = call->format == OUTPUT_TEXT ? TIME_STEPS : 1000;
    const tracekit_memory_curve_options options = {pool, step_given ? step : (end - begin) / steps};
    const tracekit_memory_curve *curve =
        tracekit_get_memory_curve(call->profile, &call->query, &options, &call->error);
    if (curve)
        memory_curve_table(call, curve);
    tracekit_release(curve);
    return curve;
}

static bool show_tree(struct call *call) {
    const tracekit_tree *tree =
        tracekit_get_memory_tree(call->profile, &call->query, &listing.tree, &call->error);
    if (!tree)
        return false;
    memory_tree_table(call, tree);
    explain_shape(call, &shaping);
    tracekit_release(tree);
    return true;
}

static bool show_list(struct call *call, const tracekit_info *info) {
    bool cut_short = call->format == OUTPUT_TEXT && !shared_choices.has_limit;
    listing.limit = cut_short ? LISTED_ROWS : call->limit == SIZE_MAX ? 0 : call->limit;
    const tracekit_allocations *list =
        tracekit_get_allocations(call->profile, &call->query, &listing, &call->error);
    if (!list)
        return false;
    if (call->format == OUTPUT_JSON)
        write_allocations_json(&call->json, NULL, list);
    else
        allocation_table(call, info, list);
    if (call->format == OUTPUT_TEXT && list->count < list->matching)
        print_line("These are %zu of %s; --limit 0 shows all.", list->count,
                   tk_count_text(list->matching).text);
    tracekit_release(list);
    return true;
}

/* Returns the exit status. */
static int settle_options(struct call *call) {
    if (!settle_shape(call, &shaping))
        return EXIT_CANNOT;
    if (live && freed)
        return fail("--live and --freed exclude each other; with neither, every allocation counts");
    bool wants_list = listing.of_node || listing.by_time;
    bool wants_tree = live || freed || shaping.given;
    if (!view_given)
        view = wants_list ? LIST : wants_tree ? TREE : step_given ? TIME : SUMMARY;
    if ((wants_list && view != LIST) || (wants_tree && view < TREE) || (step_given && view != TIME))
        return fail(
            "some of these options are for another view: --step for --show time; --node and "
            "--by-time for --show list; the rest for that and --show tree");
    listing.node = (uint32_t)TK_MIN(node, UINT32_MAX);
    listing.tree = (tracekit_memory_tree_options){pool,
                                                  live    ? TRACEKIT_ALLOCATIONS_LIVE
                                                  : freed ? TRACEKIT_ALLOCATIONS_FREED
                                                          : TRACEKIT_ALLOCATIONS_ALL,
                                                  (tracekit_tree_source)shaping.source,
                                                  shaping.by_thread, shaping.shape};
    return 0;
}

static int show(struct call *call, const tracekit_info *info) {
    const char *limit = profile_property(info, "limit.heap");
    if (!info->has_memory)
        return fail("%s has no allocations. %s", call->path,
                    limit ? limit
                          : "\"tracekit run --memory\" records malloc and new, and TRACEKIT_ALLOC "
                            "an engine's own allocators.");
    if (limit)
        note("%s", limit);
    bool shown = view == TIME   ? show_time(call)
                 : view == TREE ? show_tree(call)
                 : view == LIST ? show_list(call, info)
                                : show_totals(call, info);
    return shown ? 0 : fail("%s", call->error.message);
}

static int run(struct call *call) {
    if (settle_options(call))
        return EXIT_CANNOT;
    const tracekit_info *info = tracekit_get_info(call->profile, &call->error);
    int status = info ? show(call, info) : fail("%s", call->error.message);
    tracekit_release(info);
    return status;
}

static const struct command_option options[] = {
    {"show", .choice = &view, .given = &view_given,
     .choices = (const char *const[]){"summary", "time", "pools", "scopes", "frames", "faults",
                                      "tree", "list", NULL},
     .help = "What to show. The default is the summary, whose CSV is the scopes, or the view that "
             "the other options are for."},
    {"pool", .argument = "NAME", .text = &pool,
     .help = "Only this pool. The C and C++ heap is \"malloc\"."},
    {"live", .flag = &live,
     .help =
         "In a tree or list, only the allocations that were still live at the end of the range: "
         "without a range, the leaks."},
    {"freed", .flag = &freed, .help = "Only those that had been freed by then."},
    SHAPE_OPTIONS(shaping),
    {"node", .number = &node, .given = &listing.of_node,
     .help = "List the allocations of this node, as the same options and format number it."},
    {"by-time", .flag = &listing.by_time, .help = "List the earliest first, not the largest."},
    {"step", .duration = &step, .given = &step_given,
     .help = "Show use over time in steps of this length."},
    {0},
};

COMMAND(.name = "memory", .summary = "Show where memory was allocated, its peak and its leaks",
        .description =
            "Reads what \"tracekit run --memory\" or TRACEKIT_ALLOC recorded. A range and threads "
            "choose allocations by when and where they were made; their frees count on any thread.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT, .run = run)
