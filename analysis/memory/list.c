/* The allocations themselves, of a set or of one node of its tree. */
#include "analysis/labels.h"
#include "analysis/memory/costs.h"
#include "analysis/memory/replay.h"
#include "analysis/path_parts.h"
#include "analysis/tree.h"

struct listing {
    struct tk_replay replay;
    const tracekit_allocation_options *options;
    struct tk_paths paths;
    bool *members; /* by path, when a node was asked for */
    size_t member_count;
    uint64_t matching;
    uint64_t still_live; /* of the blocks that were made in the range */
    TK_ARRAY(struct tk_block) kept;
    bool full; /* the first `limit` are sorted, so a block that is worse than the last can go */
};

static int earliest_first(const void *left, const void *right) {
    const struct tk_block *a = left, *b = right;
    return a->begin != b->begin ? TK_COMPARE(a->begin, b->begin)
                                : TK_COMPARE(a->address, b->address);
}

static int largest_first(const void *left, const void *right) {
    const struct tk_block *a = left, *b = right;
    return a->size != b->size ? TK_COMPARE(b->size, a->size) : earliest_first(a, b);
}

static int (*order_of(const struct listing *listing))(const void *, const void *) {
    return listing->options->by_time ? earliest_first : largest_first;
}

static void keep_best(struct listing *listing) {
    size_t limit = listing->options->limit;
    tk_sort(&listing->kept, order_of(listing));
    listing->full = limit && listing->kept.count >= limit;
    listing->kept.count = listing->full ? limit : listing->kept.count;
}

/* The replay goes past the range only until each block from the range has been freed. */
static bool on_change(void *context, const struct tk_block *block, enum tk_heap_change change,
                      uint64_t time) {
    (void)time;
    struct listing *listing = context;
    if (block->begin < listing->replay.selection->end) {
        listing->still_live += change == TK_BLOCK_ENDED ? UINT64_MAX : 1;
        return true;
    }
    if (change != TK_BLOCK_MADE || listing->still_live || listing->replay.satisfied)
        return true;
    listing->replay.satisfied = true;
    return false;
}

static bool on_retire(void *context, const struct tk_block *block) {
    struct listing *listing = context;
    const tracekit_allocation_options *options = listing->options;
    if (!tk_block_in_set(listing->replay.selection, block, options->tree.set) ||
        (options->of_node &&
         (block->path >= listing->member_count || !listing->members[block->path])))
        return true;
    listing->matching++;
    if (listing->full && order_of(listing)(block, &listing->kept.items[options->limit - 1]) > 0)
        return true;
    if (!tk_push(&listing->kept, *block))
        return false;
    if (options->limit && listing->kept.count / 2 > options->limit)
        keep_best(listing);
    return true;
}

/* The tree is built on the paths that the listing uses, so their ids agree. */
static bool find_members(struct listing *listing) {
    const struct tk_selection *selection = listing->replay.selection;
    const tracekit_memory_tree_options *tree = &listing->options->tree;
    if (!tk_memory_costs(selection, tree->pool, tree->set, listing->replay.path_parts,
                         &listing->paths))
        return false;
    listing->member_count = listing->paths.nodes.count;
    listing->members = calloc(listing->member_count + 1, sizeof *listing->members);
    return listing->members && tk_tree_members(selection, &listing->paths, &tree->shape,
                                               listing->options->node, listing->members);
}

struct namer {
    tracekit_allocations *result;
    const struct tk_paths *paths;
    struct tk_labels labels;
    struct tk_map copies;  /* a label's id to its copy in the result */
    struct tk_map earlier; /* a path to an allocation that has its stack already */
    TK_ARRAY(const tracekit_label *) stack;
};

static const tracekit_label *lasting_label(struct namer *namer, uint32_t id) {
    uintptr_t copy = tk_map_get(&namer->copies, id);
    if (!copy)
        copy = (uintptr_t)tk_arena_copy(tk_result_arena(namer->result),
                                        &namer->labels.all.items[id], sizeof(tracekit_label));
    return copy && tk_map_put(&namer->copies, id, copy) ? (const tracekit_label *)copy : NULL;
}

