/* What each thread and suspended fiber was inside at the end of a range. */
#include "analysis/fibers.h"
#include "analysis/time_order.h"

struct scope_list {
    tracekit_open_scope *items;
    size_t count, capacity;
};

/* How a fiber's run left it: with some scopes suspended, or with none. */
struct leaving {
    uint64_t fiber;
    size_t first, count; /* in the worker's scopes */
};

struct chunk_leavings {
    struct scope_list scopes;
    TK_ARRAY(struct leaving) leavings;
    struct tk_timed_list order, spare;
    struct tk_map done;
};

/* It lasts until the fiber runs again. Its name follows its scopes. */
struct suspension {
    size_t count;
    tracekit_open_scope scopes[];
};

static tracekit_open_scope describe(const struct tk_track *track, const struct tk_span *span,
                                    const struct tk_fiber_run *run) {
    return (tracekit_open_scope){.thread = track->thread,
                                 .on_fiber = run,
                                 .fiber = run ? run->fiber : 0,
                                 .fiber_name = run ? run->name : "",
                                 .depth = span->depth,
                                 .site.id = span->site,
                                 .begin_ns = tk_span_past(track, span).first_begin};
}

static bool note_leaving(struct tk_worker *worker, const struct tk_track *track,
                         const struct tk_fiber_run *run) {
    struct chunk_leavings *state = worker->state;
    size_t first = state->scopes.count;
    for (uint32_t i = 0; run->end <= worker->selection->end && i < run->span_count; i++) {
        const struct tk_span *span = &track->spans.items[run->first_span + i];
        if (!(span->flags & TK_SPAN_SUSPENDED))
            continue;
        tracekit_open_scope scope = describe(track, span, run);
        scope.suspended = true;
        scope.depth = (uint32_t)(state->scopes.count - first);
        if (!tk_push(&state->scopes, scope))
            return false;
    }
    return tk_push(&state->order, tk_timed_run(run, state->leavings.count)) &&
           tk_push(&state->leavings,
                   (struct leaving){run->fiber, first, state->scopes.count - first});
}

static bool find_leavings(struct tk_worker *worker) {
    struct chunk_leavings *state = worker->state;
    state->scopes.count = state->leavings.count = state->order.count = 0;
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        TK_EACH (run, &track->runs)
            if ((run->begin < worker->selection->end || run->flags & TK_SPAN_CONTINUED) &&
                !note_leaving(worker, track, run))
                return false;
    return tk_sort_by_time(&state->order, &state->spare);
}

static bool suspend(struct tk_map *suspended, const tracekit_open_scope *scopes, size_t count) {
    size_t name_size = strlen(scopes->fiber_name) + 1;
    struct suspension *suspension = malloc(sizeof *suspension + count * sizeof *scopes + name_size);
    if (!suspension || !tk_map_put(suspended, scopes->fiber, (uintptr_t)suspension)) {
        free(suspension);
        return false;
    }
    const char *name = memcpy(&suspension->scopes[count], scopes->fiber_name, name_size);
    suspension->count = count;
    for (size_t i = 0; i < count; i++) {
        suspension->scopes[i] = scopes[i];
        suspension->scopes[i].fiber_name = name;
    }
    return true;
}

static bool apply_leavings(struct tk_worker *worker) {
    struct chunk_leavings *state = worker->state;
    struct tk_map *suspended = worker->context;
    tk_map_clear(&state->done);
    for (size_t i = state->order.count; i-- > 0;) {
        const struct leaving *last = &state->leavings.items[state->order.items[i].value];
        if (tk_map_get(&state->done, last->fiber))
            continue;
        free((void *)(uintptr_t)tk_map_remove(suspended, last->fiber));
        if (!tk_map_put(&state->done, last->fiber, 1) ||
            (last->count && !suspend(suspended, &state->scopes.items[last->first], last->count)))
            return false;
    }
    return true;
}

static bool free_leavings(struct tk_worker *worker) {
    struct chunk_leavings *state = worker->state;
    tk_array_free(&state->scopes);
    tk_array_free(&state->leavings);
    tk_array_free(&state->order);
    tk_array_free(&state->spare);
    tk_map_free(&state->done);
    return true;
}

static bool list(const struct tk_selection *selection, void *result, struct scope_list *scopes,
                 tracekit_open_scope scope) {
    scope.site = tk_public_site(selection, scope.site.id);
    scope.thread_name = tk_thread_name(selection, scope.thread);
    scope.fiber_name =
        tk_arena_copy(tk_result_arena(result), scope.fiber_name, strlen(scope.fiber_name));
    return scope.fiber_name && tk_push(scopes, scope);
}

