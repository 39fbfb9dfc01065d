/* Only the thread that marks the frame can make it late. So its suspects start with all the blame,
 * and one that was waiting passes it on to what it waited for: a suspect on another thread, which
 * ran meanwhile and ended just before the wait did. Threads that the hitch left idle end later. */
#include "analysis/hitches/inquiry.h"

enum { MAX_CHAIN = 8 };

enum link { NO_LINK, THROUGH_A_WAIT, LOOSE_LINK, BACKGROUND_LINK, CLOSE_LINK };

static bool was_off_cpu(const struct tk_inquiry *inquiry, const struct tk_suspect *suspect) {
    tracekit_cause_kind kind = tk_kind_of_suspect(inquiry, suspect);
    return kind == TRACEKIT_CAUSE_BLOCKED || kind == TRACEKIT_CAUSE_OFF_CPU;
}

static bool in_most_frames(const struct tk_inquiry *inquiry, uint64_t frame_bits) {
    return 2 * (size_t)__builtin_popcountll(frame_bits) > inquiry->typical_count;
}

/* A worker's scope that is usually open at the frame's mark is likely its wait for work. */
static bool looks_idle(const struct tk_inquiry *inquiry, const struct tk_suspect *suspect) {
    return suspect->side < TK_SIDE_GPU &&
           (suspect->named_wait ||
            (in_most_frames(inquiry, suspect->at_marks) && !tk_suspect_was_running(suspect)));
}

/* Unlike a loader's, its thread takes part in typical frames. */
static bool is_frame_work(const struct tk_inquiry *inquiry, const struct tk_suspect *suspect) {
    return suspect->familiar ||
           in_most_frames(inquiry, tk_map_get(&inquiry->busy_threads, suspect->thread));
}

static double overlap_of(const struct tk_suspect *a, const struct tk_suspect *b) {
    return TK_MIN(a->end, b->end) - TK_MAX(a->begin, b->begin);
}

/* `lag` is how long the waiter went on after the other had ended. */
static enum link link_of_known_wait(const struct tk_inquiry *inquiry,
                                    const struct tk_suspect *waiter, const struct tk_suspect *other,
                                    double lag) {
    /* The other thread may have had the rest of its usual work still to do. */
    double usual = is_frame_work(inquiry, other) ? inquiry->typical_length : waiter->typical_self;
    bool close = lag < usual + 0.15 * waiter->delay;
    if (looks_idle(inquiry, other))
        return close && lag >= 0 && other->calls <= other->typical_calls + 1 ? THROUGH_A_WAIT
                                                                             : NO_LINK;
    /* The thread that it woke, or any other, may have taken its CPU before it could end its scope.
     */
    if (-lag > 0.05 * waiter->delay + (is_frame_work(inquiry, other) ? inquiry->typical_length : 0))
        return other->typical_self > 0 && !in_most_frames(inquiry, other->at_marks) &&
                       other->begin < waiter->begin + inquiry->typical_length
                   ? LOOSE_LINK
                   : NO_LINK;
    if (close)
        return is_frame_work(inquiry, other) ? CLOSE_LINK : BACKGROUND_LINK;
    return waiter->named_wait ? LOOSE_LINK : NO_LINK;
}

/* Nothing says that the waiter was waiting, so the times must fit well. */
static enum link link_of_possible_wait(const struct tk_inquiry *inquiry,
                                       const struct tk_suspect *waiter,
                                       const struct tk_suspect *other, double lag) {
    const struct tk_evidence *evidence = inquiry->evidence;
    /* A wait for work would have been followed by that work, within the frame. */
    double frame_end = (double)inquiry->evidence->frames.items[inquiry->frame].end_ns;
    bool held_up = other->end > frame_end && -lag < inquiry->typical_length && other->familiar &&
                   !tk_suspect_was_running(waiter);
    if (looks_idle(inquiry, other) || (lag < 0 && !held_up) || other->delay < 0.5 * waiter->delay ||
        tk_scope_of_path(evidence, other->path) == tk_scope_of_path(evidence, waiter->path))
        return NO_LINK;
    if (!is_frame_work(inquiry, other))
        return lag < (tk_suspect_was_running(waiter) ? 0.005 : 0.05) * waiter->delay
                   ? BACKGROUND_LINK
                   : NO_LINK;
    double usual = waiter->typical_self;
    if (tk_suspect_was_running(waiter))
        return tk_suspect_was_running(other) && lag < usual + 0.01 * waiter->delay ? CLOSE_LINK
                                                                                   : NO_LINK;
    bool same_size =
        other->delay > 0.75 * waiter->delay && other->delay < 1.25 * waiter->delay + usual;
    if (other->side >= TK_SIDE_GPU && same_size)
        usual = inquiry->typical_length;
    return lag < usual + (same_size ? 0.2 : 0.03) * waiter->delay ? CLOSE_LINK : NO_LINK;
}

