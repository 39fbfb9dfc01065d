#include "analysis/walk.h"

#include "analysis/time_order.h"

enum { SPARSE_CHUNKS = 64 };

/* A record in a batch. Its fields follow, then its text, padded to a word. */
struct held {
    uint32_t thread, scope, depth, path;
    uint32_t text_size;
    uint8_t kind, field_count, stack_flags;
    uint64_t fields[];
};

/* One chunk's records, or a few's. A record may bring a time of its own, so a batch is held until
 * no later chunk can have an earlier record. */
struct batch {
    TK_ARRAY(uint64_t) words;
    struct tk_timed_list order; /* each value is an index into `words` */
    size_t next;
    uint64_t sequence;
};

struct walker {
    const struct tk_walk *walk;
    size_t first;
    uint64_t *horizons;          /* by chunk, from `first`: no later chunk has a record before it */
    TK_ARRAY(struct batch) heap; /* the batch with the next record first */
};

struct state {
    struct batch batch;
    struct tk_timed_list spare;
    struct tk_paths paths;
    TK_ARRAY(uint32_t) shared_ids; /* of its paths, in the walk's */
};

static void free_batch(struct batch *batch) {
    tk_array_free(&batch->words);
    tk_array_free(&batch->order);
}

static bool hold(struct batch *batch, const struct tk_record *record, uint32_t path) {
    size_t at = batch->words.count;
    size_t size = (sizeof(struct held) + record->text_size + 7) / 8 + record->field_count;
    if (!tk_reserve(&batch->words, at + size) ||
        !tk_push(&batch->order, (struct tk_timed){record->time, at}))
        return false;
    struct held *held = (struct held *)&batch->words.items[at];
    *held =
        (struct held){record->thread,    record->scope, record->depth,       path,
                      record->text_size, record->kind,  record->field_count, record->stack_flags};
    for (unsigned i = 0; i < record->field_count; i++)
        held->fields[i] = record->fields[i];
    if (record->text_size)
        memcpy(held->fields + record->field_count, record->text, record->text_size);
    batch->words.count += size;
    return true;
}

static bool decode_chunk(struct tk_worker *worker) {
    const struct tk_walk *walk = ((struct walker *)worker->context)->walk;
    struct state *state = worker->state;
    struct batch *batch = &state->batch;
    batch->sequence = worker->chunk->sequence;
    for (unsigned topic = 0; topic < TK_TOPIC_COUNT; topic++) {
        if (!(walk->topics & TK_SECTION_BIT(topic)))
            continue;
        struct tk_records records;
        tk_open_records(&records, worker, topic);
        for (struct tk_record record; tk_next_record(&records, &record);) {
            if (walk->is_sparse_kind && !walk->is_sparse_kind(record.kind))
                continue;
            uint32_t path = 0;
            if (walk->paths && !(walk->pathless_kinds >> (record.kind & 15) & 1))
                path = tk_path_of_record(&state->paths, worker, &record, walk->path_parts);
            if (!hold(batch, &record, path))
                return false;
        }
    }
    if (state->paths.failed)
        return false;
    return walk->is_sparse_kind || tk_sort_by_time(&batch->order, &state->spare);
}

static bool share_paths(struct tk_paths *shared, struct state *state) {
    for (size_t i = state->shared_ids.count; i < TK_MAX(state->paths.nodes.count, 1); i++) {
        const struct tk_path *path = i ? &state->paths.nodes.items[i] : NULL;
        uint32_t id = path ? tk_path_step(shared, state->shared_ids.items[path->parent], path->kind,
                                          path->value)
                           : 0;
        if (!tk_push(&state->shared_ids, id))
            return false;
    }
    TK_EACH (entry, &state->batch.order) {
        struct held *held = (struct held *)&state->batch.words.items[entry->value];
        held->path = state->shared_ids.items[held->path];
    }
    return !shared->failed;
}

static uint64_t next_time(const struct batch *batch) {
    return batch->order.items[batch->next].time;
}

static bool goes_before(const struct batch *a, const struct batch *b) {
    return next_time(a) != next_time(b) ? next_time(a) < next_time(b) : a->sequence < b->sequence;
}

static void swap(struct batch *a, struct batch *b) {
    struct batch was_a = *a;
    *a = *b;
    *b = was_a;
}

static bool push_batch(struct walker *walker, struct batch *batch) {
    if (!tk_push(&walker->heap, *batch))
        return false;
    *batch = (struct batch){0};
    struct batch *heap = walker->heap.items;
    for (size_t at = walker->heap.count - 1; at && goes_before(&heap[at], &heap[(at - 1) / 2]);
         at = (at - 1) / 2)
        swap(&heap[at], &heap[(at - 1) / 2]);
    return true;
}

