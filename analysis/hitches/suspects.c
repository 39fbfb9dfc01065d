/* Compares each path with typical frames, and keeps those whose extra time matters. */
#include "analysis/frames/shares.h"
#include "analysis/frames/waiting.h"
#include "analysis/hitches/inquiry.h"

#include <math.h>

/* A path is named when it holds this much of the frame's extra time; else the one around it is. */
static const double least_share = 0.1;
/* What an allocation, and a byte of fresh memory, cost at the least. */
static const double ns_an_allocation = 50, ns_a_byte = 0.1;

static uint64_t key_of(const struct tk_inquiry *inquiry, size_t frame,
                       const struct tk_activity *activity) {
    uint64_t side = activity->thread == inquiry->evidence->frames.items[frame].thread
                        ? TK_SIDE_MAIN
                        : TK_SIDE_OTHERS;
    return (activity->queue ? TK_SIDE_GPU + activity->queue - UINT64_C(1) : side) << 32 |
           activity->path;
}

static struct tk_suspect *find(const struct tk_inquiry *inquiry, uint64_t key) {
    size_t known = tk_map_get(&inquiry->indexes, key);
    return known ? &inquiry->paths.items[known - 1] : NULL;
}

struct tk_suspect *tk_suspect_of(const struct tk_inquiry *inquiry, size_t frame,
                                 const struct tk_activity *activity) {
    return find(inquiry, key_of(inquiry, frame, activity));
}

static uint64_t parent_key(const struct tk_inquiry *inquiry, uint64_t key) {
    return key >> 32 << 32 | inquiry->evidence->paths.nodes.items[(uint32_t)key].parent;
}

static bool list_path(struct tk_inquiry *inquiry, uint64_t key) {
    for (; !tk_map_get(&inquiry->indexes, key); key = parent_key(inquiry, key)) {
        struct tk_suspect path = {.side = (uint32_t)(key >> 32), .path = (uint32_t)key};
        if (!tk_push(&inquiry->paths, path) ||
            !tk_map_put(&inquiry->indexes, key, inquiry->paths.count))
            return false;
        if (!path.path)
            break;
    }
    return true;
}

static int parents_first(const void *left, const void *right) {
    const struct tk_suspect *a = left, *b = right;
    return a->side != b->side ? TK_COMPARE(a->side, b->side) : TK_COMPARE(a->path, b->path);
}

static bool list_paths(struct tk_inquiry *inquiry) {
    TK_EACH (activity, &inquiry->evidence->of_frames[inquiry->frame].activities)
        if (!list_path(inquiry, key_of(inquiry, inquiry->frame, activity)))
            return false;
    tk_sort(&inquiry->paths, parents_first);
    for (size_t i = 0; i < inquiry->paths.count; i++) {
        struct tk_suspect *path = &inquiry->paths.items[i];
        uint64_t key = (uint64_t)path->side << 32 | path->path;
        if (!tk_map_put(&inquiry->indexes, key, i + 1))
            return false;
        path->parent = path->path ? find(inquiry, parent_key(inquiry, key)) : NULL;
    }
    return true;
}

static void add_slow_frame(struct tk_inquiry *inquiry) {
    TK_EACH (activity, &inquiry->evidence->of_frames[inquiry->frame].activities) {
        struct tk_suspect *path = tk_suspect_of(inquiry, inquiry->frame, activity);
        path->self += (double)activity->self;
        path->calls += activity->calls;
        for (size_t sign = 0; sign < TK_SIGN_COUNT; sign++)
            path->extra_signs[sign] += (double)activity->signs[sign];
        if (!path->lead || activity->self > path->lead->self)
            path->lead = activity;
        if (activity->longest_lock.ns > path->longest_lock.ns)
            path->longest_lock = activity->longest_lock;
    }
}

static bool add_typical_frame(struct tk_inquiry *inquiry, size_t nth) {
    size_t index = inquiry->typical_frames[nth];
    const tracekit_frame *frame = &inquiry->evidence->frames.items[index];
    TK_EACH (activity, &inquiry->evidence->of_frames[index].activities) {
        uint64_t seen = tk_map_get(&inquiry->busy_threads, activity->thread);
        if (activity->calls &&
            !tk_map_put(&inquiry->busy_threads, activity->thread, seen | 1u << nth))
            return false;
        struct tk_suspect *path = tk_suspect_of(inquiry, index, activity);
        if (!path)
            continue;
        path->typical_frames[nth].self += (float)activity->self;
        path->typical_frames[nth].calls += (float)activity->calls;
        path->typical_frames[nth].lead =
            TK_MAX(path->typical_frames[nth].lead, (float)activity->self);
        if (activity->self &&
            (activity->first == frame->begin_ns || activity->latest.end == frame->end_ns))
            path->at_marks |= 1u << nth;
        for (size_t sign = 0; sign < TK_SIGN_COUNT; sign++)
            path->extra_signs[sign] -=
                (double)activity->signs[sign] / (double)inquiry->typical_count;
    }
    return true;
}