static enum link link_between(const struct tk_inquiry *inquiry, const struct tk_suspect *waiter,
                              const struct tk_suspect *other) {
    if (other->side == TK_SIDE_MAIN || other->questioned || other->thread == waiter->thread ||
        other->delay - other->taken < inquiry->least_delay / 2 ||
        overlap_of(waiter, other) < 0.3 * TK_MIN(waiter->delay, other->delay))
        return NO_LINK;
    double lag = waiter->end - other->end;
    return waiter->named_wait || was_off_cpu(inquiry, waiter)
               ? link_of_known_wait(inquiry, waiter, other, lag)
               : link_of_possible_wait(inquiry, waiter, other, lag);
}

/* Of several that ran side by side, the one that was slow for longest and ended nearest. */
static double fit_of(const struct tk_suspect *waiter, const struct tk_suspect *other) {
    double lag = waiter->end - other->end;
    return TK_MIN(other->delay, overlap_of(waiter, other)) - (lag < 0 ? -3 * lag : lag);
}

static struct tk_suspect *find_awaited(const struct tk_inquiry *inquiry,
                                       const struct tk_suspect *waiter) {
    struct tk_suspect *best = NULL;
    enum link best_link = NO_LINK;
    for (size_t i = 0; i < inquiry->suspects.count; i++) {
        struct tk_suspect *other = inquiry->suspects.items[i];
        enum link link = link_between(inquiry, waiter, other);
        if (link > best_link ||
            (best && link == best_link && fit_of(waiter, other) > fit_of(waiter, best))) {
            best = other;
            best_link = link;
        }
    }
    return best;
}

static void question(struct tk_inquiry *inquiry, struct tk_suspect *waiter, unsigned chain);

static void pass_blame(struct tk_inquiry *inquiry, struct tk_suspect *waiter,
                       struct tk_suspect *other, unsigned chain) {
    double amount = TK_MIN(waiter->blame, other->delay - other->taken);
    waiter->blame -= amount;
    other->blame += amount;
    other->taken += amount;
    other->waiter = waiter;
    question(inquiry, other, chain + 1);
}

/* The next slow step before `step`, which the waiter must have waited through as well. */
static struct tk_suspect *find_step_before(const struct tk_inquiry *inquiry,
                                           const struct tk_suspect *waiter,
                                           const struct tk_suspect *step) {
    struct tk_suspect *best = NULL;
    for (size_t i = 0; i < inquiry->suspects.count; i++) {
        struct tk_suspect *other = inquiry->suspects.items[i];
        bool in_turn = (other->side == step->side && other->thread == step->thread) ||
                       overlap_of(other, step) < 0.1 * other->delay;
        if (other->side != TK_SIDE_MAIN && !other->taken && !other->questioned && in_turn &&
            other->end <= waiter->end && overlap_of(waiter, other) > 0.5 * other->delay &&
            !looks_idle(inquiry, other) && (!best || other->delay > best->delay))
            best = other;
    }
    return best;
}

static void question(struct tk_inquiry *inquiry, struct tk_suspect *waiter, unsigned chain) {
    tracekit_cause_kind kind = tk_kind_of_suspect(inquiry, waiter);
    if (chain == MAX_CHAIN || kind == TRACEKIT_CAUSE_GPU || kind == TRACEKIT_CAUSE_LOCK ||
        kind == TRACEKIT_CAUSE_PREEMPTED || kind == TRACEKIT_CAUSE_PROFILER)
        return;
    waiter->questioned = true;
    struct tk_suspect *awaited = find_awaited(inquiry, waiter), *step = awaited;
    for (unsigned steps = 0; step && steps < MAX_CHAIN && waiter->blame >= inquiry->least_delay / 2;
         steps++) {
        pass_blame(inquiry, waiter, step, chain);
        step = find_step_before(inquiry, waiter, awaited);
    }
    waiter->questioned = false;
    /* One wait may be both for the GPU and for the refresh that it then missed. */
    if (awaited && !chain && !inquiry->paced && tk_frame_missed_refresh(inquiry) &&
        waiter->blame < inquiry->typical_length) {
        inquiry->paced = waiter->blame;
        waiter->blame = 0;
    }
}

void tk_assign_blame(struct tk_inquiry *inquiry) {
    uint32_t marking_thread = inquiry->evidence->frames.items[inquiry->frame].thread;
    bool sees_main = tk_selects_thread(inquiry->selection, marking_thread);
    for (size_t i = 0; i < inquiry->suspects.count; i++) {
        struct tk_suspect *suspect = inquiry->suspects.items[i];
        if (sees_main ? suspect->side == TK_SIDE_MAIN : !looks_idle(inquiry, suspect))
            suspect->blame = suspect->taken = suspect->delay;
    }
    for (size_t i = 0; i < inquiry->suspects.count; i++)
        if (inquiry->suspects.items[i]->side == TK_SIDE_MAIN)
            question(inquiry, inquiry->suspects.items[i], 0);
}
