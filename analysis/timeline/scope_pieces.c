#include "analysis/fibers.h"
#include "analysis/profile.h"
#include "analysis/timeline/sources.h"
#include "analysis/worker.h"

/* A piece without length belongs to its instant; or, as the end of a longer one, to the one before.
 */
static inline bool is_shown(const struct tk_selection *selection, uint64_t begin, uint64_t end,
                            unsigned flags) {
    if (begin < end)
        return begin < selection->end && end > selection->begin;
    return tk_selects_time(selection, begin - (begin && flags & TK_SPAN_CONTINUED));
}

void tk_scope_pieces(struct tk_worker *worker, struct tk_lanes *lanes) {
    const struct tk_selection selection = *worker->selection;
    for (const struct tk_track *track; (track = tk_next_track(worker));) {
        struct tk_lane *lane = tk_lane_for(lanes, track->thread);
        if (!lane)
            return;
        TK_EACH (span, &track->spans)
            if (is_shown(&selection, span->begin, span->end, span->flags))
                tk_lane_add_span(lanes, lane, span->begin, span->end, span->site, span->depth,
                                 span->flags);
    }
}

bool tk_outline_pieces(struct tk_worker *worker, struct tk_lanes *lanes) {
    const struct tk_store_chunk *chunk = worker->chunk;
    uint64_t length = chunk->end - chunk->begin;
    const struct tk_outline *outline = NULL;
    if (lanes->resolution >= tk_step_of(length, TK_COARSE_OUTLINE_STEPS))
        outline = tk_worker_outline(worker, TK_SECTION_COARSE_OUTLINE);
    if (!outline && lanes->resolution >= tk_step_of(length, TK_FINE_OUTLINE_STEPS))
        outline = tk_worker_outline(worker, TK_SECTION_FINE_OUTLINE);
    if (!outline)
        return false;
    struct tk_lane *lane = NULL;
    TK_EACH (piece, outline) {
        if (!tk_selects_thread(worker->selection, piece->thread))
            continue;
        if ((!lane || lane->key != piece->thread) && !(lane = tk_lane_for(lanes, piece->thread)))
            break;
        tk_lane_add_finer(lanes, lane, *piece);
    }
    return true;
}

static bool hold_piece(const struct tk_selection *selection, struct tk_piece_scratch *scratch,
                       struct tk_outline_span piece) {
    return !is_shown(selection, piece.begin, piece.end, piece.flags) ||
           piece.depth >= TK_MAX_SCOPE_DEPTH || tk_push(&scratch->pieces, piece);
}

static bool hold_run(struct tk_worker *worker, struct tk_piece_scratch *scratch,
                     const struct tk_track *track, const struct tk_fiber_run *run) {
    size_t first = scratch->pieces.count;
    bool ok = hold_piece(worker->selection, scratch,
                         (struct tk_outline_span){.begin = run->begin,
                                                  .end = run->end,
                                                  .site = track->thread | TK_THREAD_LABEL,
                                                  .flags = run->flags});
    for (uint32_t i = 0; ok && i < run->span_count; i++) {
        const struct tk_span *span = &track->spans.items[run->first_span + i];
        ok = hold_piece(worker->selection, scratch,
                        (struct tk_outline_span){.begin = span->begin,
                                                 .end = span->end,
                                                 .site = span->site,
                                                 .depth = (uint16_t)(span->depth - run->depth + 1),
                                                 .flags = span->flags});
    }
    struct tk_held_run held = {run->fiber, first, scratch->pieces.count - first};
    return ok && tk_push(&scratch->order, tk_timed_run(run, scratch->runs.count)) &&
           tk_push(&scratch->runs, held);
}

/* A fiber's runs are spread over the threads' tracks, so they are held and put in order. */
void tk_fiber_pieces(struct tk_worker *worker, struct tk_piece_scratch *scratch,
                     struct tk_lanes *lanes) {
    scratch->order.count = scratch->runs.count = scratch->pieces.count = 0;
    for (const struct tk_track *track; (track = tk_next_track(worker));) {
        TK_EACH (run, &track->runs) {
            if (!is_shown(worker->selection, run->begin, run->end, run->flags))
                continue;
            struct tk_lane *lane = tk_lane_for(lanes, run->fiber);
            if (lane && *run->name && !lane->name)
                lane->name = tk_profile_text(worker->selection->profile, "%s", run->name);
            lanes->failed |= !hold_run(worker, scratch, track, run);
        }
    }
    lanes->failed |= !tk_sort_by_time(&scratch->order, &scratch->spare);
    for (size_t i = 0; !lanes->failed && i < scratch->order.count; i++) {
        const struct tk_held_run *run = &scratch->runs.items[scratch->order.items[i].value];
        struct tk_lane *lane = tk_lane_for(lanes, run->fiber);
        for (size_t at = run->first; lane && at < run->first + run->count; at++) {
            const struct tk_outline_span *piece = &scratch->pieces.items[at];
            tk_lane_add_span(lanes, lane, piece->begin, piece->end, piece->site, piece->depth,
                             piece->flags);
        }
    }
}
