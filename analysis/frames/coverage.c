#include "analysis/frames/coverage.h"

#include "analysis/frames/shares.h"
#include "analysis/search.h"
#include "base/log.h"

static bool has_range(const tracekit_query *query) {
    return query->begin_ns || query->end_ns || query->first_frame || query->frame_count;
}

static uint64_t newest_unbroken_begin(const struct tk_store *store, uint64_t time) {
    size_t index = TK_MIN(tk_chunk_after(store, time), store->chunks.count - 1);
    while (tk_chunk_follows(store, index))
        index--;
    return store->chunks.items[index].begin;
}

bool tk_fair_frames(const struct tk_selection *selection, struct tk_frames *frames,
                    tracekit_frame_coverage *coverage) {
    if (!tk_selected_frames(selection, frames))
        return false;
    *coverage = (tracekit_frame_coverage){.set = frames->set};
    if (!frames->count)
        return true;
    const tracekit_frame *last = &frames->items[frames->count - 1];
    if (selection->store->header.flags & TK_FILE_RING && !has_range(&selection->query)) {
        size_t old =
            tk_frame_after(frames, newest_unbroken_begin(selection->store, last->begin_ns));
        coverage->left_out = TK_MIN(old, frames->count - 1);
        frames->items += coverage->left_out;
        frames->count -= coverage->left_out;
    }
    uint64_t total = 0, longest = 0;
    for (const tracekit_frame *frame = frames->items; frame <= last; frame++) {
        total += tk_frame_length(frame);
        longest = TK_MAX(longest, tk_frame_length(frame));
    }
    coverage->first_frame = frames->items[0].number;
    coverage->last_frame = last->number;
    coverage->count = frames->count;
    coverage->mean_ns = (double)total / (double)frames->count;
    coverage->max_ns = (double)longest;
    return true;
}

bool tk_need_frames(const struct tk_selection *selection, const struct tk_frames *frames) {
    if (frames->count)
        return true;
    if (has_range(&selection->query))
        return tk_fail(selection->error, "no whole frame lies in this range; widen it");
    return tk_fail(selection->error,
                   "the profile has no frames; call TRACEKIT_FRAME() at the end of each one");
}

size_t tk_frame_numbered(const struct tk_frames *frames, uint64_t number) {
    return TK_FIRST_WHERE(i, frames->count, frames->items[i].number >= number);
}

/* Takes the frames that the profile holds out of a run. False if nothing is left. */
static bool leave_out_held(const struct tk_frames *all, tracekit_frame_stretch *run) {
    uint64_t count = run->count;
    bool held_longest = false;
    for (size_t i = tk_frame_numbered(all, run->first_frame);
         i < all->count && all->items[i].number - run->first_frame < count; i++) {
        uint64_t length = tk_frame_length(&all->items[i]);
        run->count--;
        run->total_ns -= TK_MIN(length, run->total_ns);
        /* The recorder and the reader may turn ticks into slightly different lengths. */
        held_longest |= length >= run->max_ns - run->max_ns / 64;
    }
    if (!run->count)
        return false;
    uint64_t mean = run->total_ns / run->count;
    run->max_ns = held_longest || run->count == 1 ? mean : TK_MAX(run->max_ns, mean);
    run->min_ns = run->count == 1 ? mean : TK_MIN(run->min_ns, mean);
    return true;
}

bool tk_list_dropped_frames(const struct tk_selection *selection, const struct tk_frames *all,
                            struct tk_dropped_frames *dropped) {
    *dropped = (struct tk_dropped_frames){0};
    for (size_t i = 0; i < selection->dictionary->history.count; i++) {
        const struct tk_frame_history *run = &selection->dictionary->history.items[i];
        tracekit_frame_stretch stretch = {run->first,    run->count,  run->begin,
                                          run->total_ns, run->min_ns, run->max_ns};
        if (tk_selects_time(selection, run->begin) && run->count <= UINT64_MAX - run->first &&
            strcmp(tk_site_name(selection, run->site), all->set) == 0 && !tk_push(dropped, stretch))
            return false;
    }
    /* Only a damaged profile has runs that overlap. */
    size_t kept = 0;
    uint64_t covered = 0;
    TK_EACH (run, dropped) {
        if (run->first_frame < covered)
            continue;
        covered = run->first_frame + run->count;
        if (leave_out_held(all, run))
            dropped->items[kept++] = *run;
    }
    dropped->count = kept;
    return true;
}
