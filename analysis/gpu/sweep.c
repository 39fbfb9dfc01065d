/* Results arrive frames after their spans ran, and children before their parents, so chunks overlap
 * in time. Items are held back until no later chunk can hold an earlier one. */
#include "analysis/gpu/decode.h"
#include "format/gpu_records.h"

/* How far outside the range to look for the signals that its waits need. */
enum { SIGNAL_MARGIN_NS = 100 * 1000 * 1000 };

struct open_span {
    uint64_t end;
    uint16_t recorded_depth;
};

struct lane {
    TK_ARRAY(struct open_span) open;
};

/* The text of the items that were held back from one chunk. */
struct held_text {
    void *bytes;
    uint64_t last_begin;
};

struct sweeper {
    const struct tk_selection *selection;
    const struct tk_gpu_sweep *sweep;
    uint64_t *horizons; /* by chunk: nothing in the chunks after it begins earlier */
    struct tk_gpu_items held;
    size_t visited; /* of `held` */
    uint64_t reached;
    TK_ARRAY(struct held_text) texts;
    struct tk_gpu_fences fences;
    struct lane *lanes;
};

/* Sets the depth from the spans that are really there, as a parent may be lost or filtered out.
 * Whatever a file says, a span ends within its parent. */
static bool nest(struct lane *lane, struct tk_gpu_item *item) {
    for (; lane->open.count; lane->open.count--) {
        const struct open_span *outer = &tk_last(&lane->open);
        bool instant_inside = outer->end == item->end && outer->recorded_depth < item->depth;
        if ((outer->end > item->begin || instant_inside) && lane->open.count < TK_GPU_MAX_DEPTH) {
            item->end = TK_MIN(item->end, outer->end);
            break;
        }
        item->begin = TK_MAX(item->begin, outer->end);
        item->end = TK_MAX(item->end, item->begin);
    }
    struct open_span span = {item->end, item->depth};
    item->depth = (uint16_t)lane->open.count;
    return tk_push(&lane->open, span);
}

static bool flatten(struct lane *lane, struct tk_gpu_item *item) {
    if (!tk_extend(&lane->open, 1))
        return false;
    item->begin = TK_MAX(item->begin, lane->open.items->end);
    item->end = lane->open.items->end = TK_MAX(item->end, item->begin);
    return true;
}

static bool visit_item(struct sweeper *sweeper, struct tk_gpu_item *item) {
    const struct tk_gpu_sweep *sweep = sweeper->sweep;
    item->begin = sweeper->reached = TK_MAX(item->begin, sweeper->reached);
    item->end = TK_MAX(item->end, item->begin);
    if (item->kind <= TK_GPU_ITEM_FRAME) {
        struct lane *lane = &sweeper->lanes[item->queue * TRACEKIT_GPU_LANE_KINDS + item->kind];
        if (!(item->kind <= TK_GPU_ITEM_WORK ? nest(lane, item) : flatten(lane, item)))
            return false;
    }
    if (item->kind == TK_GPU_ITEM_WAIT && !tk_gpu_link_wait(&sweeper->fences, sweep, item))
        return false;
    return sweep->visit(sweep->context, item);
}

static bool visit_until(struct sweeper *sweeper, uint64_t horizon) {
    for (; sweeper->visited < sweeper->held.count; sweeper->visited++) {
        struct tk_gpu_item *item = &sweeper->held.items[sweeper->visited];
        if ((item->kind == TK_GPU_ITEM_WAIT ? item->end + TK_GPU_SKEW_NS : item->begin) >= horizon)
            break;
        if (!visit_item(sweeper, item))
            return false;
    }
    return true;
}

static void drop_visited(struct sweeper *sweeper) {
    struct tk_gpu_items *held = &sweeper->held;
    if (!sweeper->visited || sweeper->visited < held->count / 2)
        return;
    held->count -= sweeper->visited;
    memmove(held->items, held->items + sweeper->visited, held->count * sizeof *held->items);
    sweeper->visited = 0;
    size_t kept = 0;
    TK_EACH (text, &sweeper->texts) {
        if (held->count && text->last_begin >= held->items->begin)
            sweeper->texts.items[kept++] = *text;
        else
            free(text->bytes);
    }
    sweeper->texts.count = kept;
    tk_gpu_trim_signals(&sweeper->fences, sweeper->reached);
}

