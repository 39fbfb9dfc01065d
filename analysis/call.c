/* Single calls of a scope, followed across chunks and threads to their ends. */
#include "analysis/fibers.h"
#include "analysis/walk.h"

#include <tracekit/analysis/scopes.h>

/* What all of one call's spans have in common. */
struct identity {
    uint64_t first_begin, fiber;
    uint32_t site, thread; /* the thread is 0 on a fiber */
    uint32_t depth;        /* within the fiber or thread */
};

/* One span of a call, and what came before it. */
struct sighting {
    bool found;
    struct identity identity;
    struct tk_span span;
    struct tk_span_past past;
    uint32_t thread;
    size_t chunk;
};

static struct sighting sight(const struct tk_worker *worker, const struct tk_track *track,
                             const struct tk_span *span) {
    const struct tk_fiber_run *run = tk_span_run(track, span);
    struct tk_span_past past = tk_span_past(track, span);
    struct identity identity = {past.first_begin, run ? run->fiber : 0, span->site,
                                run ? 0 : track->thread, span->depth - (run ? run->depth : 0u)};
    size_t chunk = (size_t)(worker->chunk - worker->selection->store->chunks.items);
    return (struct sighting){true, identity, *span, past, track->thread, chunk};
}

static bool is_same(const struct identity *a, const struct identity *b) {
    return a->first_begin == b->first_begin && a->fiber == b->fiber && a->site == b->site &&
           a->thread == b->thread && a->depth == b->depth;
}

/* Moves `last` on to the call's latest span in a chunk. False if it has none there. */
static bool follow_in(struct tk_worker *worker, size_t chunk, struct sighting *last) {
    bool seen = false;
    tk_worker_move(worker, &worker->selection->store->chunks.items[chunk]);
    for (const struct tk_track *track; (track = tk_next_track(worker));) {
        TK_EACH (span, &track->spans) {
            if (span->site != last->identity.site ||
                !(span->flags & (TK_SPAN_CONTINUED | TK_SPAN_RESUMED)))
                continue;
            struct sighting other = sight(worker, track, span);
            if (!is_same(&other.identity, &last->identity))
                continue;
            seen = true;
            if (tk_span_is_last(span) ||
                (span->end >= last->span.end && !tk_span_is_last(&last->span)))
                *last = other;
        }
    }
    return seen;
}

/* A thread's own call is in every chunk up to its end, which may be hours on. */
static void follow_on_thread(struct tk_worker *worker, struct sighting *last) {
    size_t absent = worker->selection->store->chunks.count;
    for (size_t reach = 1; !tk_span_is_last(&last->span) && last->chunk + 1 < absent;) {
        size_t next = last->chunk + TK_MIN(reach, (absent - last->chunk) / 2);
        if (!follow_in(worker, next, last) || last->chunk != next)
            absent = next;
        reach = TK_MIN(reach * 2, absent);
    }
}

static void follow_on_fiber(struct tk_worker *worker, struct sighting *last) {
    const struct tk_store *store = worker->selection->store;
    for (size_t i = last->chunk; i < store->chunks.count && !tk_span_is_last(&last->span); i++)
        if (store->chunks.items[i].sections & TK_FIBER_SECTIONS)
            follow_in(worker, i, last);
}

struct gathering {
    const struct identity *identity;
    tracekit_call *call;
    TK_ARRAY(tracekit_attachment) attachments;
};

static bool is_attached(struct tk_worker *worker, const struct tk_record *record,
                        const struct identity *identity) {
    if ((record->kind != TK_RECORD_SCOPE_VALUE && record->kind != TK_RECORD_SCOPE_TEXT) ||
        record->scope != identity->site || (identity->thread && identity->thread != record->thread))
        return false;
    const struct tk_track *track;
    const struct tk_span *span = tk_span_of(worker, record, &track);
    struct sighting owner = span ? sight(worker, track, span) : (struct sighting){0};
    return span && is_same(&owner.identity, identity);
}

static bool read_notes(struct tk_worker *worker) {
    return tk_worker_section(worker, TK_TOPIC_NOTES);
}

static bool gather_attachments(struct tk_worker *worker) {
    struct gathering *gathering = worker->context;
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_NOTES);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        if (!is_attached(worker, &record, gathering->identity))
            continue;
        tracekit_attachment attachment = {record.time, record.kind == TK_RECORD_SCOPE_TEXT, 0, ""};
        if (attachment.is_text)
            attachment.text =
                tk_arena_copy(tk_result_arena(gathering->call), record.text, record.text_size);
        else
            memcpy(&attachment.value, record.fields, sizeof attachment.value);
        if (!attachment.text || !tk_push(&gathering->attachments, attachment))
            return false;
    }
    return true;
}

static int compare_attachments(const void *a, const void *b) {
    return TK_COMPARE(((const tracekit_attachment *)a)->time_ns,
                      ((const tracekit_attachment *)b)->time_ns);
}

static bool list_attachments(const struct tk_selection *everything, const struct identity *identity,
                             tracekit_call *call) {
    struct tk_selection life = *everything;
    life.begin = call->begin_ns;
    life.end = tk_later_by(call->end_ns, 1);
    struct gathering gathering = {identity, call, {0}};
    bool ok = tk_scan(&life, &(struct tk_scan){.sections = TK_SECTION_BIT(TK_TOPIC_NOTES),
                                               .context = &gathering,
                                               .visit = read_notes,
                                               .commit = gather_attachments});
    if (call->on_fiber)
        tk_sort(&gathering.attachments, compare_attachments);
    call->attachments = gathering.attachments.items;
    call->attachment_count = gathering.attachments.count;
    return tk_result_adopt(call, gathering.attachments.items) && ok;
}

