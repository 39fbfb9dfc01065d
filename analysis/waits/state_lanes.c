/* Running and waiting, as a lane of spans for each thread. */
#include "analysis/waits/schedule.h"

struct lane_builder {
    TK_ARRAY(tracekit_state_span) spans;
    uint64_t resolution;
};

static bool joins_last(const struct lane_builder *lane, uint64_t begin, uint64_t end) {
    if (!lane->spans.count)
        return false;
    const tracekit_state_span *last = &tk_last(&lane->spans);
    return last->end_ns == begin && last->end_ns - last->begin_ns < lane->resolution &&
           end - begin < lane->resolution;
}

static bool add_piece(struct lane_builder *lane, const struct tk_piece *piece, uint64_t begin,
                      uint64_t end) {
    if (!joins_last(lane, begin, end) &&
        !tk_push(&lane->spans, (tracekit_state_span){.begin_ns = begin, .cpu = piece->cpu}))
        return false;
    tracekit_state_span *span = &tk_last(&lane->spans);
    span->end_ns = end;
    span->cpu = span->cpu == piece->cpu ? span->cpu : -1;
    tk_split_add_piece(&span->split, piece, end - begin);
    return true;
}

static bool build_lane(const struct tk_selection *selection,
                       const struct tk_scheduled_thread *thread, struct lane_builder *lane) {
    for (const struct tk_piece *piece = tk_piece_at(&thread->pieces, selection->begin);
         piece->begin < selection->end; piece++) {
        uint64_t begin = TK_MAX(piece->begin, selection->begin);
        uint64_t end = TK_MIN(piece[1].begin, selection->end);
        if (piece->state != TRACEKIT_THREAD_UNKNOWN && begin < end &&
            !add_piece(lane, piece, begin, end))
            return false;
    }
    TK_EACH (span, &lane->spans)
        for (unsigned state = 0; state < TRACEKIT_THREAD_STATES; state++)
            if (span->split.ns[state] > span->split.ns[span->state])
                span->state = (tracekit_thread_state)state;
    return true;
}

static bool fill(const struct tk_selection *selection, uint64_t resolution,
                 tracekit_state_lanes *result) {
    const struct tk_schedule *schedule = tk_schedule_of(selection);
    tracekit_state_lane *lanes =
        schedule ? tk_result_array(result, schedule->threads.count + 1, sizeof *lanes) : NULL;
    if (!lanes)
        return false;
    result->precision = schedule->precision;
    result->lanes = lanes;
    for (size_t i = 0; i < schedule->threads.count; i++) {
        const struct tk_scheduled_thread *thread = &schedule->threads.items[i];
        struct lane_builder lane = {.resolution = resolution};
        bool ok = !tk_selects_thread(selection, thread->id) || build_lane(selection, thread, &lane);
        if (!tk_result_adopt(result, lane.spans.items) || !ok)
            return false;
        if (lane.spans.count)
            lanes[result->count++] =
                (tracekit_state_lane){thread->id, lane.spans.items, lane.spans.count};
    }
    return true;
}

const tracekit_state_lanes *tracekit_get_state_lanes(tracekit_profile *profile,
                                                     const tracekit_query *query,
                                                     uint64_t resolution_ns,
                                                     tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_state_lanes *result = tk_result_new(sizeof *result);
    return tk_answer(&selection, result, result && fill(&selection, resolution_ns, result));
}
