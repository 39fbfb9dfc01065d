/* Trees of allocations. */
#include "analysis/memory/costs.h"

#include "analysis/memory/replay.h"
#include "analysis/path_parts.h"
#include "analysis/tree.h"

struct charging {
    const struct tk_selection *selection;
    tracekit_allocation_set set;
    struct tk_paths *paths;
};

static bool charge_block(void *context, const struct tk_block *block) {
    const struct charging *charging = context;
    if (tk_block_in_set(charging->selection, block, charging->set)) {
        struct tk_allocation_weight weight = tk_block_weight(block);
        tk_path_charge(charging->paths, block->path, weight.bytes, weight.count);
    }
    return true;
}

static bool charge_replayed(const struct tk_selection *selection, const char *pool,
                            tracekit_allocation_set set, unsigned parts, struct tk_paths *paths) {
    struct charging charging = {selection, set, paths};
    struct tk_replay replay = {selection,
                               selection->begin,
                               selection->end,
                               pool,
                               paths,
                               parts,
                               .heap.observer = {&charging, .retire = charge_block}};
    bool ok = tk_replay(&replay);
    tk_replay_free(&replay);
    return ok;
}

struct gathering {
    const char *pool;
    unsigned parts;
    struct tk_paths *paths;
};

static bool gather_chunk(struct tk_worker *worker) {
    const struct gathering *gathering = worker->context;
    struct tk_paths *paths = worker->state;
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_MEMORY);
    uint64_t site = UINT64_MAX;
    bool chosen = true;
    for (struct tk_record record; tk_next_record(&records, &record);) {
        struct tk_allocation_weight weight;
        if (!tk_decode_allocation(&record, &weight))
            continue;
        if (gathering->pool && (uint32_t)record.fields[0] != site) {
            site = (uint32_t)record.fields[0];
            chosen = !strcmp(tk_pool_name(worker->selection, site), gathering->pool);
        }
        if (chosen)
            tk_path_charge(paths, tk_path_of_record(paths, worker, &record, gathering->parts),
                           weight.bytes, weight.count);
    }
    return !paths->failed;
}

static bool merge_gathered(struct tk_worker *worker) {
    return tk_paths_gather(worker, ((struct gathering *)worker->context)->paths);
}

/* All allocations need no matching with their frees, so their chunks are read in any order. */
bool tk_memory_costs(const struct tk_selection *selection, const char *pool,
                     tracekit_allocation_set set, unsigned parts, struct tk_paths *paths) {
    struct gathering gathering = {.parts = parts, .paths = paths};
    if (!tk_find_pool(selection, pool, &gathering.pool))
        return false;
    const struct tk_scan scan = {.sections = TK_SECTION_BIT(TK_TOPIC_MEMORY),
                                 .state_size = sizeof *paths,
                                 .context = &gathering,
                                 .visit = gather_chunk,
                                 .finish = merge_gathered};
    bool ok = set == TRACEKIT_ALLOCATIONS_ALL
                  ? tk_scan(selection, &scan)
                  : charge_replayed(selection, gathering.pool, set, parts, paths);
    return ok && !paths->failed;
}

const tracekit_tree *tracekit_get_memory_tree(tracekit_profile *profile,
                                              const tracekit_query *query,
                                              const tracekit_memory_tree_options *options,
                                              tracekit_error *error) {
    static const tracekit_memory_tree_options defaults;
    options = options ? options : &defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct tk_paths paths = {0};
    tracekit_tree *tree = NULL;
    if (tk_memory_costs(&selection, options->pool, options->set,
                        tk_path_parts_of(options->source, options->by_thread), &paths))
        tree = tk_tree_build(&selection, &paths, &options->shape, "bytes");
    tk_paths_free(&paths);
    return tk_answer(&selection, tree, tree);
}
