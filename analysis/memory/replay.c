#include "analysis/memory/replay.h"

#include "analysis/watch.h"
#include "base/log.h"

#include <string.h>
#include <strings.h>

#define NOT_CHOSEN UINT32_MAX

enum { BATCH_EVENTS = 512 };

bool tk_find_pool(const struct tk_selection *selection, const char *typed, const char **pool) {
    *pool = typed && !strcasecmp(typed, TK_HEAP_POOL_NAME) ? TK_HEAP_POOL_NAME : NULL;
    if (!typed || !strcmp(typed, TK_HEAP_POOL_NAME))
        return true;
    for (size_t i = 0; i < selection->dictionary->sites.count; i++) {
        const char *name = tk_site_name(selection, selection->dictionary->sites.items[i].id);
        if (!strcmp(name, typed) || (!*pool && !strcasecmp(name, typed)))
            *pool = name;
    }
    return *pool ||
           tk_fail(selection->error,
                   "the profile has no pool named \"%s\"; `tracekit memory` lists them", typed);
}

/* The heap keeps addresses of its own, even beside a macro's pool of the same name. */
static bool look_up_pool(struct tk_replay *replay, uint32_t site) {
    uint32_t number = tk_name_row(&replay->pools, replay->selection, site);
    if (number > TK_MAX_SITES)
        return tk_fail(replay->selection->error, "the profile names too many pools");
    if (!number || !tk_extend(&replay->heap.pools, number))
        return false;
    bool chosen = !replay->pool ||
                  !strcmp(tk_row_name(&replay->pools, number - 1, TK_HEAP_POOL_NAME), replay->pool);
    replay->last_site = site;
    replay->last_pool = chosen ? number - 1 : NOT_CHOSEN;
    return true;
}

static bool flush(struct tk_replay *replay) {
    size_t count = replay->batch.count;
    replay->batch.count = 0;
    return tk_heap_apply(&replay->heap, replay->batch.items, count);
}

/* A pause hides allocations alone. The other breaks hide frees too. */
static bool on_break(void *context, enum tk_break kind, uint64_t begin, uint64_t end) {
    struct tk_replay *replay = context;
    if (!flush(replay))
        return false;
    uint64_t *blind_until = &replay->heap.blind_until;
    if (kind == TK_BREAK_RESUME || *blind_until != UINT64_MAX)
        *blind_until = kind == TK_BREAK_PAUSE ? UINT64_MAX : TK_MAX(end, 1);
    replay->lost_events |= kind == TK_BREAK_LOSS;
    return kind == TK_BREAK_PAUSE || kind == TK_BREAK_RESUME ||
           tk_heap_lose_track(&replay->heap, begin);
}

static bool visit(void *context, const struct tk_record *record, uint32_t path) {
    struct tk_replay *replay = context;
    if (!tk_is_allocation(record) &&
        (record->kind < TK_RECORD_FREE || record->kind > TK_RECORD_POOL_RESET))
        return true;
    uint32_t site = (uint32_t)record->fields[0];
    if (site != replay->last_site && !look_up_pool(replay, site))
        return false;
    const struct tk_heap_event event = {.time = record->time,
                                        .address = record->fields[1],
                                        .size = record->fields[2],
                                        .interval = (uint32_t)record->fields[3],
                                        .site = site,
                                        .pool = replay->last_pool,
                                        .thread = record->thread,
                                        .scope = record->scope,
                                        .path = path,
                                        .kind = record->kind};
    return event.pool == NOT_CHOSEN || (tk_push(&replay->batch, event) &&
                                        (replay->batch.count < BATCH_EVENTS || flush(replay)));
}

bool tk_replay(struct tk_replay *replay) {
    const struct tk_selection *selection = replay->selection;
    const char *start = tk_dictionary_property(selection->dictionary, "start");
    if (replay->begin || !start || strcmp(start, "launch") != 0)
        replay->heap.blind_until = TK_MAX(replay->begin, 1);
    replay->last_site = UINT64_MAX;
    const struct tk_watch watch = {.walk = {.topics = TK_SECTION_BIT(TK_TOPIC_MEMORY),
                                            .context = replay,
                                            .paths = replay->paths,
                                            .path_parts = replay->path_parts,
                                            .pathless_kinds = (uint16_t)~1,
                                            .visit = visit},
                                   .on_break = on_break};
    if (!(tk_watch(selection, replay->begin, replay->end, &watch) && flush(replay)) &&
        !replay->satisfied)
        return false;
    replay->lost_events |= tk_store_damaged_sections(selection->store) > 0;
    return tk_heap_finish(&replay->heap, TK_MIN(replay->end, tk_profile_end(selection)));
}

void tk_replay_free(struct tk_replay *replay) {
    tk_heap_free(&replay->heap);
    tk_array_free(&replay->batch);
    tk_name_rows_free(&replay->pools);
}