static void insert_sorted(float *values, size_t count, float value) {
    for (; count && values[count - 1] > value; count--)
        values[count] = values[count - 1];
    values[count] = value;
}

/* A thread on a clock of its own, such as a mixer, just gets more turns in a longer frame. */
static bool runs_freely(const struct tk_inquiry *inquiry, const struct tk_suspect *path) {
    if (path->side != TK_SIDE_OTHERS || !path->lead || path->lead->calls < 3 ||
        !path->typical_calls)
        return false;
    const tracekit_frame *frame = &inquiry->evidence->frames.items[inquiry->frame];
    double period = inquiry->length / path->lead->calls,
           stretch = inquiry->length / inquiry->typical_length;
    return path->self < 1.3 * stretch * path->typical_self &&
           path->calls > 0.5 * stretch * path->typical_calls &&
           (double)(path->lead->first - frame->begin_ns) < 1.5 * period &&
           (double)(frame->end_ns - path->lead->latest.end) < 1.5 * period;
}

static void compare_path(const struct tk_inquiry *inquiry, struct tk_suspect *path) {
    size_t count = inquiry->typical_count;
    float selves[TK_MAX_TYPICAL_FRAMES] = {0}, leads[TK_MAX_TYPICAL_FRAMES] = {0},
          calls[TK_MAX_TYPICAL_FRAMES] = {0};
    for (size_t i = 0; i < count; i++) {
        insert_sorted(selves, i, path->typical_frames[i].self);
        insert_sorted(leads, i, path->typical_frames[i].lead);
        insert_sorted(calls, i, path->typical_frames[i].calls);
    }
    path->typical_self = selves[count / 2];
    path->typical_calls = calls[count / 2];
    path->named_wait = tk_name_says_waiting(tk_scope_of_path(inquiry->evidence, path->path));
    path->familiar =
        path->typical_self > 0 || (path->parent && path->parent->path && path->parent->familiar);
    path->own_delay = path->self - path->typical_self;
    if (path->lead) {
        const struct tk_activity *lead = path->lead;
        bool one_burst = lead->largest.self >= lead->self / 3;
        path->begin = (double)(one_burst ? lead->largest.begin : lead->first);
        path->end = (double)(one_burst ? lead->largest.end : lead->latest.end);
        if (path->side != TK_SIDE_MAIN && path->end == (double)lead->latest.end)
            path->end += (double)lead->overrun;
        path->thread = lead->thread;
        path->own_delay = TK_MIN(path->own_delay, (double)lead->self - leads[count / 2]);
    }
    /* What three typical frames had as well is not why this one was slow. */
    if ((count >= 8 && path->self <= selves[count - 3]) || runs_freely(inquiry, path))
        path->own_delay = TK_MIN(path->own_delay, 0);
    path->delay = path->own_delay;
}

bool tk_frame_missed_refresh(const struct tk_inquiry *inquiry) {
    double refreshes = inquiry->length / inquiry->typical_length;
    size_t on_time = 0;
    for (size_t i = 0; i < inquiry->typical_count; i++) {
        double length =
            (double)tk_frame_length(&inquiry->evidence->frames.items[inquiry->typical_frames[i]]);
        on_time += fabs(length / inquiry->typical_length - 1) < 0.025;
    }
    return 2 * on_time > inquiry->typical_count && refreshes > 1.5 &&
           fabs(refreshes - round(refreshes)) < 0.06;
}

/* When other work uses up the slack before a refresh, the wait for the next one grows by up to a
 * whole frame. That is a result of the hitch, and may be much larger than its cause. */
static void set_pacing_aside(struct tk_inquiry *inquiry) {
    if (!tk_frame_missed_refresh(inquiry))
        return;
    double frame_end = (double)inquiry->evidence->frames.items[inquiry->frame].end_ns;
    struct tk_suspect *wait = NULL;
    TK_EACH (path, &inquiry->paths)
        if (path->side == TK_SIDE_MAIN && path->typical_self > 0 && path->delay > 0 &&
            path->self < 1.1 * inquiry->typical_length &&
            frame_end - path->end < 0.05 * inquiry->typical_length &&
            (path->named_wait || !tk_suspect_was_running(path)) &&
            (!wait || path->delay > wait->delay))
            wait = path;
    if (wait &&
        inquiry->length - inquiry->typical_length - wait->delay > 0.7 * wait->typical_self) {
        inquiry->paced = wait->delay;
        wait->delay = wait->own_delay = 0;
    }
}

static void fold_into_parent(struct tk_suspect *path) {
    struct tk_suspect *parent = path->parent;
    if (path->delay > 0) {
        bool first = parent->delay <= 0;
        parent->begin = first ? path->begin : TK_MIN(parent->begin, path->begin);
        parent->end = first ? path->end : TK_MAX(parent->end, path->end);
        parent->thread = first ? path->thread : parent->thread;
    }
    parent->delay += path->delay;
    parent->self += path->self;
    parent->typical_self += path->typical_self;
    for (size_t sign = 0; sign < TK_SIGN_COUNT; sign++)
        parent->extra_signs[sign] += path->extra_signs[sign];
    if (path->longest_lock.ns > parent->longest_lock.ns)
        parent->longest_lock = path->longest_lock;
    path->owner = parent;
}

