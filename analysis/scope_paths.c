#include "analysis/scope_paths.h"

#include "analysis/digest.h"
#include "analysis/tree.h"

/* A digest with more paths than the first would take too much of the budget. Past the second, a
 * pass that finds the scopes worth keeping costs less than keeping them all. */
enum { MAX_DIGESTED_PATHS = 1 << 15, MANY_PATHS = 1 << 18 };

struct job {
    bool by_thread, use_digests;
    bool may_stop, stopped;     /* at MANY_PATHS; the second is atomic */
    const struct tk_map *shown; /* the only sites that need paths, or NULL for all */
    struct tk_paths *paths;
};

struct scope_state {
    struct tk_paths paths;
    uint32_t nest[TK_MAX_SCOPE_DEPTH + 1]; /* the path that is open at each depth, from the root */
};

static uint32_t step_or_hide(struct tk_paths *paths, uint32_t parent, uint32_t site,
                             const struct tk_map *shown) {
    if (parent < paths->nodes.count && paths->nodes.items[parent].kind == TK_STEP_TEXT)
        return parent;
    return tk_map_get(shown, site)
               ? tk_path_step(paths, parent, TK_STEP_SCOPE, site)
               : tk_path_step(paths, parent, TK_STEP_TEXT, (uintptr_t)tk_unshown_step);
}

static bool charge_track(struct tk_worker *worker, const struct tk_track *track,
                         struct tk_paths *paths) {
    const struct tk_selection selection = *worker->selection;
    uint32_t *nest = ((struct scope_state *)worker->state)->nest;
    const struct job *job = worker->context;
    const struct tk_map *shown = job->shown;
    if (job->by_thread)
        nest[0] = tk_path_step(paths, 0, TK_STEP_THREAD, track->thread);
    TK_EACH (span, &track->spans) {
        if (span->end < selection.begin || span->begin > selection.end)
            continue;
        uint32_t parent = nest[span->depth];
        uint32_t path = shown ? step_or_hide(paths, parent, span->site, shown)
                              : tk_path_step(paths, parent, TK_STEP_SCOPE, span->site);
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
    struct job *job = worker->context;
    if (job->may_stop && ((struct tk_paths *)worker->state)->nodes.count > MANY_PATHS) {
        __atomic_store_n(&job->stopped, true, __ATOMIC_RELAXED);
        return false;
    }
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

static bool gather(struct tk_worker *worker) {
    return tk_paths_gather(worker, ((struct job *)worker->context)->paths);
}

static bool scan(const struct tk_selection *selection, struct job *job,
                 bool (*visit)(struct tk_worker *)) {
    return tk_scan(
        selection,
        &(struct tk_scan){.sections = job->use_digests ? 0 : TK_SECTION_BIT(TK_SECTION_SCOPES),
                          .state_size = sizeof(struct scope_state),
                          .context = job,
                          .visit = visit,
                          .finish = gather});
}

/* Gives each site a path of one step with all its time, and the empty path the whole tree's. */
static bool charge_sites(struct tk_worker *worker) {
    struct tk_paths *paths = worker->state;
    for (const struct tk_track *track; (track = tk_next_track(worker));) {
        TK_EACH (span, &track->spans) {
            uint64_t inside = tk_selected_ns(worker->selection, span->begin, span->end);
            tk_path_charge(paths, tk_path_step(paths, 0, TK_STEP_SCOPE, span->site), inside, 0);
            tk_path_charge(paths, 0, span->depth ? 0 : inside, 0);
        }
    }
    return !paths->failed;
}

/* No node holds more time than all the scopes of its name do together. */
static bool find_shown(const struct tk_selection *selection, const tracekit_tree_shape *shape,
                       struct tk_map *shown) {
    struct tk_paths sites = {0};
    struct tk_map by_name = {0}; /* to the time, plus 1 */
    bool ok = scan(selection, &(struct job){.paths = &sites}, charge_sites);
    const struct tk_path *nodes = sites.nodes.items;
    for (size_t i = 1; ok && i < sites.nodes.count; i++) {
        uintptr_t name = (uintptr_t)tk_site_name(selection, nodes[i].value);
        uint64_t before = tk_map_get(&by_name, name);
        ok = tk_map_put(&by_name, name, tk_later_by(TK_MAX(before, 1), nodes[i].cost.weight));
    }
    for (size_t i = 1; ok && i < sites.nodes.count; i++) {
        uint64_t time = tk_map_get(&by_name, (uintptr_t)tk_site_name(selection, nodes[i].value));
        if (!tk_is_pruned(shape, (tracekit_cost){time, 0}, nodes[0].cost))
            ok = tk_map_put(shown, nodes[i].value, 1);
    }
    tk_paths_free(&sites);
    tk_map_free(&by_name);
    return ok;
}

bool tk_scope_paths(const struct tk_selection *selection, const tracekit_tree_options *options,
                    struct tk_paths *paths) {
    const tracekit_tree_shape *shape = &options->shape;
    struct job job = {.by_thread = options->by_thread,
                      .use_digests = tk_digests_pay(selection, digest_scopes),
                      .may_stop = shape->min_share > 0 && !shape->bottom_up && !shape->focus &&
                                  !shape->by_count,
                      .paths = paths};
    bool ok = scan(selection, &job, charge_scopes);
    if (!job.stopped)
        return ok;
    tk_paths_free(paths);
    struct tk_map shown = {0};
    job = (struct job){.by_thread = options->by_thread, .shown = &shown, .paths = paths};
    ok = find_shown(selection, shape, &shown) && scan(selection, &job, charge_scopes);
    tk_map_free(&shown);
    return ok;
}
