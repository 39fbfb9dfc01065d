#include "analysis/hitches/explain.h"

#include "analysis/hitches/inquiry.h"

enum { MAX_CAUSES = 8 };

static uint64_t whole(double amount) {
    return amount > 0 ? (uint64_t)TK_MIN(amount + 0.5, 0x1p63) : 0;
}

static bool fill_path(const struct tk_inquiry *inquiry, const struct tk_suspect *suspect,
                      tracekit_cause *cause, struct tk_arena *arena) {
    for (const struct tk_suspect *step = suspect; step->path; step = step->parent)
        cause->depth++;
    const char **path = tk_arena_alloc(arena, (cause->depth + 1) * sizeof *path);
    if (!path)
        return false;
    size_t depth = cause->depth;
    for (const struct tk_suspect *step = suspect; step->path; step = step->parent)
        path[--depth] = tk_scope_of_path(inquiry->evidence, step->path);
    cause->path = path;
    return true;
}

static bool fill_cause(const struct tk_inquiry *inquiry, const struct tk_suspect *suspect,
                       tracekit_cause *cause, struct tk_arena *arena) {
    const struct tk_selection *selection = inquiry->selection;
    const struct tk_evidence *evidence = inquiry->evidence;
    tracekit_cause_kind kind = tk_kind_of_suspect(inquiry, suspect);
    struct tk_lock_wait lock =
        kind == TRACEKIT_CAUSE_LOCK ? suspect->longest_lock : (struct tk_lock_wait){0};
    *cause = (tracekit_cause){
        .extra_ns = whole(suspect->blame),
        .kind = kind,
        .change = tk_change_of_suspect(suspect),
        .scope = tk_scope_of_path(evidence, suspect->path),
        .instance = tk_arena_format(
            arena, "%s", suspect->lead && suspect->lead->instance ? suspect->lead->instance : ""),
        .function = "",
        .callee = "",
        .thread = suspect->thread,
        .thread_name = kind == TRACEKIT_CAUSE_GPU
                           ? evidence->queues.items[suspect->side - TK_SIDE_GPU].name
                           : tk_thread_name(selection, suspect->thread),
        .begin_ns = whole(suspect->begin),
        .end_ns = whole(suspect->end),
        .waiter = suspect->waiter ? tk_scope_of_path(evidence, suspect->waiter->path) : "",
        .time_ns = whole(suspect->self),
        .typical_ns = whole(suspect->typical_self),
        .calls = whole(suspect->calls),
        .typical_calls = whole(suspect->typical_calls),
        .blocked_ns = whole(suspect->extra_signs[TK_SIGN_BLOCKED]),
        .preempted_ns = whole(suspect->extra_signs[TK_SIGN_PREEMPTED]),
        .allocations = whole(suspect->extra_signs[TK_SIGN_ALLOCATIONS]),
        .allocated_bytes = whole(suspect->extra_signs[TK_SIGN_ALLOCATED_BYTES]),
        .lock = lock.lock ? tk_site_name(selection, lock.lock) : "",
        .holder = lock.holder ? tk_thread_name(selection, lock.holder) : "",
        .holder_scope = lock.holder_scope ? tk_site_name(selection, lock.holder_scope) : ""};
    return cause->instance && fill_path(inquiry, suspect, cause, arena) &&
           tk_find_function(inquiry, suspect, cause);
}

static int most_blame_first(const void *left, const void *right) {
    const struct tk_suspect *a = *(struct tk_suspect *const *)left,
                            *b = *(struct tk_suspect *const *)right;
    return a->blame != b->blame ? TK_COMPARE(b->blame, a->blame) : TK_COMPARE(a, b);
}

