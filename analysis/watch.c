#include "analysis/watch.h"

struct watching {
    const struct tk_watch *watch;
    const struct tk_store *store;
    size_t chunk;      /* the next that may follow a gap */
    uint64_t next_gap; /* none begins before this */
};

static bool pass_gaps(struct watching *watching, uint64_t time) {
    const struct tk_store *store = watching->store;
    const struct tk_watch *watch = watching->watch;
    for (size_t at; (at = watching->chunk) < store->chunks.count; watching->chunk++) {
        const struct tk_store_chunk *chunk = &store->chunks.items[at];
        if (at ? tk_chunk_follows(store, at) : !chunk->begin)
            continue;
        watching->next_gap = at ? chunk[-1].end : 0;
        if (watching->next_gap > time)
            return true;
        if (!watch->on_break(watch->walk.context, TK_BREAK_GAP, watching->next_gap, chunk->begin))
            return false;
    }
    watching->next_gap = UINT64_MAX;
    return true;
}

static bool visit(void *context, const struct tk_record *record, uint32_t path) {
    struct watching *watching = context;
    const struct tk_watch *watch = watching->watch;
    if (record->time >= watching->next_gap && !pass_gaps(watching, record->time))
        return false;
    if (watch->walk.topics & TK_SECTION_BIT(TK_TOPIC_OF(record->kind)))
        return watch->walk.visit(watch->walk.context, record, path);
    if (record->kind != TK_RECORD_PAUSE && record->kind != TK_RECORD_LOST_EVENTS)
        return true;
    enum tk_break kind = record->kind == TK_RECORD_LOST_EVENTS ? TK_BREAK_LOSS
                         : record->fields[0]                   ? TK_BREAK_PAUSE
                                                               : TK_BREAK_RESUME;
    return watch->on_break(watch->walk.context, kind, record->time, record->time);
}

static bool has_any(const struct tk_store *store, uint32_t topics) {
    for (size_t i = 0; i < store->chunks.count; i++)
        if (store->chunks.items[i].sections & topics & ~TK_SECTION_BIT(TK_TOPIC_FRAMES))
            return true;
    return false;
}

bool tk_watch(const struct tk_selection *selection, uint64_t begin, uint64_t end,
              const struct tk_watch *watch) {
    if (!has_any(selection->store, watch->walk.topics))
        return true;
    struct tk_selection watched = *selection;
    watched.begin = begin;
    watched.end = end;
    watched.threads = NULL;
    struct watching watching = {watch, selection->store, 0, 0};
    struct tk_walk walk = watch->walk;
    walk.topics |= TK_SECTION_BIT(TK_TOPIC_NOTES) | TK_SECTION_BIT(TK_TOPIC_FAULTS);
    walk.context = &watching;
    walk.visit = visit;
    return tk_walk(&watched, &walk) && pass_gaps(&watching, end - (end > 0));
}