static bool name_stack(struct namer *namer, uint32_t path, tracekit_allocation *allocation) {
    const tracekit_allocation *same = (const void *)(uintptr_t)tk_map_get(&namer->earlier, path);
    if (same) {
        allocation->stack = same->stack;
        allocation->depth = same->depth;
        return true;
    }
    namer->stack.count = 0;
    const struct tk_path *nodes = namer->paths->nodes.items;
    for (uint32_t at = path; at && nodes[at].kind == TK_STEP_FRAME; at = nodes[at].parent) {
        const uint32_t *ids;
        uint32_t count = tk_labels_of(&namer->labels, TK_STEP_FRAME, nodes[at].value, &ids);
        if (!count)
            return false;
        while (count--) {
            const tracekit_label *label = lasting_label(namer, ids[count]);
            if (!label || !tk_push(&namer->stack, label))
                return false;
        }
    }
    allocation->depth = namer->stack.count;
    if (allocation->depth)
        allocation->stack = tk_arena_copy(tk_result_arena(namer->result), namer->stack.items,
                                          allocation->depth * sizeof *namer->stack.items);
    return (allocation->stack || !allocation->depth) &&
           tk_map_put(&namer->earlier, path, (uintptr_t)allocation);
}

static bool publish(const struct listing *listing, tracekit_allocations *result) {
    const struct tk_selection *selection = listing->replay.selection;
    const tracekit_tree_shape *shape = &listing->options->tree.shape;
    tracekit_allocation *rows = tk_result_array(result, listing->kept.count + 1, sizeof *rows);
    struct namer namer = {.result = result,
                          .paths = &listing->paths,
                          .labels = {.selection = selection,
                                     .grouping = TRACEKIT_BY_LINE,
                                     .fold_inlines = shape->fold_inlines,
                                     .no_lookup = shape->no_lookup}};
    bool ok = rows;
    for (size_t i = 0; ok && i < listing->kept.count; i++) {
        const struct tk_block *block = &listing->kept.items[i];
        rows[i] = (tracekit_allocation){
            .address = block->address,
            .size = block->size,
            .stands_for = tk_block_weight(block).count,
            .pool = tk_row_name(&listing->replay.pools, block->pool, TK_HEAP_POOL_NAME),
            .scope = block->scope ? tk_site_name(selection, block->scope) : "",
            .begin_ns = block->begin,
            .end_ns = block->end,
            .fate = (tracekit_fate)block->fate,
            .thread = block->thread,
            .freeing_thread = block->freeing_thread};
        ok = name_stack(&namer, block->path, &rows[i]);
    }
    *result = (tracekit_allocations){listing->matching, rows, listing->kept.count};
    tk_labels_free(&namer.labels);
    tk_map_free(&namer.copies);
    tk_map_free(&namer.earlier);
    tk_array_free(&namer.stack);
    return ok;
}

static bool list(struct listing *listing, tracekit_allocations *result) {
    const tracekit_allocation_options *options = listing->options;
    struct tk_replay *replay = &listing->replay;
    replay->path_parts = options->of_node
                             ? tk_path_parts_of(options->tree.source, options->tree.by_thread)
                             : TK_PATH_STACK;
    if (!tk_find_pool(replay->selection, options->tree.pool, &replay->pool) ||
        (options->of_node && !find_members(listing)) || !tk_replay(replay))
        return false;
    keep_best(listing);
    return publish(listing, result);
}

const tracekit_allocations *tracekit_get_allocations(tracekit_profile *profile,
                                                     const tracekit_query *query,
                                                     const tracekit_allocation_options *options,
                                                     tracekit_error *error) {
    static const tracekit_allocation_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct listing listing = {.replay = {.selection = &selection,
                                         .begin = selection.begin,
                                         .end = UINT64_MAX,
                                         .paths = &listing.paths,
                                         .heap.observer = {.context = &listing,
                                                           .change = on_change,
                                                           .retire = on_retire}},
                              .options = options ? options : &defaults};
    tracekit_allocations *result = tk_result_new(sizeof *result);
    bool ok = result && list(&listing, result);
    tk_replay_free(&listing.replay);
    tk_paths_free(&listing.paths);
    tk_array_free(&listing.kept);
    free(listing.members);
    return tk_answer(&selection, result, ok);
}