static bool conclude(struct tk_inquiry *inquiry, tracekit_hitch *hitch, struct tk_arena *arena) {
    tk_assign_blame(inquiry);
    tk_sort(&inquiry->suspects, most_blame_first);
    size_t count = 0;
    while (count < TK_MIN(inquiry->suspects.count, MAX_CAUSES) &&
           inquiry->suspects.items[count]->blame >= inquiry->least_delay / 2)
        count++;
    tracekit_cause *causes = tk_arena_alloc(arena, TK_MAX(count, 1) * sizeof *causes);
    for (size_t i = 0; causes && i < count; i++)
        if (!fill_cause(inquiry, inquiry->suspects.items[i], &causes[i], arena))
            return false;
    hitch->causes = causes;
    hitch->cause_count = count;
    hitch->paced_ns = whole(inquiry->paced);
    return causes && tk_word_hitch(hitch, causes, inquiry->typical_count, arena);
}

static bool explain_hitch(struct tk_inquiry inquiry, const struct tk_frames *frames,
                          tracekit_hitch *hitch, struct tk_arena *arena) {
    const struct tk_frames *gathered = &inquiry.evidence->frames;
    inquiry.frame = tk_frame_numbered(gathered, hitch->frame);
    inquiry.length = (double)hitch->duration_ns;
    inquiry.typical_length = (double)TK_MAX(hitch->typical_ns, 1);
    inquiry.typical_count = tk_typical_frames(frames, tk_frame_numbered(frames, hitch->frame),
                                              hitch->typical_ns, inquiry.typical_frames);
    for (size_t i = 0; i < inquiry.typical_count; i++)
        inquiry.typical_frames[i] =
            tk_frame_numbered(gathered, frames->items[inquiry.typical_frames[i]].number);
    bool ok =
        (!inquiry.typical_count || tk_find_suspects(&inquiry)) && conclude(&inquiry, hitch, arena);
    tk_array_free(&inquiry.paths);
    tk_array_free(&inquiry.suspects);
    tk_map_free(&inquiry.indexes);
    tk_map_free(&inquiry.busy_threads);
    return ok;
}

struct frame_list {
    tracekit_frame *items;
    size_t count, capacity;
};

static int by_number(const void *a, const void *b) {
    return TK_COMPARE(((const tracekit_frame *)a)->number, ((const tracekit_frame *)b)->number);
}

/* The hitches and their typical frames, each once and in order. */
static bool list_wanted_frames(const struct tk_frames *frames, const tracekit_hitch *hitches,
                               size_t count, struct frame_list *wanted) {
    for (const tracekit_hitch *hitch = hitches; hitch < hitches + count; hitch++) {
        size_t indexes[1 + TK_MAX_TYPICAL_FRAMES] = {tk_frame_numbered(frames, hitch->frame)};
        size_t typical_count =
            tk_typical_frames(frames, indexes[0], hitch->typical_ns, indexes + 1);
        for (size_t i = 0; i <= typical_count; i++)
            if (!tk_push(wanted, frames->items[indexes[i]]))
                return false;
    }
    tk_sort(wanted, by_number);
    size_t kept = 0;
    TK_EACH (frame, wanted)
        if (!kept || wanted->items[kept - 1].number != frame->number)
            wanted->items[kept++] = *frame;
    wanted->count = kept;
    return true;
}

bool tk_explain_hitches(const struct tk_selection *selection, const struct tk_frames *frames,
                        tracekit_hitch *hitches, size_t count, struct tk_arena *arena) {
    struct frame_list wanted = {0};
    bool ok = list_wanted_frames(frames, hitches, count, &wanted);
    struct tk_evidence evidence = {.frames = {frames->set, wanted.items, wanted.count}};
    struct tk_labels labels = {.selection = selection};
    struct tk_inquiry inquiry = {.selection = selection, .evidence = &evidence, .labels = &labels};
    ok = ok && tk_gather_evidence(selection, &evidence);
    for (size_t i = 0; ok && i < count; i++)
        ok = explain_hitch(inquiry, frames, &hitches[i], arena);
    tk_labels_free(&labels);
    tk_evidence_free(&evidence);
    tk_array_free(&wanted);
    return ok;
}
