/* Trees of samples and of scopes. */
#include "analysis/function_list.h"
#include "analysis/tree.h"
#include "base/log.h"

struct scope_job {
    bool by_thread;
    struct tk_paths *paths;
};

struct scope_state {
    struct tk_paths paths;
    uint32_t nest[TK_MAX_SCOPE_DEPTH + 1]; /* the path that is open at each depth, from the root */
};

static bool charge_track(struct tk_worker *worker, const struct tk_track *track) {
    const struct tk_selection *selection = worker->selection;
    struct scope_state *state = worker->state;
    struct tk_paths *paths = &state->paths;
    if (((struct scope_job *)worker->context)->by_thread)
        state->nest[0] = tk_path_step(paths, 0, TK_STEP_THREAD, track->thread);
    TK_EACH (span, &track->spans) {
        if (span->end < selection->begin || span->begin > selection->end)
            continue;
        uint32_t parent = state->nest[span->depth];
        uint32_t path = tk_path_step(paths, parent, TK_STEP_SCOPE, span->site);
        if (!path)
            return false;
        state->nest[span->depth + 1] = path;
        uint64_t inside = tk_selected_ns(selection, span->begin, span->end);
        paths->nodes.items[path].cost.weight += inside;
        paths->nodes.items[path].cost.count +=
            tk_span_is_last(span) && tk_selects_time(selection, tk_call_instant(track, span));
        paths->nodes.items[parent].cost.weight -= span->depth ? inside : 0;
    }
    return !paths->failed;
}

static bool charge_chunk(struct tk_worker *worker) {
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        if (!charge_track(worker, track))
            return false;
    return true;
}

static bool gather(struct tk_worker *worker) {
    return tk_paths_gather(worker, ((struct scope_job *)worker->context)->paths);
}

static bool scope_paths(const struct tk_selection *selection, const tracekit_tree_options *options,
                        const struct tk_sampling *sampling, struct tk_paths *paths) {
    if (sampling->weight != TK_WEIGH_TIME)
        return tk_fail(selection->error,
                       "scopes have no %s; ask for a tree of samples, or for both", sampling->unit);
    return tk_scan(selection,
                   &(struct tk_scan){.sections = TK_SECTION_BIT(TK_SECTION_SCOPES),
                                     .state_size = sizeof(struct scope_state),
                                     .context = &(struct scope_job){options->by_thread, paths},
                                     .visit = charge_chunk,
                                     .finish = gather});
}

static tracekit_tree *grow(const struct tk_selection *selection,
                           const tracekit_tree_options *options) {
    struct tk_sampling sampling;
    if (!tk_sampling_of(selection, options->weight, &sampling))
        return NULL;
    if (tk_function_list_serves(selection, options))
        return tk_function_list(&sampling, &options->shape);
    unsigned parts = TK_PATH_STACK | (options->by_thread ? TK_PATH_THREAD : 0) |
                     (options->source == TRACEKIT_TREE_COMBINED ? TK_PATH_SCOPES : 0);
    struct tk_paths paths = {0};
    bool ok = options->source == TRACEKIT_TREE_SCOPES
                  ? scope_paths(selection, options, &sampling, &paths)
                  : tk_sample_paths(&sampling, parts, &paths);
    tracekit_tree *tree =
        ok ? tk_tree_build(selection, &paths, &options->shape, sampling.unit) : NULL;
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
