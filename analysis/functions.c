#include "analysis/functions.h"

#include "analysis/digest.h"
#include "analysis/profile.h"
#include "analysis/worker.h"

static struct tk_function_chain ask_profile(struct tk_functions *functions,
                                            const struct tk_selection *selection,
                                            enum tk_step_kind kind, uint64_t value) {
    tracekit_profile *profile = selection->profile;
    struct tk_labels *labels = &profile->functions[functions->fold_inlines];
    /* Debug information is read outside the lock, which a query that must not wait also takes. */
    if (kind == TK_STEP_FRAME && !functions->no_lookup)
        tk_store_symbol(selection->store, value & ~TK_FRAME_GUESSED, true);
    pthread_mutex_lock(&profile->functions_lock);
    labels->selection = selection;
    labels->no_lookup = functions->no_lookup;
    labels->retry_pending = true;
    const uint32_t *ids;
    uint32_t count = tk_labels_of(labels, kind, value, &ids);
    struct tk_function_chain chain = {(uint32_t)functions->ids.count, 0, false};
    for (; chain.count < count && tk_push(&functions->ids, ids[chain.count]); chain.count++)
        chain.pending |= (labels->all.items[ids[chain.count]].flags & TRACEKIT_LABEL_PENDING) != 0;
    pthread_mutex_unlock(&profile->functions_lock);
    return chain.count == count ? chain : (struct tk_function_chain){0};
}

static struct tk_function_chain look_up(struct tk_functions *functions, struct tk_map *known,
                                        struct tk_worker *worker, enum tk_step_kind kind,
                                        uint64_t value) {
    uint64_t packed = tk_map_get(known, value);
    if (packed)
        return (struct tk_function_chain){(uint32_t)(packed >> 32), (uint16_t)packed,
                                          packed >> 16 & 1};
    struct tk_function_chain chain = ask_profile(functions, worker->selection, kind, value);
    packed = (uint64_t)chain.first << 32 | (uint64_t)chain.pending << 16 | chain.count;
    return chain.count && tk_map_put(known, value, packed) ? chain : (struct tk_function_chain){0};
}

struct tk_function_chain tk_functions_at(struct tk_functions *functions, struct tk_worker *worker,
                                         uint32_t frame_index) {
    if (functions->visit != worker->scratch->visit)
        functions->in_chunk.count = 0;
    functions->visit = worker->scratch->visit;
    if (!tk_extend(&functions->in_chunk, (size_t)frame_index + 1))
        return (struct tk_function_chain){0};
    struct tk_function_chain *chain = &functions->in_chunk.items[frame_index];
    if (!chain->count)
        *chain = look_up(functions, &functions->by_frame, worker, TK_STEP_FRAME,
                         tk_worker_stacks(worker)->frames.items[frame_index]);
    if (chain->pending)
        tk_digest_awaits_names(worker);
    return *chain;
}

struct tk_function_chain tk_functions_named(struct tk_functions *functions,
                                            struct tk_worker *worker, const char *text) {
    return look_up(functions, &functions->by_text, worker, TK_STEP_TEXT, (uintptr_t)text);
}

void tk_functions_free(struct tk_functions *functions) {
    tk_array_free(&functions->ids);
    tk_array_free(&functions->in_chunk);
    tk_map_free(&functions->by_frame);
    tk_map_free(&functions->by_text);
}

tracekit_label tk_function_label(const struct tk_selection *selection, bool fold_inlines,
                                 uint32_t id) {
    tracekit_profile *profile = selection->profile;
    pthread_mutex_lock(&profile->functions_lock);
    tracekit_label label = profile->functions[fold_inlines].all.items[id];
    pthread_mutex_unlock(&profile->functions_lock);
    return label;
}
