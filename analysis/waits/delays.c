/* The waits in a stretch of time, one by one. */
#include "analysis/waits/delays.h"

#include "analysis/cache.h"
#include "analysis/waits/lock_replay.h"
#include "analysis/waits/schedule.h"

struct wait_index {
    TK_ARRAY(struct tk_lock_use) waits; /* by beginning */
    uint64_t longest;
};

static bool keep_wait(void *context, const struct tk_lock_use *wait) {
    struct wait_index *index = context;
    index->longest = TK_MAX(index->longest, wait->end - wait->begin);
    return tk_push(&index->waits, *wait);
}

static int earliest_first(const void *left, const void *right) {
    const struct tk_lock_use *a = left, *b = right;
    return a->begin != b->begin ? TK_COMPARE(a->begin, b->begin)
                                : TK_COMPARE(a->user.thread, b->user.thread);
}

static void free_index(void *built) {
    struct wait_index *index = built;
    tk_array_free(&index->waits);
    free(index);
}

static void *build_index(const struct tk_selection *whole, uint64_t variant) {
    (void)variant;
    struct wait_index *index = calloc(1, sizeof *index);
    if (!index)
        return NULL;
    if (!tk_replay_locks(whole,
                         &(struct tk_lock_observer){.context = index, .waited = keep_wait})) {
        free_index(index);
        return NULL;
    }
    tk_sort(&index->waits, earliest_first);
    return index;
}

/* Calls a function for each wait of the selection's threads that overlaps its range. */
static bool each_wait(const struct tk_selection *selection, void *context,
                      bool (*visit)(void *context, const struct tk_selection *selection,
                                    const struct tk_lock_use *wait)) {
    const struct wait_index *index = tk_cached(selection, build_index, free_index, 0);
    if (!index)
        return false;
    uint64_t earliest = tk_earlier_by(selection->begin, index->longest);
    size_t past =
        TK_FIRST_WHERE(at, index->waits.count, index->waits.items[at].begin >= selection->end);
    for (size_t i =
             TK_FIRST_WHERE(at, index->waits.count, index->waits.items[at].begin >= earliest);
         i < past; i++) {
        const struct tk_lock_use *wait = &index->waits.items[i];
        if (tk_lock_use_is_selected(selection, wait) && !visit(context, selection, wait))
            return false;
    }
    return true;
}

static bool add_lock_delay(void *context, const struct tk_selection *selection,
                           const struct tk_lock_use *wait) {
    struct tk_delays *delays = context;
    uint64_t begin = TK_MAX(wait->begin, selection->begin), end = TK_MIN(wait->end, selection->end);
    return begin >= end ||
           tk_push(delays, (struct tk_delay){TK_DELAY_LOCK, wait->user.thread, begin, end,
                                             end - begin, wait->user.site, wait->user.scope,
                                             wait->holder.thread, wait->holder.scope});
}

static bool add_thread_delays(const struct tk_scheduled_thread *thread, uint64_t begin,
                              uint64_t end, struct tk_delays *delays) {
    for (const struct tk_piece *piece = tk_piece_at(&thread->pieces, begin); begin < end;
         begin = (++piece)->begin) {
        struct tk_delay delay = {
            .thread = thread->id, .begin = begin, .end = TK_MIN(end, piece[1].begin)};
        tracekit_time_split split = {0};
        tk_split_add_piece(&split, piece, delay.end - begin);
        const uint64_t lengths[] = {[TK_DELAY_BLOCKED] = split.ns[TRACEKIT_THREAD_BLOCKED],
                                    [TK_DELAY_PREEMPTED] = split.ns[TRACEKIT_THREAD_PREEMPTED],
                                    [TK_DELAY_OFF_CPU] = split.ns[TRACEKIT_THREAD_OFF_CPU]};
        for (unsigned kind = 0; kind < TK_LENGTH(lengths); kind++) {
            delay.kind = (enum tk_delay_kind)kind;
            delay.ns = lengths[kind];
            if (delay.ns && !tk_push(delays, delay))
                return false;
        }
    }
    return true;
}

bool tk_delays_between(const struct tk_selection *selection, uint64_t begin, uint64_t end,
                       struct tk_delays *delays) {
    struct tk_selection window = *selection;
    window.begin = begin;
    window.end = end;
    const struct tk_schedule *schedule = tk_schedule_of(selection);
    if (!schedule || !each_wait(&window, delays, add_lock_delay))
        return false;
    for (size_t i = 0; i < schedule->threads.count; i++)
        if (tk_selects_thread(selection, schedule->threads.items[i].id) &&
            !add_thread_delays(&schedule->threads.items[i], begin, end, delays))
            return false;
    return true;
}

struct wait_list {
    const struct tk_lock_use **items;
    size_t count, capacity;
};

static bool list_wait(void *context, const struct tk_selection *selection,
                      const struct tk_lock_use *wait) {
    (void)selection;
    struct wait_list *list = context;
    return tk_push(list, wait);
}

static int worst_first(const void *left, const void *right) {
    const struct tk_lock_use *a = *(const struct tk_lock_use *const *)left,
                             *b = *(const struct tk_lock_use *const *)right;
    int order = a->unfinished != b->unfinished ? TK_COMPARE(b->unfinished, a->unfinished)
                                               : TK_COMPARE(b->end - b->begin, a->end - a->begin);
    return order ? order : earliest_first(a, b);
}

static const char *name_or_empty(const struct tk_selection *selection, uint32_t site) {
    return site ? tk_site_name(selection, site) : "";
}

static bool publish(const struct tk_selection *selection, struct wait_list *list, size_t limit,
                    tracekit_lock_waits *result) {
    size_t count = limit ? TK_MIN(limit, list->count) : list->count;
    tracekit_lock_wait_span *rows = tk_result_array(result, count + 1, sizeof *rows);
    tk_sort(list, worst_first);
    for (size_t i = 0; rows && i < count; i++) {
        const struct tk_lock_use *wait = list->items[i];
        rows[i] =
            (tracekit_lock_wait_span){.begin_ns = wait->begin,
                                      .end_ns = wait->end,
                                      .lock = name_or_empty(selection, wait->user.site),
                                      .scope = name_or_empty(selection, wait->user.scope),
                                      .address = wait->address,
                                      .thread = wait->user.thread,
                                      .holder = wait->holder.thread,
                                      .holder_scope = name_or_empty(selection, wait->holder.scope),
                                      .unfinished = wait->unfinished};
    }
    *result = (tracekit_lock_waits){list->count, rows, count};
    return rows;
}

const tracekit_lock_waits *tracekit_get_lock_waits(tracekit_profile *profile,
                                                   const tracekit_query *query, size_t limit,
                                                   tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct wait_list list = {0};
    tracekit_lock_waits *result = tk_result_new(sizeof *result);
    bool ok = result && each_wait(&selection, &list, list_wait) &&
              publish(&selection, &list, limit, result);
    tk_array_free(&list);
    return tk_answer(&selection, result, ok);
}