/* The chunk that ends a recording, or a view of a running one, has a list of them. */
static bool ends_recording(const struct tk_selection *selection,
                           const struct tk_store_chunk *chunk) {
    const struct tk_store *store = selection->store;
    bool ended = store->state == TK_STORE_COMPLETE || store->state == TK_STORE_RECOVERED;
    return chunk == &tk_last(&store->chunks) && selection->end >= chunk->end &&
           (chunk->provisional || (ended && !store->skipped_bytes));
}

static bool list_recorded(struct tk_worker *worker, void *result, struct scope_list *scopes) {
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_FIBERS);
    records.all = true;
    tracekit_open_scope scope = {0};
    for (struct tk_record record; tk_next_record(&records, &record);) {
        if (record.kind != TK_RECORD_SUSPENDED_SCOPE ||
            !tk_selects_thread(worker->selection, record.thread))
            continue;
        const char *name = tk_arena_copy(tk_result_arena(result), record.text, record.text_size);
        bool nested = scope.suspended && scope.fiber == record.fields[0];
        scope = (tracekit_open_scope){.thread = record.thread,
                                      .on_fiber = true,
                                      .suspended = true,
                                      .fiber = record.fields[0],
                                      .fiber_name = name,
                                      .depth = nested ? scope.depth + 1 : 0,
                                      .site.id = (uint32_t)record.fields[1],
                                      .begin_ns = TK_MIN(record.fields[2], record.time)};
        if (!name || !list(worker->selection, result, scopes, scope))
            return false;
    }
    return true;
}

/* A fiber may have run during a gap, so only the chunks since the last one can tell. */
static bool list_suspended(const struct tk_selection *selection, size_t final, void *result,
                           struct scope_list *scopes) {
    struct tk_selection history = tk_select_everything(selection);
    history.end = selection->end;
    size_t first = final;
    while (tk_chunk_follows(selection->store, first))
        first--;
    struct tk_map suspended = {0};
    const struct tk_scan scan = {.sections = TK_FIBER_SECTIONS,
                                 .state_size = sizeof(struct chunk_leavings),
                                 .context = &suspended,
                                 .visit = find_leavings,
                                 .commit = apply_leavings,
                                 .finish = free_leavings};
    bool ok = tk_scan_chunks(&history, &scan, first, final + 1);
    for (size_t slot = 0; slot < suspended.capacity; slot++) {
        struct suspension *suspension = (void *)(uintptr_t)suspended.slots[slot].value;
        for (size_t i = 0; ok && suspension && i < suspension->count; i++)
            if (tk_selects_thread(selection, suspension->scopes[i].thread))
                ok = list(selection, result, scopes, suspension->scopes[i]);
        free(suspension);
    }
    tk_map_free(&suspended);
    return ok;
}

static bool list_running(struct tk_worker *worker, void *result, struct scope_list *scopes) {
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        TK_EACH (span, &track->spans)
            if (tk_span_outlasts(worker->selection, span) &&
                !list(worker->selection, result, scopes,
                      describe(track, span, tk_span_run(track, span))))
                return false;
    return true;
}

static int compare_scopes(const void *left, const void *right) {
    const tracekit_open_scope *a = left, *b = right;
    if (a->suspended != b->suspended)
        return TK_COMPARE(a->suspended, b->suspended);
    int order = a->suspended ? TK_COMPARE(a->fiber, b->fiber) : TK_COMPARE(a->thread, b->thread);
    return order ? order : TK_COMPARE(a->depth, b->depth);
}

static bool find(const struct tk_selection *selection, tracekit_open_scopes *open) {
    const struct tk_store_chunk *chunk = tk_final_chunk(selection);
    if (!chunk)
        return true;
    struct tk_worker worker;
    if (!tk_worker_open(&worker, selection))
        return false;
    tk_worker_move(&worker, chunk);
    struct scope_list scopes = {0};
    size_t final = (size_t)(chunk - selection->store->chunks.items);
    bool ok = list_running(&worker, open, &scopes) &&
              (ends_recording(selection, chunk) ? list_recorded(&worker, open, &scopes)
                                                : list_suspended(selection, final, open, &scopes));
    ok &= tk_worker_close(&worker);
    tk_sort(&scopes, compare_scopes);
    *open = (tracekit_open_scopes){TK_MIN(chunk->end, selection->end), scopes.items, scopes.count};
    return tk_result_adopt(open, scopes.items) && ok;
}

const tracekit_open_scopes *tracekit_get_open_scopes(tracekit_profile *profile,
                                                     const tracekit_query *query,
                                                     tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_open_scopes *open = tk_result_new(sizeof *open);
    return tk_answer(&selection, open, open && find(&selection, open));
}
