#include "analysis/function_list.h"

#include "analysis/digest.h"
#include "analysis/functions.h"
#include "analysis/named_paths.h"
#include "analysis/tree.h"

struct entry {
    uint64_t label;
    tracekit_cost self, total;
    uint64_t stack; /* the last that was added to `total` */
};

struct list {
    TK_ARRAY(struct entry) entries;
    TK_ARRAY(uint32_t) by_label; /* one more than the index, or 0 */
    uint64_t stacks;
};

struct job {
    const struct tk_sampling *sampling;
    const tracekit_tree_shape *shape;
    struct list list;
};

struct state {
    struct list list, chunk_list;
    struct tk_functions functions;
    TK_ARRAY(tracekit_cost) by_node; /* the chunk's samples: twice the node, plus 1 if cut */
};

static struct entry *entry_for(struct list *list, uint64_t label) {
    if (!tk_extend(&list->by_label, label + 1))
        return NULL;
    uint32_t *known = &list->by_label.items[label];
    if (!*known && tk_push(&list->entries, (struct entry){.label = label}))
        *known = (uint32_t)list->entries.count;
    return *known ? &list->entries.items[*known - 1] : NULL;
}

static void free_list(struct list *list) {
    tk_array_free(&list->entries);
    tk_array_free(&list->by_label);
}

static bool charge_chain(struct list *list, const struct tk_functions *functions,
                         struct tk_function_chain chain, tracekit_cost cost, bool innermost) {
    for (uint32_t i = 0; i < chain.count; i++) {
        struct entry *entry = entry_for(list, functions->ids.items[chain.first + i]);
        if (!entry)
            return false;
        if (entry->stack != list->stacks)
            tk_add_cost(&entry->total, cost);
        entry->stack = list->stacks;
        if (innermost && i + 1 == chain.count)
            tk_add_cost(&entry->self, cost);
    }
    return chain.count;
}

static bool charge_stack(struct tk_worker *worker, struct list *list, uint32_t leaf, bool cut,
                         tracekit_cost cost) {
    struct tk_functions *functions = &((struct state *)worker->state)->functions;
    const struct tk_stack_node *nodes = tk_worker_stacks(worker)->nodes.items;
    list->stacks++;
    for (uint32_t node = leaf; node; node = nodes[node].parent)
        if (!charge_chain(list, functions, tk_functions_at(functions, worker, nodes[node].frame),
                          cost, node == leaf))
            return false;
    return (leaf && !cut) ||
           charge_chain(list, functions,
                        tk_functions_named(functions, worker, leaf ? TK_CUT_STACK : TK_NO_STACK),
                        cost, !leaf);
}

static bool charge_samples(struct tk_worker *worker, const struct tk_sampling *sampling,
                           struct list *list) {
    struct state *state = worker->state;
    size_t node_count = tk_worker_stacks(worker)->nodes.count;
    state->by_node.count = 0;
    if (!tk_extend(&state->by_node, 2 * node_count))
        return false;
    tracekit_cost *by_node = state->by_node.items;
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_SAMPLES);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        size_t node = record.stack < node_count ? record.stack : 0;
        tk_add_cost(&by_node[2 * node + (record.stack_flags & TK_STACK_CUT)],
                    tk_sample_cost(sampling, &record));
    }
    for (size_t i = 0; i < 2 * node_count; i++)
        if (!tk_costs_nothing(by_node[i]) &&
            !charge_stack(worker, list, (uint32_t)(i / 2), i % 2, by_node[i]))
            return false;
    return true;
}

static bool digest_chunk(struct tk_worker *worker, uint64_t variant, struct tk_buffer *out) {
    (void)variant;
    struct list *list = &((struct state *)worker->state)->chunk_list;
    struct tk_sampling sampling = *((struct job *)worker->context)->sampling;
    sampling.range = worker->selection;
    TK_EACH (entry, &list->entries)
        list->by_label.items[entry->label] = 0;
    list->entries.count = 0;
    bool ok = charge_samples(worker, &sampling, list);
    tk_put_bytes(out, list->entries.items, list->entries.count * sizeof(struct entry));
    return ok;
}