static bool hold_text(struct sweeper *sweeper, struct tk_gpu_items *items) {
    size_t size = 0;
    TK_EACH (item, items)
        size += item->text_size;
    if (!size)
        return true;
    uint8_t *at = tk_reserve(&sweeper->texts, sweeper->texts.count + 1) ? malloc(size) : NULL;
    if (!at)
        return false;
    sweeper->texts.items[sweeper->texts.count++] = (struct held_text){at, tk_last(items).begin};
    TK_EACH (item, items) {
        if (item->text_size)
            item->text = memcpy(at, item->text, item->text_size);
        at += item->text_size;
    }
    return true;
}

static bool hold(struct sweeper *sweeper, struct tk_gpu_decoded *decoded) {
    struct tk_gpu_items *held = &sweeper->held, *added = &decoded->items;
    if (!added->count)
        return true;
    if (!hold_text(sweeper, added) || !tk_reserve(held, held->count + added->count))
        return false;
    memcpy(held->items + held->count, added->items, added->count * sizeof *held->items);
    size_t waiting = held->count - sweeper->visited;
    held->count += added->count;
    tk_gpu_merge(held->items + sweeper->visited, waiting, waiting + added->count,
                 decoded->scratch.items);
    return true;
}

static bool decode_chunk(struct tk_worker *worker) {
    const struct sweeper *sweeper = worker->context;
    return tk_gpu_decode(worker, sweeper->selection, sweeper->sweep, worker->state);
}

static bool commit_chunk(struct tk_worker *worker) {
    struct sweeper *sweeper = worker->context;
    struct tk_gpu_decoded *decoded = worker->state;
    uint64_t horizon = sweeper->horizons[worker->chunk - sweeper->selection->store->chunks.items];
    bool ok =
        tk_gpu_add_signals(&sweeper->fences, decoded->signals.items, decoded->signals.count) &&
        hold(sweeper, decoded) && visit_until(sweeper, horizon);
    drop_visited(sweeper);
    return ok;
}

static bool finish_worker(struct tk_worker *worker) {
    tk_gpu_decoded_free(worker->state);
    return true;
}

static uint64_t *find_horizons(const struct tk_store *store) {
    uint64_t *horizons = calloc(store->chunks.count + 1, sizeof *horizons), earliest = UINT64_MAX;
    for (size_t i = store->chunks.count; horizons && i--;) {
        horizons[i] = earliest;
        if (store->chunks.items[i].sections & TK_SECTION_BIT(TK_TOPIC_GPU))
            earliest = TK_MIN(earliest, store->chunks.items[i].earliest);
    }
    return horizons;
}

bool tk_gpu_sweep(const struct tk_selection *selection, const struct tk_gpu_sweep *sweep) {
    if (!sweep->queues->count)
        return true;
    size_t lane_count = sweep->queues->count * TRACEKIT_GPU_LANE_KINDS;
    struct sweeper sweeper = {.selection = selection,
                              .sweep = sweep,
                              .horizons = find_horizons(selection->store),
                              .lanes = calloc(lane_count, sizeof(struct lane))};
    struct tk_selection wider = *selection;
    if (sweep->kinds & TK_GPU_KIND_BIT(TK_GPU_ITEM_WAIT)) {
        wider.begin -= TK_MIN(wider.begin, SIGNAL_MARGIN_NS);
        wider.end += TK_MIN(UINT64_MAX - wider.end, SIGNAL_MARGIN_NS);
    }
    const struct tk_scan scan = {.sections = TK_SECTION_BIT(TK_TOPIC_GPU),
                                 .state_size = sizeof(struct tk_gpu_decoded),
                                 .context = &sweeper,
                                 .visit = decode_chunk,
                                 .commit = commit_chunk,
                                 .finish = finish_worker};
    bool ok = sweeper.horizons && sweeper.lanes && tk_scan(&wider, &scan) &&
              visit_until(&sweeper, UINT64_MAX);
    for (size_t i = 0; sweeper.lanes && i < lane_count; i++)
        tk_array_free(&sweeper.lanes[i].open);
    TK_EACH (text, &sweeper.texts)
        free(text->bytes);
    tk_array_free(&sweeper.texts);
    tk_array_free(&sweeper.held);
    tk_array_free(&sweeper.fences.signals);
    free(sweeper.lanes);
    free(sweeper.horizons);
    return ok;
}
