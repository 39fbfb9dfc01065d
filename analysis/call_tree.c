/* Trees of samples, of scopes and of application events. */
#include "analysis/digest.h"
#include "analysis/function_list.h"
#include "analysis/tree.h"
#include "base/log.h"

/* A digest with more paths than this would take too much of the budget. */
enum { MAX_DIGESTED_PATHS = 1 << 15 };

struct job {
    bool by_thread, use_digests;
    struct tk_paths *paths;
};

struct scope_state {
    struct tk_paths paths;
    uint32_t nest[TK_MAX_SCOPE_DEPTH + 1]; /* the path that is open at each depth, from the root */
};

static bool charge_track(struct tk_worker *worker, const struct tk_track *track,
                         struct tk_paths *paths) {
    const struct tk_selection selection = *worker->selection;
    uint32_t *nest = ((struct scope_state *)worker->state)->nest;
    if (((struct job *)worker->context)->by_thread)
        nest[0] = tk_path_step(paths, 0, TK_STEP_THREAD, track->thread);
    TK_EACH (span, &track->spans) {
        if (span->end < selection.begin || span->begin > selection.end)
            continue;
        uint32_t parent = nest[span->depth];
        uint32_t path = tk_path_step(paths, parent, TK_STEP_SCOPE, span->site);
        if (!path)
            return false;
        nest[span->depth + 1] = path;
        uint64_t inside = tk_selected_ns(&selection, span->begin, span->end);
        paths->nodes.items[path].cost.weight += inside;
        paths->nodes.items[path].cost.count +=
            tk_span_is_last(span) && tk_selects_time(&selection, tk_call_instant(track, span));
        paths->nodes.items[parent].cost.weight -= span->depth ? inside : 0;
    }
    return !paths->failed;
}

static bool charge_tracks(struct tk_worker *worker, struct tk_paths *paths) {
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        if (!charge_track(worker, track, paths))
            return false;
    return true;
}

static bool digest_scopes(struct tk_worker *worker, uint64_t by_thread, struct tk_buffer *out) {
    (void)by_thread;
    struct tk_paths paths = {0};
    bool ok;
    do {
        ok = charge_tracks(worker, &paths);
    } while (ok && tk_digest_next_chunk(worker));
    if (paths.nodes.count > MAX_DIGESTED_PATHS)
        tk_digest_is_passing(worker);
    tk_put_bytes(out, paths.nodes.items, paths.nodes.count * sizeof *paths.nodes.items);
    tk_paths_free(&paths);
    return ok;
}

static bool charge_scopes(struct tk_worker *worker) {
    const struct job *job = worker->context;
    if (!job->use_digests || !tk_chunk_is_whole(worker))
        return charge_tracks(worker, worker->state);
    const struct tk_buffer *digest =
        tk_summable_digest(worker, worker->selection, digest_scopes, job->by_thread);
    if (!digest)
        return false;
    const struct tk_paths view = {
        .nodes = {(struct tk_path *)digest->items, digest->count / sizeof(struct tk_path), 0}};
    return tk_paths_merge(worker->state, &view, NULL);
}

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
    struct job job = {options->by_thread, scopes && tk_digests_pay(sampling->range, digest_scopes),
                      paths};
    const struct tk_scan scan = {
        .sections =
            job.use_digests ? 0 : TK_SECTION_BIT(scopes ? TK_SECTION_SCOPES : TK_TOPIC_EVENTS),
        .state_size = scopes ? sizeof(struct scope_state) : sizeof *paths,
        .context = &job,
        .visit = scopes ? charge_scopes : charge_events,
        .finish = gather};
    return tk_scan(sampling->range, &scan);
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
