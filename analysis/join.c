/* Finds the scope that was open when a record was made. */
#include "analysis/worker.h"

/* Tracks keep their room from chunk to chunk, which adds up if the busy thread keeps changing. */
enum { MAX_RETAINED_SPANS = 1 << 18, MAX_TIES = 64 };

static void free_tracks(struct tk_join *join) {
    TK_EACH (entry, &join->tracks)
        tk_track_free(&entry->track);
    tk_array_free(&join->tracks);
}

void tk_join_free(struct tk_join *join) {
    free_tracks(join);
    tk_array_free(&join->section);
    tk_map_free(&join->by_thread);
}

static void load(struct tk_worker *worker, struct tk_join *join,
                 const struct tk_store_chunk *chunk) {
    size_t retained = 0;
    TK_EACH (entry, &join->tracks)
        retained += entry->track.spans.capacity;
    if (retained > MAX_RETAINED_SPANS)
        free_tracks(join);
    join->chunk = chunk;
    tk_map_clear(&join->by_thread);
    tk_worker_read(worker, chunk, TK_SECTION_SCOPES, &join->section);
    if (!join->section.count)
        return;
    struct tk_track_reader reader;
    tk_track_reader_init(&reader, &join->section, chunk->begin, chunk->end);
    size_t count = 0;
    errno = 0;
    for (uint32_t thread; !reader.failed && (thread = tk_track_next(&reader)); count++) {
        if (!tk_extend(&join->tracks, count + 1) ||
            !tk_map_put(&join->by_thread, thread, count + 1)) {
            reader.failed = true;
            break;
        }
        join->tracks.items[count].reader = reader;
        join->tracks.items[count].decoded = false;
    }
    if (reader.failed)
        tk_worker_note_failure(worker, chunk, TK_SECTION_SCOPES);
}

static const struct tk_store_chunk *chunk_at(const struct tk_worker *worker, uint64_t time) {
    const struct tk_store *store = worker->selection->store;
    if (time >= worker->chunk->begin && time <= worker->chunk->end)
        return worker->chunk;
    size_t index = tk_chunk_after(store, time);
    bool held = index < store->chunks.count && store->chunks.items[index].begin <= time;
    return held ? &store->chunks.items[index] : NULL;
}

static struct tk_join *join_for(struct tk_worker *worker, const struct tk_store_chunk *chunk) {
    struct tk_worker_scratch *scratch = worker->scratch;
    /* The first is for the worker's own chunk, so that most scans fill no other. */
    struct tk_join *join = &scratch->joins[0], *others = &scratch->joins[1];
    if (chunk != worker->chunk) {
        bool second = others[1].chunk == chunk ||
                      (others[0].chunk != chunk && others[1].last_use < others[0].last_use);
        join = &others[second];
        join->last_use = ++scratch->join_uses;
    }
    if (join->chunk != chunk)
        load(worker, join, chunk);
    return join;
}

static struct tk_join_track *track_for(struct tk_worker *worker, const struct tk_record *record) {
    const struct tk_store_chunk *chunk = chunk_at(worker, record->time);
    if (!chunk || !(chunk->sections & TK_SECTION_BIT(TK_SECTION_SCOPES)))
        return NULL;
    struct tk_join *join = join_for(worker, chunk);
    uint64_t known = tk_map_get(&join->by_thread, record->thread);
    struct tk_join_track *entry = known ? &join->tracks.items[known - 1] : NULL;
    if (entry && !entry->decoded) {
        entry->decoded = true;
        entry->hint = 0;
        errno = 0;
        if (!tk_track_decode(&entry->reader, &entry->track)) {
            entry->track.spans.count = 0;
            tk_worker_note_failure(worker, chunk, TK_SECTION_SCOPES);
        }
    }
    return entry;
}

/* Records mostly come in time order, so the search gallops on from the last answer. */
static size_t count_begun(struct tk_join_track *entry, uint64_t time) {
    const struct tk_span *spans = entry->track.spans.items;
    size_t count = entry->track.spans.count, from = entry->hint, reach = 1;
    if (from && spans[from - 1].begin > time) {
        reach = from;
        from = 0;
    }
    while (from + reach <= count && spans[from + reach - 1].begin <= time) {
        from += reach;
        reach *= 2;
    }
    size_t left = TK_MIN(reach - 1, count - from);
    return entry->hint = from + TK_FIRST_WHERE(i, left, spans[from + i].begin > time);
}

static const struct tk_span *parent_of(const struct tk_track *track, const struct tk_span *span) {
    return span->parent == TK_NO_PARENT ? NULL : &track->spans.items[span->parent];
}

/* The clock is too coarse to order a record and the edges that share its time, but a record that
 * knows its scope and depth settles it. */
static const struct tk_span *named_by(const struct tk_track *track, size_t begun,
                                      const struct tk_record *record) {
    for (size_t tries = 0; begun-- > 0 && tries < MAX_TIES; tries++) {
        const struct tk_span *span = &track->spans.items[begun];
        while (span && span->depth >= record->depth)
            span = parent_of(track, span);
        if (span && span->depth + 1u == record->depth && span->site == record->scope &&
            span->end >= record->time)
            return span;
        if (track->spans.items[begun].begin < record->time)
            break;
    }
    return NULL;
}

const struct tk_span *tk_span_of(struct tk_worker *worker, const struct tk_record *record,
                                 const struct tk_track **track) {
    struct tk_join_track *entry = track_for(worker, record);
    *track = entry ? &entry->track : NULL;
    size_t begun = entry ? count_begun(entry, record->time) : 0;
    if (!begun)
        return NULL;
    const struct tk_span *span = record->depth ? named_by(*track, begun, record) : NULL;
    if (span)
        return span;
    span = &entry->track.spans.items[begun - 1];
    while (span && span->end <= record->time && !(span->flags & TK_SPAN_CONTINUES))
        span = parent_of(*track, span);
    return span;
}