/* Small changes are added up the tree until they matter. They are kept out of a scope that is slow
 * by itself, and those of waits out of any. */
static bool pick_suspects(struct tk_inquiry *inquiry) {
    for (size_t i = inquiry->paths.count; i--;) {
        struct tk_suspect *path = &inquiry->paths.items[i];
        if (path->delay >= inquiry->least_delay) {
            path->owner = path;
            if (!tk_push(&inquiry->suspects, path))
                return false;
        } else if (path->parent && !path->named_wait &&
                   path->parent->own_delay < inquiry->least_delay) {
            fold_into_parent(path);
        }
    }
    TK_EACH (path, &inquiry->paths)
        path->owner = path->owner ? path->owner->owner : NULL;
    return true;
}

bool tk_find_suspects(struct tk_inquiry *inquiry) {
    if (!list_paths(inquiry))
        return false;
    add_slow_frame(inquiry);
    for (size_t i = 0; i < inquiry->typical_count; i++)
        if (!add_typical_frame(inquiry, i))
            return false;
    TK_EACH (path, &inquiry->paths)
        compare_path(inquiry, path);
    set_pacing_aside(inquiry);
    double extra = inquiry->length - inquiry->typical_length - inquiry->paced;
    inquiry->least_delay = TK_MAX(least_share * TK_MAX(extra, 0.1 * inquiry->typical_length), 1);
    return pick_suspects(inquiry);
}

static double extra_of(const struct tk_suspect *suspect) {
    return suspect->self - suspect->typical_self;
}

bool tk_suspect_was_running(const struct tk_suspect *suspect) {
    return suspect->side >= TK_SIDE_GPU ||
           suspect->extra_signs[TK_SIGN_SAMPLED] + suspect->extra_signs[TK_SIGN_PREEMPTED] >
               0.6 * extra_of(suspect);
}

/* The lack of samples means something only on a sampled thread, and over a few intervals. */
static bool lacks_samples(const struct tk_evidence *evidence, const struct tk_suspect *suspect,
                          double stopped) {
    return tk_map_get(&evidence->sampled_threads, suspect->thread) && evidence->sample_count &&
           extra_of(suspect) - stopped > 3 * evidence->sampled_ns / evidence->sample_count &&
           suspect->extra_signs[TK_SIGN_SAMPLED] < 0.2 * extra_of(suspect);
}

tracekit_cause_kind tk_kind_of_suspect(const struct tk_inquiry *inquiry,
                                       const struct tk_suspect *suspect) {
    const double *signs = suspect->extra_signs, half = extra_of(suspect) / 2;
    double allocating =
        signs[TK_SIGN_ALLOCATIONS] * ns_an_allocation + signs[TK_SIGN_ALLOCATED_BYTES] * ns_a_byte;
    if (suspect->side >= TK_SIDE_GPU)
        return TRACEKIT_CAUSE_GPU;
    if (signs[TK_SIGN_STALLED] > half)
        return TRACEKIT_CAUSE_PROFILER;
    if (signs[TK_SIGN_LOCKED] > half)
        return TRACEKIT_CAUSE_LOCK;
    /* On a busy machine, more work brings more preemption with it. The work is then the cause. */
    double stopped = signs[TK_SIGN_BLOCKED] + signs[TK_SIGN_PREEMPTED];
    if (signs[TK_SIGN_PREEMPTED] > signs[TK_SIGN_BLOCKED] && stopped > 1.8 * half)
        return TRACEKIT_CAUSE_PREEMPTED;
    if (signs[TK_SIGN_BLOCKED] >= signs[TK_SIGN_PREEMPTED] && stopped > 1.2 * half)
        return TRACEKIT_CAUSE_BLOCKED;
    if (signs[TK_SIGN_SAMPLED_BLOCKED] > half)
        return TRACEKIT_CAUSE_BLOCKED;
    if (signs[TK_SIGN_OFF_CPU] > 1.2 * half)
        return TRACEKIT_CAUSE_OFF_CPU;
    if (allocating > 0.05 * TK_MAX(2 * half - stopped, 0.2 * half))
        return TRACEKIT_CAUSE_ALLOCATION;
    return stopped < half && lacks_samples(inquiry->evidence, suspect, stopped)
               ? TRACEKIT_CAUSE_OFF_CPU
               : TRACEKIT_CAUSE_WORK;
}

tracekit_cause_change tk_change_of_suspect(const struct tk_suspect *suspect) {
    if (suspect->path && !suspect->typical_calls && !suspect->typical_self)
        return TRACEKIT_RAN_UNUSUALLY;
    double more_calls = suspect->calls - suspect->typical_calls;
    if (suspect->typical_calls &&
        more_calls * suspect->typical_self / suspect->typical_calls > extra_of(suspect) / 2)
        return TRACEKIT_RAN_MORE_OFTEN;
    return suspect->own_delay < suspect->delay / 2 ? TRACEKIT_RAN_SPREAD : TRACEKIT_RAN_LONGER;
}
