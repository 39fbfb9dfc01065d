/* How much of the range the GPU was observed for, and whether it or the CPU set each frame's pace.
 */
#include "analysis/frame_index.h"
#include "analysis/gpu/summary.h"
#include "analysis/walk.h"

static bool add_frame(struct tk_gpu_load *load, uint64_t number, uint64_t begin, uint64_t end) {
    return tk_push(&load->frames,
                   (tracekit_gpu_frame){.number = number, .begin_ns = begin, .end_ns = end});
}

struct queue_frames {
    struct tk_gpu_load *load;
    const struct tk_selection *selection;
    size_t queue; /* the first of those seen so far */
};

static bool add_queue_frame(void *context, const struct tk_gpu_item *item) {
    struct queue_frames *own = context;
    if (item->queue < own->queue) {
        own->queue = item->queue;
        own->load->frames.count = 0;
    }
    return item->queue != own->queue || item->begin < own->selection->begin ||
           item->end > own->selection->end ||
           add_frame(own->load, item->serial, item->begin, item->end);
}

bool tk_gpu_load_begin(struct tk_gpu_load *load, const struct tk_selection *selection,
                       const struct tk_gpu_queues *queues) {
    *load = (struct tk_gpu_load){.first = UINT64_MAX};
    struct tk_frames frames;
    if (!queues->count)
        return true;
    if (!tk_selected_frames(selection, &frames))
        return false;
    for (const tracekit_frame *frame = frames.items; frames.count--; frame++)
        if (!add_frame(load, frame->number, frame->begin_ns, frame->end_ns))
            return false;
    struct queue_frames own = {load, selection, queues->count};
    const struct tk_gpu_sweep sweep = {queues, TK_GPU_KIND_BIT(TK_GPU_ITEM_FRAME), &own,
                                       add_queue_frame, NULL};
    return frames.set[0] || tk_gpu_sweep(selection, &sweep);
}

void tk_gpu_load_add(struct tk_gpu_load *load, const struct tk_selection *selection,
                     const struct tk_gpu_item *item) {
    bool blocked = item->kind == TK_GPU_ITEM_HOST_WAIT;
    if (item->kind <= TK_GPU_ITEM_FRAME) {
        load->first = TK_MIN(load->first, item->begin);
        load->last = TK_MAX(load->last, item->end);
    }
    if (item->kind > TK_GPU_ITEM_WORK && !blocked)
        return;
    uint64_t from = tk_gpu_cover(blocked ? &load->blocked : &load->busy, selection, item);
    size_t *next = blocked ? &load->next_blocked : &load->next_busy;
    for (; from < item->end && *next < load->frames.count; ++*next) {
        tracekit_gpu_frame *frame = &load->frames.items[*next];
        uint64_t begin = TK_MAX(from, frame->begin_ns), end = TK_MIN(item->end, frame->end_ns);
        *(blocked ? &frame->blocked_ns : &frame->gpu_ns) += end > begin ? end - begin : 0;
        if (frame->end_ns > item->end)
            break;
    }
}

/* Widens the observed time to the range's ends where the profile has GPU records beyond them. */
static void find_observed(const struct tk_gpu_load *load, struct tk_selection *observed) {
    uint64_t begin, end, first = load->first, last = load->last;
    tk_selected_range(observed, &begin, &end);
    TK_EACH (chunk, &observed->store->chunks) {
        if (chunk->sections & TK_SECTION_BIT(TK_TOPIC_GPU)) {
            first = TK_MIN(first, chunk->end);
            last = TK_MAX(last, chunk->earliest);
        }
    }
    observed->begin = TK_MAX(begin, first);
    observed->end = TK_MIN(end, last);
}

struct pauses {
    const struct tk_selection *observed;
    uint64_t since, total_ns; /* `since` is UINT64_MAX while recording goes on */
};

static bool note_pause(void *context, const struct tk_record *record, uint32_t path) {
    struct pauses *pauses = context;
    (void)path;
    if (record->kind == TK_RECORD_PAUSE) {
        pauses->total_ns += tk_selected_ns(pauses->observed, pauses->since, record->time);
        pauses->since = record->fields[0] ? record->time : UINT64_MAX;
    }
    return true;
}

static bool measure_observed(const struct tk_selection *observed, uint64_t *observed_ns) {
    *observed_ns = tk_selected_ns(observed, 0, UINT64_MAX);
    if (!*observed_ns)
        return true;
    struct pauses pauses = {observed, UINT64_MAX, 0};
    struct tk_selection before = *observed;
    before.begin = 0;
    before.threads = NULL;
    bool ok = tk_walk(&before, &(struct tk_walk){.topics = TK_SECTION_BIT(TK_TOPIC_NOTES),
                                                 .context = &pauses,
                                                 .visit = note_pause});
    uint64_t unseen = pauses.total_ns + tk_selected_ns(observed, pauses.since, UINT64_MAX);
    const struct tk_store_chunk *chunks = observed->store->chunks.items;
    for (size_t i = 1; i < observed->store->chunks.count; i++)
        if (!tk_chunk_follows(observed->store, i))
            unseen += tk_selected_ns(observed, chunks[i - 1].end, chunks[i].begin);
    *observed_ns -= TK_MIN(*observed_ns, unseen);
    return ok;
}

bool tk_gpu_load_finish(struct tk_gpu_load *load, const struct tk_selection *selection,
                        tracekit_gpu *result, uint64_t *observed_ns) {
    struct tk_selection observed = *selection;
    find_observed(load, &observed);
    /* In an unfinished profile, the last frame's work may not all have been reported. */
    bool whole = selection->store->state == TK_STORE_COMPLETE;
    TK_EACH (frame, &load->frames) {
        uint64_t length = frame->end_ns - frame->begin_ns;
        if (!tk_selected_ns(&observed, frame->begin_ns, frame->end_ns) ||
            (!whole && frame->end_ns > observed.end))
            continue;
        frame->gpu_bound =
            frame->gpu_ns >= length - length / 10 || frame->gpu_ns > length - frame->blocked_ns;
        result->gpu_bound_frames += frame->gpu_bound;
        load->frames.items[result->frame_count++] = *frame;
    }
    result->frames = load->frames.items;
    return tk_result_adopt(result, load->frames.items) && measure_observed(&observed, observed_ns);
}