static void sink_first(struct walker *walker) {
    struct batch *heap = walker->heap.items;
    for (size_t at = 0, child; (child = 2 * at + 1) < walker->heap.count; at = child) {
        child += child + 1 < walker->heap.count && goes_before(&heap[child + 1], &heap[child]);
        if (!goes_before(&heap[child], &heap[at]))
            return;
        swap(&heap[child], &heap[at]);
    }
}

static bool hand_over(const struct tk_walk *walk, struct batch *batch) {
    const struct tk_timed *entry = &batch->order.items[batch->next++];
    const struct held *held = (const struct held *)&batch->words.items[entry->value];
    uint64_t fields[TK_MAX_FIELDS];
    for (unsigned i = 0; i < TK_MAX_FIELDS; i++)
        fields[i] = i < held->field_count ? held->fields[i] : 0;
    const struct tk_record record = {.kind = held->kind,
                                     .field_count = held->field_count,
                                     .stack_flags = held->stack_flags,
                                     .time = entry->time,
                                     .thread = held->thread,
                                     .scope = held->scope,
                                     .depth = held->depth,
                                     .fields = fields,
                                     .text = (const char *)(held->fields + held->field_count),
                                     .text_size = held->text_size};
    return walk->visit(walk->context, &record, held->path);
}

/* Hands over the records up to a time. An emptied batch's room goes to `reuse`. */
static bool drain(struct walker *walker, uint64_t horizon, struct batch *reuse) {
    struct batch *first = walker->heap.items;
    while (walker->heap.count && next_time(first) <= horizon) {
        if (!hand_over(walker->walk, first))
            return false;
        if (first->next == first->order.count) {
            free_batch(reuse);
            *reuse = *first;
            reuse->words.count = reuse->order.count = reuse->next = 0;
            *first = walker->heap.items[--walker->heap.count];
        }
        sink_first(walker);
    }
    return true;
}

static bool commit_chunk(struct tk_worker *worker) {
    struct walker *walker = worker->context;
    struct state *state = worker->state;
    size_t index = (size_t)(worker->chunk - worker->selection->store->chunks.items);
    if (walker->walk->paths && !share_paths(walker->walk->paths, state))
        return false;
    if (walker->walk->is_sparse_kind && !tk_sort_by_time(&state->batch.order, &state->spare))
        return false;
    if (state->batch.order.count && !push_batch(walker, &state->batch))
        return false;
    return drain(walker, walker->horizons[index - walker->first], &state->batch);
}

static bool free_state(struct tk_worker *worker) {
    struct state *state = worker->state;
    free_batch(&state->batch);
    tk_array_free(&state->spare);
    tk_paths_free(&state->paths);
    tk_array_free(&state->shared_ids);
    return true;
}

bool tk_walk_chunks(const struct tk_selection *selection, const struct tk_walk *walk, size_t first,
                    size_t end) {
    if (first >= end || !walk->topics)
        return true;
    struct walker walker = {walk, first, calloc(end - first, sizeof(uint64_t)), {0}};
    if (!walker.horizons)
        return false;
    uint64_t horizon = UINT64_MAX;
    for (size_t i = end; i-- > first;) {
        const struct tk_store_chunk *chunk = &selection->store->chunks.items[i];
        walker.horizons[i - first] = horizon;
        if (chunk->sections & walk->topics)
            horizon = TK_MIN(horizon, chunk->earliest);
    }
    const struct tk_scan scan = {.sections = walk->topics,
                                 .state_size = sizeof(struct state),
                                 .context = &walker,
                                 .batch = walk->is_sparse_kind ? SPARSE_CHUNKS : 1,
                                 .visit = decode_chunk,
                                 .commit = commit_chunk,
                                 .finish = free_state};
    struct batch emptied = {0};
    bool ok = tk_scan_chunks(selection, &scan, first, end) && drain(&walker, UINT64_MAX, &emptied);
    free_batch(&emptied);
    TK_EACH (batch, &walker.heap)
        free_batch(batch);
    tk_array_free(&walker.heap);
    free(walker.horizons);
    return ok;
}

bool tk_walk(const struct tk_selection *selection, const struct tk_walk *walk) {
    size_t first, end;
    tk_selected_chunks(selection, &first, &end);
    return tk_walk_chunks(selection, walk, first, end);
}
