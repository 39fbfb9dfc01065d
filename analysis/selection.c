#include "analysis/selection.h"

#include "analysis/frame_index.h"
#include "analysis/profile.h"
#include "base/log.h"
#include "base/os.h"

#include <inttypes.h>

enum { PROGRESS_PERIOD_NS = 10000000 };

struct tk_selection_state {
    struct tk_map threads;
    tracekit_error error, *callers_error;
    pthread_t asker;
    uint64_t next_report_ns;
};

static bool select_threads(struct tk_selection *selection) {
    const tracekit_query *query = &selection->query;
    for (size_t i = 0; query->threads && i < query->thread_count; i++) {
        uint32_t id = query->threads[i];
        if (!tk_dictionary_thread(selection->dictionary, id))
            return tk_fail(selection->error, "the profile has no thread with the id %" PRIu32, id);
        if (!tk_map_put(&selection->state->threads, id, 1))
            return false;
        selection->threads = &selection->state->threads;
    }
    return true;
}

static bool select_time(struct tk_selection *selection) {
    const tracekit_query *query = &selection->query;
    selection->begin = query->begin_ns;
    selection->end = query->end_ns ? query->end_ns : UINT64_MAX;
    if (selection->begin > selection->end)
        return tk_fail(selection->error, "the time range ends before it begins");
    bool by_frame = query->first_frame || query->frame_count || query->last_frames;
    struct tk_frames frames;
    if (by_frame)
        return tk_narrow_to_frames(selection);
    return !query->frame_set || tk_all_frames(selection, &frames);
}

bool tk_select(struct tk_selection *selection, tracekit_profile *profile,
               const tracekit_query *query, tracekit_error *error) {
    struct tk_selection_state *state = profile ? calloc(1, sizeof *state) : NULL;
    if (!state) {
        tk_fail(error, profile ? "out of memory" : "there is no profile to ask");
        return false;
    }
    state->callers_error = error;
    state->asker = pthread_self();
    tk_profile_hold(profile);
    *selection = (struct tk_selection){.profile = profile,
                                       .store = profile->store,
                                       .dictionary = &profile->store->dictionary,
                                       .query = query ? *query : (tracekit_query){0},
                                       .error = &state->error,
                                       .state = state};
    if (select_threads(selection) && select_time(selection))
        return true;
    tk_answer(selection, NULL, false);
    return false;
}

void *tk_answer(struct tk_selection *selection, void *result, bool ok) {
    struct tk_selection_state *state = selection->state;
    tk_profile_let_go(selection->profile);
    if (!ok) {
        tracekit_release(result);
        tk_fail(state->callers_error, "%s",
                *state->error.message ? state->error.message
                                      : "out of memory; ask about a shorter range");
    }
    tk_map_free(&state->threads);
    free(state);
    return ok ? result : NULL;
}

struct tk_selection tk_select_everything(const struct tk_selection *selection) {
    struct tk_selection everything = *selection;
    everything.begin = 0;
    everything.end = UINT64_MAX;
    everything.threads = NULL;
    return everything;
}

bool tk_report_progress(const struct tk_selection *selection, double done) {
    const tracekit_query *query = &selection->query;
    struct tk_selection_state *state = selection->state;
    if (!query->progress || !pthread_equal(state->asker, pthread_self()))
        return true;
    uint64_t now = tk_monotonic_ns();
    if (now < state->next_report_ns)
        return true;
    state->next_report_ns = now + PROGRESS_PERIOD_NS;
    return query->progress(query->progress_context, done) ||
           tk_fail(selection->error, "the query was cancelled");
}

void tk_selected_range(const struct tk_selection *selection, uint64_t *begin, uint64_t *end) {
    const struct tk_store *store = selection->store;
    uint64_t first = store->chunks.count ? store->chunks.items[0].begin : 0;
    uint64_t last = store->chunks.count ? tk_last(&store->chunks).end : 0;
    *begin = TK_MIN(TK_MAX(selection->begin, first), last);
    *end = TK_MAX(TK_MIN(selection->end, last), *begin);
}

bool tracekit_query_range(tracekit_profile *profile, const tracekit_query *query,
                          uint64_t *begin_ns, uint64_t *end_ns, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return false;
    tk_selected_range(&selection, begin_ns, end_ns);
    tk_answer(&selection, NULL, true);
    return true;
}

size_t tk_chunk_after(const struct tk_store *store, uint64_t time) {
    return TK_FIRST_WHERE(i, store->chunks.count, store->chunks.items[i].end > time);
}

bool tk_covers_chunk(const struct tk_selection *selection, const struct tk_store_chunk *chunk) {
    /* A call that ends just as the chunk begins is counted in the instant before. */
    return TK_MIN(tk_earlier_by(chunk->begin, 1), chunk->earliest) >= selection->begin &&
           TK_MAX(chunk->end, chunk->latest) < selection->end;
}

const struct tk_store_chunk *tk_final_chunk(const struct tk_selection *selection) {
    const struct tk_store_chunk *chunks = selection->store->chunks.items;
    size_t end =
        TK_FIRST_WHERE(i, selection->store->chunks.count, chunks[i].begin > selection->end);
    return end ? &chunks[end - 1] : NULL;
}

bool tk_chunk_follows(const struct tk_store *store, size_t index) {
    const struct tk_store_chunk *chunks = store->chunks.items;
    return index && chunks[index].sequence == chunks[index - 1].sequence + 1;
}

static const char *name_of(const struct tk_selection *selection, const struct tk_site *site,
                           uint64_t id) {
    if (site && (*site->name || *site->function))
        return *site->name ? site->name : site->function;
    return tk_profile_text(selection->profile, "(site %" PRIu64 ")", id);
}

const char *tk_site_name(const struct tk_selection *selection, uint64_t site) {
    return name_of(selection, tk_dictionary_site(selection->dictionary, site), site);
}

const char *tk_thread_name(const struct tk_selection *selection, uint64_t thread) {
    const struct tk_thread_info *info = tk_dictionary_thread(selection->dictionary, thread);
    if (info && *info->name)
        return info->name;
    return tk_profile_text(selection->profile, "(thread %" PRIu64 ")", thread);
}

tracekit_site tk_public_site(const struct tk_selection *selection, uint64_t id) {
    const struct tk_site *site = tk_dictionary_site(selection->dictionary, id);
    const char *name = name_of(selection, site, id);
    if (!site)
        return (tracekit_site){(uint32_t)id, 0, 0, name, "", "", ""};
    return (tracekit_site){site->id,       site->line, site->color, name,
                           site->function, site->file, site->group};
}
