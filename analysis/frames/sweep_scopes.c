/* The sweep over threads' scopes: chunks are split on all cores, and added up in order. */
#include "analysis/frames/sweep.h"
#include "analysis/frames/waiting.h"
#include "base/log.h"

/* Each takes some 400 bytes on its way into a hierarchy. */
enum { MAX_PATHS = 1000000 };
enum { MANY_KEYS = 2048, AHEAD = 12 };

struct site_keys {
    const char *name;
    uint32_t scope, group;
    bool waits;
};

struct scope_sweep {
    const struct tk_frame_sweep *sweep;
    struct tk_ledger *ledger;
    TK_ARRAY(struct site_keys) sites; /* by id; the first stands for those that are not defined */
    size_t key_count;
};

struct key_state {
    uint64_t track, open_until; /* of the key's last outermost span */
};

struct sweep_worker {
    struct tk_splitter splitter;
    uint64_t track;
    TK_ARRAY(struct key_state) keys;
    TK_ARRAY(struct tk_histogram) per_call; /* by key, if they are wanted */
    struct tk_paths paths;
    TK_ARRAY(uint32_t) shared_paths; /* by the worker's own path */
    /* For the spans that are open, by depth. */
    uint32_t open_paths[TK_MAX_SCOPE_DEPTH];
    const struct site_keys *open_sites[TK_MAX_SCOPE_DEPTH];
    bool outermost[TK_MAX_SCOPE_DEPTH];
};

static struct site_keys key_site(const struct tk_selection *selection,
                                 const struct tk_frame_sweep *sweep, uint32_t id,
                                 const char *group) {
    struct site_keys keys = {.name = tk_site_name(selection, id)};
    if (sweep->subjects) {
        keys.scope = tk_subject_key(sweep->subjects, TRACEKIT_SUBJECT_SCOPE, keys.name);
        keys.group = *group ? tk_subject_key(sweep->subjects, TRACEKIT_SUBJECT_GROUP, group) : 0;
        keys.waits = sweep->without_waits && tk_name_says_waiting(keys.name);
    }
    return keys;
}

static bool key_sites(const struct tk_selection *selection, struct scope_sweep *scopes) {
    if (!tk_push(&scopes->sites, key_site(selection, scopes->sweep, 0, "")))
        return false;
    for (size_t i = 0; i < selection->dictionary->sites.count; i++) {
        const struct tk_site *site = &selection->dictionary->sites.items[i];
        if (site->id >= TK_MAX_SITES)
            continue;
        if (!tk_extend(&scopes->sites, (size_t)site->id + 1))
            return false;
        scopes->sites.items[site->id] = key_site(selection, scopes->sweep, site->id, site->group);
    }
    TK_EACH (site, &scopes->sites)
        if (!site->name)
            *site = scopes->sites.items[0];
    scopes->key_count = scopes->sweep->subjects ? TK_MAX(scopes->sweep->subjects->all.count, 1) : 0;
    return true;
}

static inline const struct site_keys *keys_of(const struct scope_sweep *scopes,
                                              const struct tk_span *span) {
    return &scopes->sites.items[span->site < scopes->sites.count ? span->site : 0];
}

static inline struct tk_piece piece_of(const struct tk_track *track, const struct tk_span *span) {
    return (struct tk_piece){.begin = span->begin,
                             .end = span->end,
                             .call =
                                 tk_span_is_last(span) ? tk_call_instant(track, span) : TK_NO_CALL,
                             .total = 1,
                             .self = 1};
}

static void split_by_path(const struct scope_sweep *scopes, struct sweep_worker *state,
                          const struct tk_track *track) {
    uint32_t root = tk_path_step(&state->paths, 0, TK_STEP_THREAD, track->thread);
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct tk_span *span = &track->spans.items[i];
        struct tk_piece piece = piece_of(track, span);
        piece.parent = span->depth ? state->open_paths[span->depth - 1] : root;
        piece.key = state->open_paths[span->depth] = tk_path_step(
            &state->paths, piece.parent, TK_STEP_TEXT, (uintptr_t)keys_of(scopes, span)->name);
        tk_split(&state->splitter, &piece);
    }
}

/* Returns whether the span is the outermost of its key. */
__attribute__((always_inline)) static inline bool split_as(struct sweep_worker *state,
                                                           struct tk_piece piece, uint32_t key,
                                                           uint32_t parent,
                                                           const uint64_t *call_ns) {
    struct key_state *known = &state->keys.items[key];
    bool outermost = known->track != state->track || piece.begin >= known->open_until;
    if (outermost) {
        known->track = state->track;
        known->open_until = piece.end;
    }
    piece.key = key;
    piece.parent = parent;
    piece.total = outermost;
    if (tk_split(&state->splitter, &piece) && call_ns && key)
        state->splitter.failed |= !tk_histogram_add(&state->per_call.items[key], (double)*call_ns);
    return outermost;
}

/* Takes a wait out of the totals of the scopes around it, up to one that is itself a wait. */
static void leave_out_wait(struct sweep_worker *state, const struct tk_span *wait) {
    struct tk_piece piece = {
        .begin = wait->begin, .end = wait->end, .call = TK_NO_CALL, .total = -1};
    for (size_t depth = wait->depth; depth-- && !state->open_sites[depth]->waits;) {
        piece.key = state->open_sites[depth]->scope;
        if (state->outermost[depth])
            tk_split(&state->splitter, &piece);
    }
}

