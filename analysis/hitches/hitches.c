/* The public calls, and the sharing of hitches between cores. */
#include "analysis/hitches/explain.h"
#include "analysis/scan.h"
#include "analysis/search.h"
#include "base/log.h"

enum {
    /* Bounds the evidence that is held at once. */
    HITCHES_IN_A_BATCH = 128,
    /* Hitches this few frames apart have typical frames in common. */
    NEAR = 2 * TK_MAX_TYPICAL_FRAMES,
};

struct batch {
    size_t chunk; /* the index of the one whose worker explains it */
    size_t first, count;
};

struct explainer {
    const struct tk_frames *frames;
    tracekit_hitch *hitches;
    TK_ARRAY(struct batch) batches;
    tracekit_hitches *result;
};

static int worst_first(const void *left, const void *right) {
    const tracekit_hitch *a = left, *b = right;
    return a->duration_ns != b->duration_ns ? TK_COMPARE(b->duration_ns, a->duration_ns)
                                            : TK_COMPARE(a->frame, b->frame);
}

static int in_time_order(const void *a, const void *b) {
    return TK_COMPARE(((const tracekit_hitch *)a)->frame, ((const tracekit_hitch *)b)->frame);
}

static bool make_batches(const struct tk_store *store, const struct tk_hitch_list *list,
                         struct explainer *explainer) {
    size_t previous_chunk = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t chunk =
            TK_MIN(tk_chunk_after(store, list->items[i].begin_ns), store->chunks.count - 1);
        if (i && tk_last(&explainer->batches).count < HITCHES_IN_A_BATCH &&
            (chunk == previous_chunk || list->items[i].frame - list->items[i - 1].frame < NEAR))
            tk_last(&explainer->batches).count++;
        else if (!tk_push(&explainer->batches, (struct batch){chunk, i, 1}))
            return false;
        previous_chunk = chunk;
    }
    return true;
}

static const struct batch *first_batch_from(const struct explainer *explainer, size_t chunk) {
    const struct batch *batches = explainer->batches.items;
    return batches + TK_FIRST_WHERE(i, explainer->batches.count, batches[i].chunk >= chunk);
}

/* A worker's state is a result of its own, for the sake of its arena. */
static bool explain_batches(struct tk_worker *worker) {
    const struct explainer *explainer = worker->context;
    void **owner = worker->state;
    size_t chunk = (size_t)(worker->chunk - worker->selection->store->chunks.items);
    const struct batch *end = first_batch_from(explainer, chunk + 1);
    for (const struct batch *batch = first_batch_from(explainer, chunk); batch < end; batch++) {
        if (!*owner)
            *owner = tk_result_new(1);
        if (!*owner || !tk_explain_hitches(worker->selection, explainer->frames,
                                           explainer->hitches + batch->first, batch->count,
                                           tk_result_arena(*owner)))
            return false;
    }
    return true;
}

static bool keep_explanations(struct tk_worker *worker) {
    const struct explainer *explainer = worker->context;
    return tk_result_adopt_result(explainer->result, *(void **)worker->state);
}

static bool explain_all(const struct tk_selection *selection, const struct tk_frames *frames,
                        struct tk_hitch_list *list, tracekit_hitches *result) {
    if (!list->count)
        return true;
    tk_sort(list, in_time_order);
    struct explainer explainer = {.frames = frames, .hitches = list->items, .result = result};
    struct tk_scan scan = {.state_size = sizeof(void *),
                           .context = &explainer,
                           .visit = explain_batches,
                           .finish = keep_explanations};
    struct tk_selection range = *selection;
    range.begin = list->items[0].begin_ns;
    range.end = tk_last(list).begin_ns + tk_last(list).duration_ns;
    bool ok = make_batches(selection->store, list, &explainer) && tk_scan(&range, &scan);
    tk_array_free(&explainer.batches);
    tk_sort(list, worst_first);
    return ok;
}

static bool fill_hitches(const struct tk_selection *selection,
                         const tracekit_hitch_options *options, tracekit_hitches *result) {
    struct tk_frame_record record;
    struct tk_hitch_list list = {0};
    bool ok = tk_read_frame_record(selection, &record) &&
              tk_detect_hitches(selection, &record, options, &list, result);
    tk_array_free(&record.dropped);
    tk_sort(&list, worst_first);
    if (options->limit)
        list.count = TK_MIN(list.count, options->limit);
    ok = ok && (options->no_causes || explain_all(selection, &record.frames, &list, result));
    result->hitches = list.items;
    result->count = list.count;
    return tk_result_adopt(result, list.items) && ok;
}

const tracekit_hitches *tracekit_get_hitches(tracekit_profile *profile, const tracekit_query *query,
                                             const tracekit_hitch_options *options,
                                             tracekit_error *error) {
    static const tracekit_hitch_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_hitches *result = tk_result_new(sizeof *result);
    return tk_answer(&selection, result,
                     result && fill_hitches(&selection, options ? options : &defaults, result));
}

static bool explain_frame(const struct tk_selection *selection,
                          const struct tk_frame_record *record, uint64_t number,
                          tracekit_hitch *hitch) {
    size_t index = tk_frame_numbered(&record->frames, number);
    if (index == record->frames.count || record->frames.items[index].number != number)
        return tk_fail(selection->error, "the profile does not hold frame %llu",
                       (unsigned long long)number);
    *hitch = tk_measure_frame(record, index);
    return tk_explain_hitches(selection, &record->frames, hitch, 1, tk_result_arena(hitch));
}

const tracekit_hitch *tracekit_explain_frame(tracekit_profile *profile, const tracekit_query *query,
                                             uint64_t frame, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct tk_frame_record record;
    tracekit_hitch *hitch = tk_result_new(sizeof *hitch);
    bool ok = tk_read_frame_record(&selection, &record) && hitch &&
              explain_frame(&selection, &record, frame, hitch);
    tk_array_free(&record.dropped);
    return tk_answer(&selection, hitch, ok);
}
