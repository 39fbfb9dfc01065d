#include "analysis/worker.h"

#include "analysis/digest.h"
#include "analysis/profile.h"

enum { MAX_SPARE_SCRATCH = 4 };

static void free_scratch(struct tk_worker_scratch *scratch) {
    tk_store_reader_free(&scratch->reader);
    for (size_t i = 0; i < TK_LENGTH(scratch->sections); i++)
        tk_array_free(&scratch->sections[i]);
    for (size_t i = 0; i < TK_LENGTH(scratch->joins); i++)
        tk_join_free(&scratch->joins[i]);
    tk_track_free(&scratch->track);
    tk_stacks_free(&scratch->stacks);
    tk_array_free(&scratch->outline);
    tk_array_free(&scratch->digests);
    free(scratch);
}

static struct tk_worker_scratch *take_spare(tracekit_profile *profile) {
    pthread_mutex_lock(&profile->spare_lock);
    struct tk_worker_scratch *scratch = profile->spare_scratch;
    if (scratch) {
        profile->spare_scratch = scratch->next_spare;
        profile->spare_count--;
    }
    pthread_mutex_unlock(&profile->spare_lock);
    return scratch;
}

void tk_spare_scratch_free(tracekit_profile *profile) {
    for (struct tk_worker_scratch *scratch; (scratch = take_spare(profile));)
        free_scratch(scratch);
}

bool tk_worker_open(struct tk_worker *worker, const struct tk_selection *selection) {
    struct tk_worker_scratch *scratch = take_spare(selection->profile);
    *worker = (struct tk_worker){.selection = selection,
                                 .scratch = scratch ? scratch : calloc(1, sizeof *scratch)};
    return worker->scratch;
}

void tk_worker_move(struct tk_worker *worker, const struct tk_store_chunk *chunk) {
    static uint64_t visits;
    struct tk_worker_scratch *scratch = worker->scratch;
    tk_digests_return(worker);
    worker->chunk = chunk;
    scratch->visit = __atomic_add_fetch(&visits, 1, __ATOMIC_RELAXED);
    scratch->loaded = 0;
    scratch->reading_tracks = scratch->has_stacks = false;
}

bool tk_worker_close(struct tk_worker *worker) {
    tracekit_profile *profile = worker->selection->profile;
    struct tk_worker_scratch *scratch = worker->scratch;
    tk_digests_return(worker);
    /* A refresh may move the chunks that they point to. */
    for (size_t i = 0; i < TK_LENGTH(scratch->joins); i++)
        scratch->joins[i].chunk = NULL;
    pthread_mutex_lock(&profile->spare_lock);
    bool ok = !scratch->short_of_memory, keep = ok && profile->spare_count < MAX_SPARE_SCRATCH;
    if (keep) {
        scratch->next_spare = profile->spare_scratch;
        profile->spare_scratch = scratch;
        profile->spare_count++;
    }
    pthread_mutex_unlock(&profile->spare_lock);
    if (!keep)
        free_scratch(scratch);
    return ok;
}

bool tk_chunk_is_whole(const struct tk_worker *worker) {
    return !worker->selection->threads && tk_covers_chunk(worker->selection, worker->chunk);
}

void tk_worker_note_failure(struct tk_worker *worker, const struct tk_store_chunk *chunk,
                            unsigned section) {
    if (errno == ENOMEM)
        worker->scratch->short_of_memory = true;
    else
        tk_store_note_damage(worker->selection->store, chunk, section);
}

void tk_worker_read(struct tk_worker *worker, const struct tk_store_chunk *chunk, unsigned section,
                    struct tk_buffer *out) {
    if (tk_store_read(worker->selection->store, &worker->scratch->reader, chunk, section, out))
        return;
    out->count = 0;
    worker->scratch->short_of_memory |= errno == ENOMEM;
}

const struct tk_buffer *tk_worker_section(struct tk_worker *worker, unsigned section) {
    struct tk_worker_scratch *scratch = worker->scratch;
    struct tk_buffer *bytes = &scratch->sections[section];
    if (scratch->loaded & TK_SECTION_BIT(section))
        return bytes;
    scratch->loaded |= TK_SECTION_BIT(section);
    tk_worker_read(worker, worker->chunk, section, bytes);
    return bytes;
}

