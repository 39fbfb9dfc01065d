#include "analysis/hitches/evidence.h"

#include "analysis/search.h"
#include "analysis/waits/delays.h"
#include "format/memory_records.h"
#include "format/sample_records.h"

/* A pause this short does not end a burst. */
enum { BURST_PAUSE_NS = 100000 };

/* Time for which a path was the innermost. */
struct stretch {
    uint64_t begin, end;
    uint32_t path;
};

/* A thread or queue, while its spans are being turned into stretches. */
struct lane {
    uint32_t thread, queue;
    uint64_t time;
    TK_ARRAY(struct stretch) open;
};

struct gatherer {
    struct tk_selection selection;
    struct tk_evidence *evidence;
    size_t frame; /* where the last look-up ended */
    struct lane *queues;
    /* Of the chunk in hand. A thread maps to the first of its stretches, shifted, and their count.
     */
    TK_ARRAY(struct stretch) stretches;
    struct tk_map threads;
    struct tk_activity discarded;
    bool failed;
};

static size_t frame_after(struct gatherer *gatherer, uint64_t time) {
    const struct tk_frames *frames = &gatherer->evidence->frames;
    size_t at = gatherer->frame;
    if ((at < frames->count && time >= frames->items[at].end_ns) ||
        (at && time < frames->items[at - 1].end_ns))
        gatherer->frame = tk_frame_after(frames, time);
    return gatherer->frame;
}

/* Whether the frame, if there is one, begins before a time. */
static bool begins_before(const struct gatherer *gatherer, size_t frame, uint64_t time) {
    return frame < gatherer->evidence->frames.count &&
           gatherer->evidence->frames.items[frame].begin_ns < time;
}

static struct tk_activity *activity_of(struct gatherer *gatherer, size_t frame, uint32_t thread,
                                       uint32_t queue, uint32_t path) {
    struct tk_frame_evidence *of_frame = &gatherer->evidence->of_frames[frame];
    uint64_t key = (uint64_t)(thread | queue) << 32 | (uint64_t)path << 1 | (queue != 0);
    size_t known = tk_map_get(&of_frame->indexes, key);
    if (known)
        return &of_frame->activities.items[known - 1];
    if (tk_push(&of_frame->activities,
                (struct tk_activity){.path = path, .thread = thread, .queue = queue}) &&
        tk_map_put(&of_frame->indexes, key, of_frame->activities.count))
        return &tk_last(&of_frame->activities);
    gatherer->failed = true;
    return &gatherer->discarded;
}

static void add_time(struct tk_activity *activity, uint64_t begin, uint64_t end) {
    struct tk_burst *burst = &activity->latest;
    uint64_t length = end - begin, pause = begin > burst->end ? begin - burst->end : 0;
    if (!activity->self)
        activity->first = begin;
    if (!activity->self || pause > TK_MAX(length, BURST_PAUSE_NS))
        *burst = (struct tk_burst){.begin = begin};
    burst->end = TK_MAX(burst->end, end);
    burst->self += length;
    activity->self += length;
    if (burst->self > activity->largest.self)
        activity->largest = *burst;
}

static bool is_unscoped_elsewhere(const struct tk_activity *activity, const tracekit_frame *frame) {
    return !activity->path && activity->thread != frame->thread;
}

static void add_stretch(struct gatherer *gatherer, const struct lane *lane,
                        struct stretch stretch) {
    if (stretch.begin >= stretch.end)
        return;
    size_t first = frame_after(gatherer, stretch.begin), at = first;
    for (; begins_before(gatherer, at, stretch.end); at++) {
        const tracekit_frame *frame = &gatherer->evidence->frames.items[at];
        if (!stretch.path && lane->thread != frame->thread)
            continue;
        struct tk_activity *activity =
            activity_of(gatherer, at, lane->thread, lane->queue, stretch.path);
        add_time(activity, TK_MAX(stretch.begin, frame->begin_ns),
                 TK_MIN(stretch.end, frame->end_ns));
        activity->overrun = tk_earlier_by(stretch.end, frame->end_ns);
    }
    if (at > first && lane->thread)
        gatherer->failed |= !tk_push(&gatherer->stretches, stretch);
}

/* Ends the spans that are at a depth or below it, and moves on to a time. */
static void advance(struct gatherer *gatherer, struct lane *lane, size_t depth, uint64_t time) {
    for (; lane->open.count > depth; lane->open.count--) {
        const struct stretch *span = &tk_last(&lane->open);
        add_stretch(gatherer, lane, (struct stretch){lane->time, span->end, span->path});
        lane->time = TK_MAX(lane->time, span->end);
    }
    uint32_t path = lane->open.count ? tk_last(&lane->open).path : 0;
    add_stretch(gatherer, lane, (struct stretch){lane->time, time, path});
    lane->time = TK_MAX(lane->time, time);
}