static bool add_entries(struct list *list, const struct entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = entry_for(list, entries[i].label);
        if (!entry)
            return false;
        tk_add_cost(&entry->self, entries[i].self);
        tk_add_cost(&entry->total, entries[i].total);
    }
    return true;
}

static bool add_chunk(struct tk_worker *worker) {
    const struct job *job = worker->context;
    struct state *state = worker->state;
    state->functions.fold_inlines = job->shape->fold_inlines;
    state->functions.no_lookup = job->shape->no_lookup;
    struct tk_selection inner = *job->sampling->range;
    inner.begin = inner.begin ? tk_later_by(inner.begin, job->sampling->reach_ns) : 0;
    if (inner.threads || !tk_covers_chunk(&inner, worker->chunk))
        return charge_samples(worker, job->sampling, &state->list);
    const struct tk_buffer *digest =
        tk_digest(worker, digest_chunk, job->sampling->weight << 1 | job->shape->fold_inlines);
    return digest && add_entries(&state->list, (const struct entry *)digest->items,
                                 digest->count / sizeof(struct entry));
}

static bool merge_list(struct tk_worker *worker) {
    struct state *state = worker->state;
    bool ok = add_entries(&((struct job *)worker->context)->list, state->list.entries.items,
                          state->list.entries.count);
    free_list(&state->list);
    free_list(&state->chunk_list);
    tk_functions_free(&state->functions);
    tk_array_free(&state->by_node);
    return ok;
}

static bool list_nodes(const struct job *job, tracekit_tree *tree) {
    const tracekit_tree_shape *shape = job->shape;
    tracekit_node *nodes = tk_result_array(tree, job->list.entries.count, sizeof *nodes);
    tracekit_label *labels = tk_result_array(tree, job->list.entries.count, sizeof *labels);
    if (!nodes || !labels)
        return false;
    *tree = (tracekit_tree){.unit = job->sampling->unit, .nodes = nodes};
    TK_EACH (entry, &job->list.entries)
        tk_add_cost(&tree->total, entry->self);
    TK_EACH (entry, &job->list.entries) {
        if (tk_is_pruned(shape, entry->total, tree->total))
            continue;
        labels[tree->count] =
            tk_function_label(job->sampling->range, shape->fold_inlines, (uint32_t)entry->label);
        nodes[tree->count] = (tracekit_node){&labels[tree->count], entry->self, entry->total,
                                             TRACEKIT_NO_NODE,     0,           0};
        tree->count++;
    }
    qsort_r(nodes, tree->count, sizeof *nodes, tk_compare_nodes, (void *)shape);
    for (uint32_t i = 0; i < tree->count; i++)
        nodes[i].next = i + 1;
    return true;
}

bool tk_function_list_serves(const struct tk_selection *selection,
                             const tracekit_tree_options *options) {
    const tracekit_tree_shape *shape = &options->shape;
    return options->source == TRACEKIT_TREE_SAMPLES && !options->by_thread && shape->bottom_up &&
           shape->max_depth == 1 && shape->grouping == TRACEKIT_BY_FUNCTION && !shape->focus &&
           tk_digests_pay(selection, digest_chunk);
}

tracekit_tree *tk_function_list(const struct tk_sampling *sampling,
                                const tracekit_tree_shape *shape) {
    struct job job = {.sampling = sampling, .shape = shape};
    struct tk_selection wider = tk_sampled_selection(sampling);
    const struct tk_scan scan = {.sections = TK_SECTION_BIT(TK_TOPIC_SAMPLES),
                                 .state_size = sizeof(struct state),
                                 .context = &job,
                                 .visit = add_chunk,
                                 .finish = merge_list};
    tracekit_tree *tree = tk_scan(&wider, &scan) ? tk_result_new(sizeof *tree) : NULL;
    if (tree && !list_nodes(&job, tree)) {
        tracekit_release(tree);
        tree = NULL;
    }
    free_list(&job.list);
    return tree;
}
