#include "tools/output/waits.h"
#include "tools/output/tree.h"
#include "tools/registry.h"
#include "tools/report/report.h"
#include "tools/shape_options.h"

enum view { SUMMARY, THREADS, SCOPES, FRAMES, LOCKS, HOLDERS, WAITS, JOBS, PATH, TREE };
enum { SUMMARY_ROWS = 8, PATH_ROWS = 24, LISTED_WAITS = 100 };

static unsigned chosen_view;
static bool view_given, blocked;
static struct shape_options shaping;

/* Each is NULL unless the view needs it. */
struct answers {
    const tracekit_info *info;
    const tracekit_scheduling *scheduling;
    const tracekit_locks *locks;
    const tracekit_lock_waits *waits;
    const tracekit_flows *flows;
    const tracekit_critical_paths *paths;
    const tracekit_tree *tree;
};

static bool shows(enum view view, enum view first, enum view last) {
    return view == SUMMARY || (view >= first && view <= last);
}

static bool ask(struct call *call, enum view view, struct answers *to) {
    tracekit_profile *profile = call->profile;
    const tracekit_query *query = &call->query;
    tracekit_error *error = &call->error;
    const tracekit_wait_tree_options tree = {blocked, (tracekit_tree_source)shaping.source,
                                             shaping.by_thread, shaping.shape};
    size_t waits = view == SUMMARY ? LISTED_WAITS : 0;
    return (to->info = tracekit_get_info(profile, error)) &&
           (!shows(view, THREADS, FRAMES) ||
            (to->scheduling = tracekit_get_scheduling(profile, query, error))) &&
           (!shows(view, LOCKS, HOLDERS) ||
            (to->locks = tracekit_get_locks(profile, query, error))) &&
           (!shows(view, WAITS, WAITS) ||
            (to->waits = tracekit_get_lock_waits(profile, query, waits, error))) &&
           (!shows(view, JOBS, JOBS) ||
            (to->flows = tracekit_get_flows(profile, query, 1, error))) &&
           (!shows(view, PATH, PATH) ||
            (to->paths = tracekit_get_critical_paths(profile, query, error))) &&
           (view != TREE || (to->tree = tracekit_get_wait_tree(profile, query, &tree, error)));
}

static const char *why_no_scheduling(const tracekit_scheduling *scheduling) {
    return *scheduling->limit ? scheduling->limit
                              : "Time on and off the CPU is recorded along with samples: use "
                                "\"tracekit run\" or TRACEKIT_SAMPLE_HZ.";
}

/* Why the view has nothing to show, or NULL. */
static const char *missing(enum view view, const struct answers *answers) {
    const tracekit_info *info = answers->info;
    const char *clock = profile_property(info, "sample.clock");
    if (view >= THREADS && view <= FRAMES && !answers->scheduling->precision)
        return why_no_scheduling(answers->scheduling);
    if (view == TREE && blocked)
        return clock && !strcmp(clock, "wall")
                   ? NULL
                   : "The stacks of blocked threads need TRACEKIT_SAMPLE_CLOCK=wall.";
    if (((view >= LOCKS && view <= WAITS) || view == TREE) && !info->has_locks)
        return "TRACEKIT_MUTEX_LOCK, tracekit_lockable and the other lock macros record locks.";
    if ((view == JOBS || view == PATH) && !info->has_flows)
        return "TRACEKIT_FLOW_SUBMIT, TRACEKIT_FLOW_BEGIN and TRACEKIT_FLOW_END record jobs.";
    if (view == PATH && !answers->paths->count)
        return "A critical path needs a whole frame, from one TRACEKIT_FRAME to the next.";
    return NULL;
}

static void print_scheduling(struct call *call, const tracekit_scheduling *scheduling) {
    print_heading("On and off the CPU");
    if (!scheduling->precision) {
        print_sentence("Not recorded. %s", why_no_scheduling(scheduling));
        return;
    }
    if (scheduling->precision == TRACEKIT_SPLIT_COARSE)
        print_sentence("From CPU time, not context switches: good for a thread or a frame, and an "
                       "estimate for a scope. %s",
                       scheduling->limit);
    thread_split_table(call, NULL, scheduling);
    if (scheduling->scope_count) {
        end_line();
        scope_split_table(call, NULL, scheduling);
    }
}

static const tracekit_critical_path *longest_path(const tracekit_critical_paths *paths) {
    const tracekit_critical_path *longest = paths->paths;
    for (size_t i = 1; i < paths->count; i++)
        if (paths->paths[i].end_ns - paths->paths[i].begin_ns > longest->end_ns - longest->begin_ns)
            longest = &paths->paths[i];
    return longest;
}

static void print_critical_paths(struct call *call, const struct answers *answers) {
    const tracekit_critical_path *longest = longest_path(answers->paths);
    print_heading("On the critical paths of %s frame%s", tk_count_text(answers->paths->count).text,
                  tk_plural(answers->paths->count));
    if (longest->inferred)
        print_sentence("The frame's thread is taken to have waited for the jobs that it submitted; "
                       "TRACEKIT_FLOW_WAIT_BEGIN and _END would make that exact.");
    path_part_table(call, NULL, answers->paths);
    print_heading("The path of the longest frame");
    call->limit = shared_choices.has_limit ? call->limit : PATH_ROWS;
    path_step_table(call, NULL, answers->info, longest, 1);
}