/* A call is counted where it begins, so that a slow one is also one call in the frame it delays. */
static void enter_span(struct gatherer *gatherer, struct lane *lane, struct stretch span,
                       uint32_t site, size_t depth, bool is_call) {
    size_t frame = frame_after(gatherer, span.begin);
    if (!begins_before(gatherer, frame, span.end + 1))
        return;
    advance(gatherer, lane, depth, span.begin);
    span.path =
        tk_path_step(&gatherer->evidence->paths, lane->open.count ? tk_last(&lane->open).path : 0,
                     TK_STEP_TEXT, (uintptr_t)tk_site_name(&gatherer->selection, site));
    gatherer->failed |= !tk_push(&lane->open, span);
    if (is_call && begins_before(gatherer, frame, span.begin + 1))
        activity_of(gatherer, frame, lane->thread, lane->queue, span.path)->calls++;
}

static void add_track(struct gatherer *gatherer, const struct tk_store_chunk *chunk,
                      const struct tk_track *track) {
    struct lane lane = {.thread = track->thread, .time = chunk->begin};
    size_t first = gatherer->stretches.count;
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct tk_span *span = &track->spans.items[i];
        enter_span(gatherer, &lane, (struct stretch){span->begin, span->end, 0}, span->site,
                   span->depth, !(span->flags & (TK_SPAN_CONTINUED | TK_SPAN_RESUMED)));
    }
    advance(gatherer, &lane, 0, chunk->end);
    tk_array_free(&lane.open);
    size_t count = gatherer->stretches.count - first;
    gatherer->failed |=
        count && !tk_map_put(&gatherer->threads, track->thread, (uint64_t)first << 32 | count);
}

/* A thread's stretches from the first that ends after a time. It has none without a track. */
static const struct stretch *stretches_from(const struct gatherer *gatherer, uint32_t thread,
                                            uint64_t time, const struct stretch **end) {
    static const struct stretch unscoped = {0, UINT64_MAX, 0};
    uint64_t range = tk_map_get(&gatherer->threads, thread);
    const struct stretch *low = range ? gatherer->stretches.items + (range >> 32) : &unscoped;
    *end = low + (range ? (uint32_t)range : 1);
    return low + TK_FIRST_WHERE(i, (size_t)(*end - low), low[i].end > time);
}

/* What a thread was in at a time, and in which frame. NULL outside the frames. */
static struct tk_activity *activity_at(struct gatherer *gatherer, uint32_t thread, uint64_t time,
                                       size_t *frame) {
    *frame = frame_after(gatherer, time);
    if (!begins_before(gatherer, *frame, time + 1))
        return NULL;
    const struct stretch *end, *stretch = stretches_from(gatherer, thread, time, &end);
    return stretch < end ? activity_of(gatherer, *frame, thread, 0, stretch->path) : NULL;
}

static void add_delay_in(struct gatherer *gatherer, const struct tk_delay *delay, enum tk_sign sign,
                         size_t at) {
    const tracekit_frame *frame = &gatherer->evidence->frames.items[at];
    uint64_t from = TK_MAX(delay->begin, frame->begin_ns),
             until = TK_MIN(delay->end, frame->end_ns);
    double density = TK_MIN((double)delay->ns / (double)(delay->end - delay->begin), 1);
    const struct stretch *last, *stretch = stretches_from(gatherer, delay->thread, from, &last);
    for (; stretch < last && stretch->begin < until; stretch++) {
        if (!stretch->path && delay->thread != frame->thread &&
            (sign == TK_SIGN_BLOCKED || sign == TK_SIGN_OFF_CPU))
            continue;
        uint64_t begin = TK_MAX(stretch->begin, from), end = TK_MIN(stretch->end, until);
        struct tk_activity *activity = activity_of(gatherer, at, delay->thread, 0, stretch->path);
        activity->signs[sign] += (uint64_t)TK_MIN((double)(end - begin) * density, 0x1p62);
        if (is_unscoped_elsewhere(activity, frame))
            add_time(activity, begin, end);
        if (sign == TK_SIGN_LOCKED && end - begin > activity->longest_lock.ns)
            activity->longest_lock =
                (struct tk_lock_wait){end - begin, delay->lock, delay->holder, delay->holder_scope};
    }
}

