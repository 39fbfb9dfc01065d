#include "analysis/waits/schedule.h"

#include "analysis/cache.h"
#include "analysis/watch.h"
#include "format/sample_records.h"

static struct tk_piece unknown_from(uint64_t time) {
    return (struct tk_piece){.begin = time, .cpu = -1, .state = TRACEKIT_THREAD_UNKNOWN};
}

static bool append(struct tk_scheduled_thread *thread, struct tk_piece piece) {
    struct tk_pieces *pieces = &thread->pieces;
    thread->has_reading = false;
    piece.begin = TK_MIN(TK_MAX(piece.begin, tk_last(pieces).begin), UINT64_MAX - 1);
    if (tk_last(pieces).begin == piece.begin)
        pieces->count--;
    return tk_push(pieces, piece);
}

static struct tk_scheduled_thread *thread_of(struct tk_schedule *schedule, uint32_t id) {
    uint64_t number = tk_map_get(&schedule->indexes, id);
    if (number)
        return &schedule->threads.items[number - 1];
    if (!tk_push(&schedule->threads, (struct tk_scheduled_thread){.id = id}))
        return NULL;
    struct tk_scheduled_thread *thread = &tk_last(&schedule->threads);
    return tk_push(&thread->pieces, unknown_from(0)) &&
                   tk_map_put(&schedule->indexes, id, schedule->threads.count)
               ? thread
               : NULL;
}

static uint16_t share_of(uint64_t before, uint64_t after, uint64_t length, unsigned most) {
    double share = after > before ? (double)(after - before) / (double)length * UINT16_MAX : 0;
    return (uint16_t)(share < most ? share + 0.5 : most);
}

static bool add_reading(struct tk_scheduled_thread *thread, uint64_t time,
                        const struct tk_thread_time *reading) {
    struct tk_piece *piece = &tk_last(&thread->pieces);
    if (thread->has_reading && time > piece->begin) {
        uint64_t length = time - piece->begin;
        piece->mixed = true;
        piece->state = reading->has_preempted ? TRACEKIT_THREAD_BLOCKED : TRACEKIT_THREAD_OFF_CPU;
        piece->running = share_of(thread->running_ns, reading->running_ns, length, UINT16_MAX);
        piece->preempted = share_of(thread->preempted_ns, reading->preempted_ns, length,
                                    UINT16_MAX - piece->running);
    }
    if (!append(thread, unknown_from(time)))
        return false;
    thread->has_reading = true;
    thread->running_ns = reading->running_ns;
    thread->preempted_ns = reading->preempted_ns;
    return true;
}

static bool visit(void *context, const struct tk_record *record, uint32_t path) {
    (void)path;
    struct tk_schedule *schedule = context;
    struct tk_scheduled_thread *thread = thread_of(schedule, record->thread);
    if (!thread)
        return false;
    struct tk_switch change;
    struct tk_thread_time reading;
    if (tk_decode_switch(record, &change)) {
        static const uint8_t states[] = {[TK_SWITCH_IN] = TRACEKIT_THREAD_RUNNING,
                                         [TK_SWITCH_BLOCKED] = TRACEKIT_THREAD_BLOCKED,
                                         [TK_SWITCH_PREEMPTED] = TRACEKIT_THREAD_PREEMPTED};
        return append(thread,
                      (struct tk_piece){.begin = record->time,
                                        .cpu = (int16_t)(change.cpu <= INT16_MAX ? change.cpu : -1),
                                        .state = states[change.type]});
    }
    if (tk_decode_thread_time(record, &reading))
        return add_reading(thread, record->time, &reading);
    return record->kind != TK_RECORD_SWITCHES_LOST ||
           append(thread, unknown_from(tk_last(&thread->pieces).begin));
}

static bool on_break(void *context, enum tk_break kind, uint64_t begin, uint64_t end) {
    (void)end;
    struct tk_schedule *schedule = context;
    if (kind != TK_BREAK_GAP && kind != TK_BREAK_PAUSE)
        return true;
    TK_EACH (thread, &schedule->threads)
        if ((thread->has_reading || tk_last(&thread->pieces).state != TRACEKIT_THREAD_UNKNOWN) &&
            !append(thread, unknown_from(begin)))
            return false;
    return true;
}

static int by_id(const void *a, const void *b) {
    return TK_COMPARE(((const struct tk_scheduled_thread *)a)->id,
                      ((const struct tk_scheduled_thread *)b)->id);
}

/* A thread has only readings of its CPU time until its switches are being recorded, so a little
 * mixed time does not make the whole coarse. */
static tracekit_precision judge_precision(const struct tk_schedule *schedule) {
    double known = 0, mixed = 0;
    for (size_t i = 0; i < schedule->threads.count; i++) {
        const struct tk_pieces *pieces = &schedule->threads.items[i].pieces;
        for (const struct tk_piece *piece = pieces->items; piece < &tk_last(pieces); piece++) {
            double length = (double)(piece[1].begin - piece->begin);
            known += piece->state == TRACEKIT_THREAD_UNKNOWN ? 0 : length;
            mixed += piece->mixed ? length : 0;
        }
    }
    return known == 0           ? TRACEKIT_SPLIT_NONE
           : mixed > known / 10 ? TRACEKIT_SPLIT_COARSE
                                : TRACEKIT_SPLIT_EXACT;
}

static bool end_threads(const struct tk_selection *whole, struct tk_schedule *schedule) {
    tk_sort(&schedule->threads, by_id);
    for (size_t i = 0; i < schedule->threads.count; i++) {
        struct tk_scheduled_thread *thread = &schedule->threads.items[i];
        const struct tk_thread_info *info = tk_dictionary_thread(whole->dictionary, thread->id);
        if (!append(thread, unknown_from(info && info->end ? info->end : tk_profile_end(whole))) ||
            !tk_push(&thread->pieces, unknown_from(UINT64_MAX)) ||
            !tk_map_put(&schedule->indexes, thread->id, i + 1))
            return false;
    }
    schedule->precision = judge_precision(schedule);
    return true;
}

static void free_schedule(void *built) {
    struct tk_schedule *schedule = built;
    TK_EACH (thread, &schedule->threads)
        tk_array_free(&thread->pieces);
    tk_array_free(&schedule->threads);
    tk_map_free(&schedule->indexes);
    free(schedule);
}

static void *build_schedule(const struct tk_selection *whole, uint64_t variant) {
    (void)variant;
    struct tk_schedule *schedule = calloc(1, sizeof *schedule);
    const struct tk_watch watch = {
        {.topics = TK_SECTION_BIT(TK_TOPIC_SWITCHES), .context = schedule, .visit = visit},
        on_break};
    if (!schedule || (tk_watch(whole, 0, UINT64_MAX, &watch) && end_threads(whole, schedule)))
        return schedule;
    free_schedule(schedule);
    return NULL;
}

const struct tk_schedule *tk_schedule_of(const struct tk_selection *selection) {
    return tk_cached(selection, build_schedule, free_schedule, 0);
}

const struct tk_pieces *tk_pieces_of(const struct tk_schedule *schedule, uint32_t thread) {
    static struct tk_piece nothing[] = {{.cpu = -1, .state = TRACEKIT_THREAD_UNKNOWN},
                                        {.begin = UINT64_MAX}};
    static const struct tk_pieces unknown = {nothing, TK_LENGTH(nothing), 0};
    uint64_t number = tk_map_get(&schedule->indexes, thread);
    return number ? &schedule->threads.items[number - 1].pieces : &unknown;
}