/* With many names, each of a span's look-ups would wait for memory. */
static inline void look_ahead(const struct scope_sweep *scopes, const struct sweep_worker *state,
                              const struct tk_span *span) {
    __builtin_prefetch(keys_of(scopes, span + 2 * AHEAD));
    uint32_t key = keys_of(scopes, span + AHEAD)->scope;
    __builtin_prefetch(&state->keys.items[key]);
    if (key < state->splitter.newest.count)
        __builtin_prefetch(&state->splitter.newest.items[key]);
    if (key < state->per_call.count) {
        __builtin_prefetch(&state->per_call.items[key]);
        __builtin_prefetch(&state->per_call.items[key].loose.capacity);
    }
}

static void split_by_subject(const struct scope_sweep *scopes, struct sweep_worker *state,
                             const struct tk_track *track) {
    static const struct site_keys none;
    state->track++;
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct tk_span *span = &track->spans.items[i];
        if (scopes->key_count > MANY_KEYS && i + 2 * AHEAD < track->spans.count)
            look_ahead(scopes, state, span);
        const struct site_keys *own = state->open_sites[span->depth] = keys_of(scopes, span);
        const struct site_keys *parent = span->depth ? state->open_sites[span->depth - 1] : &none;
        struct tk_piece piece = piece_of(track, span);
        uint64_t length = tk_span_past(track, span).running_ns + (span->end - span->begin);
        const uint64_t *call_ns = scopes->sweep->per_call ? &length : NULL;
        if (own->scope | parent->scope)
            state->outermost[span->depth] =
                split_as(state, piece, own->scope, parent->scope, call_ns);
        if (own->group | parent->group)
            split_as(state, piece, own->group, parent->group, call_ns);
        if (own->waits)
            leave_out_wait(state, span);
    }
}

static bool split_chunk(struct tk_worker *worker) {
    const struct scope_sweep *scopes = worker->context;
    struct sweep_worker *state = worker->state;
    state->splitter.frames = scopes->sweep->frames;
    state->splitter.shares.count = 0;
    if (!tk_extend(&state->keys, scopes->key_count) ||
        (scopes->sweep->per_call && !tk_extend(&state->per_call, scopes->key_count)))
        return false;
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        if (scopes->sweep->paths)
            split_by_path(scopes, state, track);
        else
            split_by_subject(scopes, state, track);
    return tk_sort_shares(&state->splitter) && !state->paths.failed;
}

/* Rekeys the shares from the worker's paths to the sweep's. */
static bool share_paths(struct tk_paths *shared, struct sweep_worker *state) {
    size_t known = TK_MAX(state->shared_paths.count, 1);
    if (!tk_extend(&state->shared_paths, state->paths.nodes.count))
        return false;
    uint32_t *ids = state->shared_paths.items;
    for (size_t id = known; id < state->paths.nodes.count; id++) {
        const struct tk_path *path = &state->paths.nodes.items[id];
        ids[id] = tk_path_step(shared, ids[path->parent], path->kind, path->value);
    }
    TK_EACH (share, &state->splitter.shares)
        share->key = ids[share->key];
    return !shared->failed;
}

static bool add_up_chunk(struct tk_worker *worker) {
    const struct scope_sweep *scopes = worker->context;
    struct sweep_worker *state = worker->state;
    struct tk_paths *paths = scopes->sweep->paths;
    if (paths && paths->nodes.count > MAX_PATHS)
        return tk_fail(worker->selection->error,
                       "the hierarchy has over %d paths; choose fewer frames or threads",
                       MAX_PATHS);
    return (!paths || share_paths(paths, state)) &&
           tk_ledger_add(scopes->ledger, state->splitter.shares.items,
                         state->splitter.shares.count);
}

static bool finish_worker(struct tk_worker *worker) {
    const struct scope_sweep *scopes = worker->context;
    struct sweep_worker *state = worker->state;
    bool ok = true;
    for (size_t key = 1; key < state->per_call.count; key++) {
        struct tk_histogram *calls = &state->per_call.items[key];
        ok = ok && tk_histogram_merge(&scopes->sweep->subjects->all.items[key].per_call, calls);
        tk_histogram_free(calls);
    }
    tk_splitter_free(&state->splitter);
    tk_array_free(&state->keys);
    tk_array_free(&state->per_call);
    tk_paths_free(&state->paths);
    tk_array_free(&state->shared_paths);
    return ok;
}

bool tk_sweep_scopes(const struct tk_selection *selection, const struct tk_frame_sweep *sweep,
                     struct tk_ledger *ledger) {
    struct scope_sweep scopes = {.sweep = sweep, .ledger = ledger};
    struct tk_scan scan = {.sections = TK_SECTION_BIT(TK_SECTION_SCOPES),
                           .state_size = sizeof(struct sweep_worker),
                           .context = &scopes,
                           .visit = split_chunk,
                           .commit = add_up_chunk,
                           .finish = finish_worker};
    bool ok = key_sites(selection, &scopes) && tk_scan(selection, &scan);
    tk_array_free(&scopes.sites);
    return ok;
}