static void add_delay(struct gatherer *gatherer, const struct tk_delay *delay, enum tk_sign sign) {
    if (delay->begin < delay->end)
        for (size_t at = frame_after(gatherer, delay->begin);
             begins_before(gatherer, at, delay->end); at++)
            add_delay_in(gatherer, delay, sign, at);
}

static void add_delays(struct gatherer *gatherer, uint64_t begin, uint64_t end) {
    static const enum tk_sign signs[] = {[TK_DELAY_LOCK] = TK_SIGN_LOCKED,
                                         [TK_DELAY_BLOCKED] = TK_SIGN_BLOCKED,
                                         [TK_DELAY_PREEMPTED] = TK_SIGN_PREEMPTED,
                                         [TK_DELAY_OFF_CPU] = TK_SIGN_OFF_CPU};
    struct tk_delays delays = {0};
    gatherer->failed |= !tk_delays_between(&gatherer->selection, begin, end, &delays);
    TK_EACH (delay, &delays)
        add_delay(gatherer, delay, signs[delay->kind]);
    tk_array_free(&delays);
}

static void add_sample(struct gatherer *gatherer, struct tk_worker *worker,
                       const struct tk_record *record, const struct tk_sample *sample) {
    struct tk_evidence *evidence = gatherer->evidence;
    gatherer->failed |= !tk_map_put(&evidence->sampled_threads, record->thread, 1);
    uint64_t begin = record->time - TK_MIN(sample->weight_ns, record->time);
    if (!sample->blocked) {
        evidence->sample_count++;
        evidence->sampled_ns += (double)sample->weight_ns;
    }
    /* A blocked thread's sample may be stamped when it has moved on. */
    uint64_t time = record->time;
    if (sample->blocked)
        time = TK_MAX(begin + (time - begin) / 2, worker->chunk->begin);
    size_t frame;
    struct tk_activity *activity = activity_at(gatherer, record->thread, time, &frame);
    if (!activity || gatherer->failed)
        return;
    activity->signs[sample->blocked ? TK_SIGN_SAMPLED_BLOCKED : TK_SIGN_SAMPLED] +=
        sample->weight_ns;
    if (!sample->blocked && is_unscoped_elsewhere(activity, &evidence->frames.items[frame]))
        add_time(activity, TK_MAX(begin, evidence->frames.items[frame].begin_ns), record->time);
    struct tk_frame_evidence *of_frame = &evidence->of_frames[frame];
    struct tk_sighting sighting = {
        (uint32_t)(activity - of_frame->activities.items),
        tk_path_of_record(&evidence->stacks, worker, record, TK_PATH_STACK), sample->weight_ns,
        sample->blocked};
    gatherer->failed |= !tk_push(&of_frame->samples, sighting);
}

static void add_record(struct gatherer *gatherer, struct tk_worker *worker,
                       const struct tk_record *record) {
    struct tk_sample sample;
    struct tk_allocation_weight allocation;
    if (tk_decode_sample(record, &sample)) {
        add_sample(gatherer, worker, record, &sample);
    } else if (tk_decode_allocation(record, &allocation)) {
        struct tk_activity *activity =
            activity_at(gatherer, record->thread, record->time, &(size_t){0});
        if (activity) {
            activity->signs[TK_SIGN_ALLOCATIONS] += allocation.count;
            activity->signs[TK_SIGN_ALLOCATED_BYTES] += allocation.bytes;
        }
    } else if (record->kind == TK_RECORD_STALL) {
        uint64_t ns = TK_MIN(record->fields[0], record->time);
        struct tk_delay stall = {
            .thread = record->thread, .begin = record->time - ns, .end = record->time, .ns = ns};
        add_delay(gatherer, &stall, TK_SIGN_STALLED);
    }
}

static void add_chunk(struct gatherer *gatherer, struct tk_worker *worker) {
    const struct tk_store_chunk *chunk = worker->chunk;
    const tracekit_frame *frames = gatherer->evidence->frames.items;
    size_t first = frame_after(gatherer, chunk->begin), end = first;
    if (!begins_before(gatherer, first, chunk->end))
        return;
    gatherer->stretches.count = 0;
    tk_map_clear(&gatherer->threads);
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        add_track(gatherer, chunk, track);
    for (; begins_before(gatherer, end, chunk->end); end++)
        if (!tk_map_get(&gatherer->threads, frames[end].thread) &&
            tk_selects_thread(&gatherer->selection, frames[end].thread))
            add_track(gatherer, chunk, &(struct tk_track){.thread = frames[end].thread});

    static const enum tk_topic topics[] = {TK_TOPIC_SAMPLES, TK_TOPIC_MEMORY, TK_TOPIC_FAULTS};
    for (size_t i = 0; i < TK_LENGTH(topics); i++) {
        struct tk_records records;
        tk_open_records(&records, worker, topics[i]);
        for (struct tk_record record; tk_next_record(&records, &record);)
            add_record(gatherer, worker, &record);
    }
    add_delays(gatherer, TK_MAX(chunk->begin, frames[first].begin_ns),
               TK_MIN(chunk->end, frames[end - 1].end_ns));
}