static void print_summary(struct call *call, const struct answers *answers) {
    call->limit = shared_choices.has_limit ? call->limit : SUMMARY_ROWS;
    print_scheduling(call, answers->scheduling);
    if (answers->locks->count) {
        print_heading("Locks");
        lock_table(call, NULL, answers->locks);
    }
    if (answers->waits->count) {
        print_heading("Who held them while others waited");
        holder_table(call, NULL, answers->info, answers->locks);
        print_heading("The longest waits");
        tracekit_lock_waits longest = *answers->waits;
        longest.count = TK_MIN(longest.count, call->limit);
        lock_wait_table(call, NULL, answers->info, &longest);
    }
    if (answers->flows->kind_count) {
        print_heading("Jobs");
        job_table(call, NULL, answers->flows);
    }
    if (answers->paths->count)
        print_critical_paths(call, answers);
}

static void write_summary(struct call *call, const struct answers *answers) {
    const tracekit_critical_paths *paths = answers->paths;
    tk_json_object(&call->json, NULL);
    scheduling_members(call, answers->scheduling);
    lock_table(call, "locks", answers->locks);
    holder_table(call, "holders", NULL, answers->locks);
    lock_wait_table(call, "longest_waits", NULL, answers->waits);
    job_table(call, "jobs", answers->flows);
    path_part_table(call, "critical_parts", paths);
    path_step_table(call, "longest_frame_path", NULL, longest_path(paths), paths->count > 0);
    tk_json_end_object(&call->json);
}

static void show(struct call *call, enum view view, const struct answers *answers) {
    if (view == THREADS)
        thread_split_table(call, NULL, answers->scheduling);
    else if (view == SCOPES)
        scope_split_table(call, NULL, answers->scheduling);
    else if (view == FRAMES)
        frame_split_table(call, NULL, answers->scheduling);
    else if (view == LOCKS)
        lock_table(call, NULL, answers->locks);
    else if (view == HOLDERS)
        holder_table(call, NULL, answers->info, answers->locks);
    else if (view == WAITS)
        lock_wait_table(call, NULL, answers->info, answers->waits);
    else if (view == JOBS)
        job_table(call, NULL, answers->flows);
    else if (view == PATH)
        path_step_table(call, NULL, answers->info, answers->paths->paths, answers->paths->count);
    else if (view == TREE)
        print_tree(call, NULL, answers->tree, blocked ? "Samples" : "Waits");
    else if (view == SUMMARY && call->format == OUTPUT_JSON)
        write_summary(call, answers);
    else if (view == SUMMARY)
        print_summary(call, answers);
    if (view == TREE)
        explain_shape(call, &shaping);
}

static int run(struct call *call) {
    enum view view = (enum view)chosen_view;
    if (!settle_shape(call, &shaping))
        return EXIT_CANNOT;
    if (view_given && view != TREE && (shaping.given || blocked))
        return fail("some of these options shape a tree, so they go with --show tree");
    if (shaping.given || blocked)
        view = TREE;
    else if (view == SUMMARY && call->format == OUTPUT_CSV)
        view = SCOPES;
    struct answers answers = {0};
    int status = 0;
    if (!ask(call, view, &answers))
        status = fail("%s", call->error.message);
    else if (missing(view, &answers))
        status = fail("%s has nothing for that. %s", call->path, missing(view, &answers));
    else
        show(call, view, &answers);
    const void *results[] = {answers.info,  answers.scheduling, answers.locks, answers.waits,
                             answers.flows, answers.paths,      answers.tree};
    for (size_t i = 0; i < TK_LENGTH(results); i++)
        tracekit_release(results[i]);
    return status;
}

static const struct command_option options[] = {
    {"show", .choice = &chosen_view, .given = &view_given,
     .choices = (const char *const[]){"summary", "threads", "scopes", "frames", "locks", "holders",
                                      "waits", "jobs", "path", "tree", NULL},
     .help = "What to show: the time of each thread, scope or frame on and off the CPU; locks, "
             "their holders or each wait; jobs or each frame's critical path; or a tree of the "
             "stacks that waited for locks. The default is a summary, whose CSV is the scopes."},
    {"blocked", .flag = &blocked,
     .help = "Make the tree of wherever threads were blocked, as the wall clock sampled them."},
    SHAPE_OPTIONS(shaping),
    {0},
};

COMMAND(.name = "waits", .summary = "Show what threads waited for: the CPU, locks and jobs",
        .description =
            "A blocked thread was asleep in a call; a preempted one was ready, and had no CPU. Off "
            "CPU is the two together. A figure that the machine did not allow is blank, or null.",
        .options = options,
        .traits = READS_PROFILE | TAKES_QUERY | PRINTS_JSON | PRINTS_CSV | TAKES_LIMIT, .run = run)