static bool describe(const struct tk_selection *selection, const struct sighting *first,
                     tracekit_call *call) {
    call->site = (tracekit_site){0, 0, 0, "", "", "", ""};
    if (!first->found)
        return true;
    struct tk_selection everything = tk_select_everything(selection);
    struct tk_worker worker;
    if (!tk_worker_open(&worker, &everything))
        return false;
    struct sighting last = *first;
    (last.identity.thread ? follow_on_thread : follow_on_fiber)(&worker, &last);
    if (!tk_worker_close(&worker))
        return false;
    uint64_t running_ns = last.past.running_ns + last.span.end - last.span.begin;
    *call = (tracekit_call){
        .found = true,
        .open = !tk_span_is_last(&last.span),
        .on_fiber = !last.identity.thread,
        .fiber = last.identity.fiber,
        .site = tk_public_site(selection, last.span.site),
        .thread = first->thread,
        .depth = first->span.depth,
        .begin_ns = last.past.first_begin,
        .end_ns = last.span.end,
        .running_ns = running_ns,
        .self_ns = tk_earlier_by(running_ns, last.past.children_ns + last.span.children_ns),
        .suspended_ns = tk_earlier_by(last.span.end - last.past.first_begin, running_ns)};
    return list_attachments(&everything, &last.identity, call);
}

static bool look_at(const struct tk_selection *selection, const struct tk_record *place,
                    uint32_t depth, struct sighting *sighting) {
    const struct tk_store *store = selection->store;
    size_t chunk = tk_chunk_after(store, place->time);
    if (chunk && chunk == store->chunks.count && tk_last(&store->chunks).end == place->time)
        chunk--;
    if (chunk == store->chunks.count || store->chunks.items[chunk].begin > place->time)
        return true;
    struct tk_worker worker;
    if (!tk_worker_open(&worker, selection))
        return false;
    tk_worker_move(&worker, &store->chunks.items[chunk]);
    const struct tk_track *track;
    const struct tk_span *span = tk_span_of(&worker, place, &track);
    while (span && span->depth > depth)
        span = &track->spans.items[span->parent];
    if (span && (span->depth == depth || depth == TRACEKIT_INNERMOST))
        *sighting = sight(&worker, track, span);
    return tk_worker_close(&worker);
}

const tracekit_call *tracekit_get_call(tracekit_profile *profile, uint32_t thread, uint64_t time_ns,
                                       uint32_t depth, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, &(tracekit_query){.threads = &thread, .thread_count = 1},
                   error))
        return NULL;
    const struct tk_record place = {.thread = thread, .time = time_ns};
    struct sighting sighting = {0};
    tracekit_call *call = tk_result_new(sizeof *call);
    return tk_answer(&selection, call,
                     call && look_at(&selection, &place, depth, &sighting) &&
                         describe(&selection, &sighting, call));
}

struct search {
    tracekit_search kind;
    struct tk_map sites; /* that have the name */
    struct sighting best;
};

static bool beats(tracekit_search kind, const struct tk_span *span, uint64_t earlier_ns,
                  const struct sighting *best) {
    uint64_t length = earlier_ns + span->end - span->begin;
    uint64_t best_length = best->past.running_ns + best->span.end - best->span.begin;
    if (!best->found || (kind == TRACEKIT_FIND_LONGEST && length != best_length))
        return !best->found || length > best_length;
    return kind == TRACEKIT_FIND_LAST ? span->end > best->span.end : span->end < best->span.end;
}

static bool search_chunk(struct tk_worker *worker) {
    const struct search *search = worker->context;
    struct sighting *best = worker->state;
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        TK_EACH (span, &track->spans)
            if (tk_map_get(&search->sites, span->site) && tk_span_is_last(span) &&
                tk_selects_time(worker->selection, tk_call_instant(track, span)) &&
                beats(search->kind, span, tk_span_past(track, span).running_ns, best))
                *best = sight(worker, track, span);
    return true;
}

static bool keep_best(struct tk_worker *worker) {
    struct search *search = worker->context;
    const struct sighting *own = worker->state;
    if (own->found && beats(search->kind, &own->span, own->past.running_ns, &search->best))
        search->best = *own;
    return true;
}

/* The first or last is mostly near its end of the range, so it is sought in ever longer steps. */
static bool run_search(const struct tk_selection *selection, const char *name,
                       struct search *search) {
    TK_EACH (site, &selection->dictionary->sites)
        if (name && strcmp(tk_site_name(selection, site->id), name) == 0 &&
            !tk_map_put(&search->sites, site->id, 1))
            return false;
    const struct tk_scan scan = {.sections = TK_SECTION_BIT(TK_SECTION_SCOPES),
                                 .state_size = sizeof(struct sighting),
                                 .context = search,
                                 .visit = search_chunk,
                                 .finish = keep_best};
    size_t first, end, step = search->kind == TRACEKIT_FIND_LONGEST ? SIZE_MAX : 1;
    tk_selected_chunks(selection, &first, &end);
    for (; search->sites.count && first < end && !search->best.found; step *= 2) {
        step = TK_MIN(step, end - first);
        size_t from = search->kind == TRACEKIT_FIND_LAST ? end - step : first;
        if (!tk_scan_chunks(selection, &scan, from, from + step))
            return false;
        if (search->kind == TRACEKIT_FIND_LAST)
            end -= step;
        else
            first += step;
    }
    return true;
}

const tracekit_call *tracekit_find_call(tracekit_profile *profile, const tracekit_query *query,
                                        const char *name, tracekit_search kind,
                                        tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct search search = {.kind = kind};
    tracekit_call *call = tk_result_new(sizeof *call);
    bool ok =
        call && run_search(&selection, name, &search) && describe(&selection, &search.best, call);
    tk_map_free(&search.sites);
    return tk_answer(&selection, call, ok);
}