static bool add_chunks(struct gatherer *gatherer) {
    struct tk_worker worker;
    if (!tk_worker_open(&worker, &gatherer->selection))
        return false;
    size_t index, end;
    tk_selected_chunks(&gatherer->selection, &index, &end);
    for (; index < end && !gatherer->failed; index++) {
        tk_worker_move(&worker, &gatherer->selection.store->chunks.items[index]);
        add_chunk(gatherer, &worker);
    }
    tk_worker_close(&worker);
    return !gatherer->failed;
}

static void name_instance(struct gatherer *gatherer, const struct lane *lane,
                          const struct tk_gpu_item *item) {
    for (size_t at = frame_after(gatherer, item->begin);
         lane->open.count && begins_before(gatherer, at, item->end); at++) {
        struct tk_activity *activity =
            activity_of(gatherer, at, 0, lane->queue, tk_last(&lane->open).path);
        if (item->end - item->begin <= activity->instance_ns)
            continue;
        char name[TK_GPU_NAME_SIZE];
        activity->instance_ns = item->end - item->begin;
        activity->instance = tk_arena_format(&gatherer->evidence->instances, "%s",
                                             tk_gpu_item_name(&gatherer->selection, item, name));
        gatherer->failed |= !activity->instance;
    }
}

static bool add_breadcrumb(void *context, const struct tk_gpu_item *item) {
    struct gatherer *gatherer = context;
    struct lane *lane = &gatherer->queues[item->queue];
    lane->queue = item->queue + 1u;
    enter_span(gatherer, lane, (struct stretch){item->begin, item->end, 0}, item->site, item->depth,
               true);
    if (item->text_size)
        name_instance(gatherer, lane, item);
    return !gatherer->failed;
}

static bool add_queues(struct gatherer *gatherer) {
    struct tk_gpu_queues *queues = &gatherer->evidence->queues;
    if (!gatherer->selection.threads && !tk_gpu_list_queues(&gatherer->selection, queues))
        return false;
    if (!queues->count)
        return true;
    gatherer->queues = calloc(queues->count, sizeof *gatherer->queues);
    if (!gatherer->queues)
        return false;
    struct tk_gpu_sweep sweep = {.queues = queues,
                                 .kinds = TK_GPU_KIND_BIT(TK_GPU_ITEM_BREADCRUMB),
                                 .context = gatherer,
                                 .visit = add_breadcrumb};
    bool ok = tk_gpu_sweep(&gatherer->selection, &sweep);
    for (struct lane *lane = gatherer->queues; lane < gatherer->queues + queues->count; lane++) {
        advance(gatherer, lane, 0, 0);
        tk_array_free(&lane->open);
    }
    free(gatherer->queues);
    return ok;
}

bool tk_gather_evidence(const struct tk_selection *selection, struct tk_evidence *evidence) {
    const struct tk_frames *frames = &evidence->frames;
    struct gatherer gatherer = {.selection = *selection, .evidence = evidence};
    gatherer.selection.begin = frames->items[0].begin_ns;
    gatherer.selection.end = frames->items[frames->count - 1].end_ns;
    gatherer.selection.query.progress = NULL;
    evidence->of_frames = calloc(frames->count, sizeof *evidence->of_frames);
    bool ok = evidence->of_frames && add_chunks(&gatherer) && add_queues(&gatherer);
    tk_array_free(&gatherer.stretches);
    tk_map_free(&gatherer.threads);
    return ok && !gatherer.failed && !evidence->paths.failed && !evidence->stacks.failed;
}

void tk_evidence_free(struct tk_evidence *evidence) {
    for (size_t i = 0; evidence->of_frames && i < evidence->frames.count; i++) {
        tk_array_free(&evidence->of_frames[i].activities);
        tk_array_free(&evidence->of_frames[i].samples);
        tk_map_free(&evidence->of_frames[i].indexes);
    }
    free(evidence->of_frames);
    tk_paths_free(&evidence->paths);
    tk_paths_free(&evidence->stacks);
    tk_array_free(&evidence->queues);
    tk_arena_free(&evidence->instances);
    tk_map_free(&evidence->sampled_threads);
}
