/* Trees of samples, of scopes and of application events. */
#include "analysis/function_list.h"
#include "analysis/scope_paths.h"
#include "analysis/tree.h"
#include "base/log.h"

struct job {
    bool by_thread;
    struct tk_paths *paths;
};

static bool charge_events(struct tk_worker *worker) {
    struct tk_paths *paths = worker->state;
    bool by_thread = ((struct job *)worker->context)->by_thread;
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_EVENTS);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        if (record.kind != TK_RECORD_EVENT)
            continue;
        uint32_t path = by_thread ? tk_path_step(paths, 0, TK_STEP_THREAD, record.thread) : 0;
        path = tk_path_step(paths, path, TK_STEP_TEXT,
                            (uintptr_t)tk_site_name(worker->selection, record.fields[0]));
        tk_path_charge(paths, record.stack ? tk_path_of_stack(paths, worker, &record, path) : path,
                       1, 1);
    }
    return !paths->failed;
}

static bool gather(struct tk_worker *worker) {
    return tk_paths_gather(worker, ((struct job *)worker->context)->paths);
}

static bool find_paths(const struct tk_sampling *sampling, const tracekit_tree_options *options,
                       struct tk_paths *paths) {
    bool scopes = options->source == TRACEKIT_TREE_SCOPES;
    if (!scopes && options->source != TRACEKIT_TREE_EVENTS)
        return tk_sample_paths(sampling,
                               TK_PATH_STACK | (options->by_thread ? TK_PATH_THREAD : 0) |
                                   (options->source == TRACEKIT_TREE_COMBINED ? TK_PATH_SCOPES : 0),
                               paths);
    if (sampling->weight != TK_WEIGH_TIME)
        return tk_fail(sampling->range->error, "only a tree of samples can be weighed by %s",
                       sampling->unit);
    if (scopes)
        return tk_scope_paths(sampling->range, options, paths);
    return tk_scan(sampling->range,
                   &(struct tk_scan){.sections = TK_SECTION_BIT(TK_TOPIC_EVENTS),
                                     .state_size = sizeof *paths,
                                     .context = &(struct job){options->by_thread, paths},
                                     .visit = charge_events,
                                     .finish = gather});
}

static tracekit_tree *grow(const struct tk_selection *selection,
                           const tracekit_tree_options *options) {
    struct tk_sampling sampling;
    if (!tk_sampling_of(selection, options->weight, &sampling))
        return NULL;
    if (tk_function_list_serves(options))
        return tk_function_list(&sampling, &options->shape);
    const char *unit = options->source == TRACEKIT_TREE_EVENTS ? "events" : sampling.unit;
    struct tk_paths paths = {0};
    tracekit_tree *tree = find_paths(&sampling, options, &paths)
                              ? tk_tree_build(selection, &paths, &options->shape, unit)
                              : NULL;
    tk_paths_free(&paths);
    return tree;
}

const tracekit_tree *tracekit_get_tree(tracekit_profile *profile, const tracekit_query *query,
                                       const tracekit_tree_options *options,
                                       tracekit_error *error) {
    static const tracekit_tree_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_tree *tree = grow(&selection, options ? options : &defaults);
    return tk_answer(&selection, tree, tree);
}