const struct tk_track *tk_next_track(struct tk_worker *worker) {
    struct tk_worker_scratch *scratch = worker->scratch;
    struct tk_track_reader *reader = &scratch->tracks;
    if (!scratch->reading_tracks) {
        const struct tk_buffer *section = tk_worker_section(worker, TK_SECTION_SCOPES);
        if (!section->count)
            return NULL;
        tk_track_reader_init(reader, section, worker->chunk->begin, worker->chunk->end);
        scratch->reading_tracks = true;
    }
    errno = 0;
    for (uint32_t thread; !reader->failed && (thread = tk_track_next(reader));) {
        if (tk_selects_thread(worker->selection, thread) &&
            tk_track_decode(reader, &scratch->track))
            return &scratch->track;
    }
    if (reader->failed)
        tk_worker_note_failure(worker, worker->chunk, TK_SECTION_SCOPES);
    scratch->reading_tracks = false;
    return NULL;
}

const struct tk_fiber_run *tk_span_run(const struct tk_track *track, const struct tk_span *span) {
    const struct tk_fiber_run *runs = track->runs.items;
    size_t index = (size_t)(span - track->spans.items);
    size_t after = TK_FIRST_WHERE(i, track->runs.count, runs[i].first_span > index);
    const struct tk_fiber_run *run = after ? &runs[after - 1] : NULL;
    return run && index - run->first_span < run->span_count ? run : NULL;
}

void tk_open_records(struct tk_records *records, struct tk_worker *worker, unsigned topic) {
    const struct tk_buffer *section = tk_worker_section(worker, topic);
    records->worker = section->count ? worker : NULL;
    records->all = false;
    if (records->worker)
        tk_record_reader_init(&records->reader, section, topic);
}

bool tk_next_record(struct tk_records *records, struct tk_record *record) {
    if (!records->worker)
        return false;
    const struct tk_selection *selection = records->worker->selection;
    while (tk_records_next(&records->reader, record))
        if (records->all || (tk_selects_time(selection, record->time) &&
                             tk_selects_thread(selection, record->thread)))
            return true;
    if (records->reader.failed)
        tk_store_note_damage(selection->store, records->worker->chunk, records->reader.topic);
    return false;
}

const struct tk_stacks *tk_worker_stacks(struct tk_worker *worker) {
    static struct tk_stack_node root;
    static const struct tk_stacks none = {.nodes = {&root, 1, 1}};
    struct tk_worker_scratch *scratch = worker->scratch;
    if (!scratch->has_stacks) {
        const struct tk_buffer *section = tk_worker_section(worker, TK_SECTION_STACKS);
        scratch->has_stacks = true;
        errno = 0;
        if (!section->count || !tk_stacks_decode(section, &scratch->stacks))
            scratch->stacks.nodes.count = 0;
        if (section->count && !scratch->stacks.nodes.count)
            tk_worker_note_failure(worker, worker->chunk, TK_SECTION_STACKS);
    }
    return scratch->stacks.nodes.count ? &scratch->stacks : &none;
}

/* A thread has a span at every depth down to its deepest. Readers rely on that to bound their rows.
 */
static bool has_possible_depths(const struct tk_outline *outline) {
    for (size_t first = 0, end = 0; first < outline->count; first = end) {
        size_t deepest = 0;
        for (; end < outline->count && outline->items[end].thread == outline->items[first].thread;
             end++)
            deepest = TK_MAX(deepest, outline->items[end].depth);
        if (deepest >= end - first)
            return false;
    }
    return true;
}

const struct tk_outline *tk_worker_outline(struct tk_worker *worker, unsigned section) {
    const struct tk_buffer *bytes = tk_worker_section(worker, section);
    struct tk_outline *outline = &worker->scratch->outline;
    if (!bytes->count)
        return NULL;
    errno = 0;
    if (tk_outline_decode(bytes, worker->chunk->begin, worker->chunk->end, outline) &&
        has_possible_depths(outline))
        return outline;
    tk_worker_note_failure(worker, worker->chunk, section);
    return NULL;
}
