#include "analysis/function_list.h"

#include "analysis/digest.h"
#include "analysis/functions.h"
#include "analysis/named_paths.h"
#include "analysis/tree.h"

struct entry {
    uint32_t label;
    uint32_t open; /* how often it is on the stack that is being walked */
    tracekit_cost self, total;
};

/* One of the chunk's stack table. */
struct node {
    tracekit_cost self, total;
    uint32_t first_child, next_sibling;
    struct tk_function_chain chain;
};

struct list {
    TK_ARRAY(struct entry) entries;
    TK_ARRAY(uint32_t) by_label; /* one more than the index, or 0 */
};

struct job {
    const struct tk_sampling *sampling;
    const tracekit_tree_shape *shape;
    bool use_digests;
    struct list list;
};

struct state {
    struct list list, chunk_list;
    struct tk_functions functions;
    TK_ARRAY(struct node) nodes;
};

static struct entry *entry_for(struct list *list, uint32_t label) {
    if (!tk_extend(&list->by_label, label + (size_t)1))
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

/* A label's total takes only its outermost call. */
static bool enter(struct list *list, const struct tk_functions *functions,
                  struct tk_function_chain chain, const struct node *node) {
    struct entry *entry = NULL;
    for (uint32_t i = 0; i < chain.count; i++) {
        if (!(entry = entry_for(list, functions->ids.items[chain.first + i])))
            return false;
        if (!entry->open++)
            tk_add_cost(&entry->total, node->total);
    }
    if (entry)
        tk_add_cost(&entry->self, node->self);
    return entry;
}

static void leave(struct list *list, const struct tk_functions *functions,
                  struct tk_function_chain chain) {
    for (uint32_t i = 0; i < chain.count; i++)
        list->entries.items[list->by_label.items[functions->ids.items[chain.first + i]] - 1].open--;
}

/* One pass over the stack table, depth first. */
static bool charge_nodes(struct tk_worker *worker, struct list *list, struct node *nodes) {
    struct tk_functions *functions = &((struct state *)worker->state)->functions;
    const struct tk_stacks *stacks = tk_worker_stacks(worker);
    const struct tk_stack_node *table = stacks->nodes.items;
    for (uint32_t id = (uint32_t)stacks->nodes.count; --id;) {
        struct node *parent = &nodes[table[id].parent];
        tk_add_cost(&nodes[id].total, nodes[id].self);
        if (tk_costs_nothing(nodes[id].total))
            continue;
        tk_add_cost(&parent->total, nodes[id].total);
        nodes[id].next_sibling = parent->first_child;
        parent->first_child = id;
    }
    for (uint32_t id = nodes[0].first_child, next; id; id = next) {
        nodes[id].chain = tk_functions_at(functions, worker, table[id].frame);
        if (!enter(list, functions, nodes[id].chain, &nodes[id]))
            return false;
        for (next = nodes[id].first_child; id && !next; id = table[id].parent) {
            leave(list, functions, nodes[id].chain);
            next = nodes[id].next_sibling;
        }
    }
    return true;
}

static bool charge_stand_in(struct tk_worker *worker, struct list *list, const char *text,
                            struct node node) {
    struct tk_functions *functions = &((struct state *)worker->state)->functions;
    if (tk_costs_nothing(node.total))
        return true;
    struct tk_function_chain chain = tk_functions_named(functions, worker, text);
    if (!enter(list, functions, chain, &node))
        return false;
    leave(list, functions, chain);
    return true;
}

static bool charge_samples(struct tk_worker *worker, const struct tk_sampling *sampling,
                           struct list *list) {
    struct state *state = worker->state;
    if (!(worker->chunk->sections & TK_SECTION_BIT(TK_TOPIC_SAMPLES)))
        return true;
    size_t node_count = tk_worker_stacks(worker)->nodes.count;
    state->nodes.count = 0;
    if (!tk_extend(&state->nodes, node_count))
        return false;
    struct node *nodes = state->nodes.items, cut = {0};
    struct tk_records records;
    tk_open_records(&records, worker, TK_TOPIC_SAMPLES);
    for (struct tk_record record; tk_next_record(&records, &record);) {
        size_t id = record.stack < node_count ? record.stack : 0;
        tracekit_cost cost = tk_sample_cost(sampling, &record);
        tk_add_cost(&nodes[id].self, cost);
        if (id && record.stack_flags & TK_STACK_CUT)
            tk_add_cost(&cut.total, cost);
    }
    return charge_nodes(worker, list, nodes) && charge_stand_in(worker, list, TK_CUT_STACK, cut) &&
           charge_stand_in(worker, list, TK_NO_STACK,
                           (struct node){.self = nodes[0].self, .total = nodes[0].self});
}

static bool digest_chunk(struct tk_worker *worker, uint64_t variant, struct tk_buffer *out) {
    (void)variant;
    struct list *list = &((struct state *)worker->state)->chunk_list;
    struct tk_sampling sampling = *((struct job *)worker->context)->sampling;
    sampling.range = worker->selection;
    TK_EACH (entry, &list->entries)
        list->by_label.items[entry->label] = 0;
    list->entries.count = 0;
    bool ok;
    do {
        ok = charge_samples(worker, &sampling, list);
    } while (ok && tk_digest_next_chunk(worker));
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
    if (!job->use_digests || !tk_covers_chunk(&inner, worker->chunk))
        return charge_samples(worker, job->sampling, &state->list);
    const struct tk_buffer *digest = tk_summable_digest(
        worker, &inner, digest_chunk,
        job->sampling->weight << 2 | job->shape->no_lookup << 1 | job->shape->fold_inlines);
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
    tk_array_free(&state->nodes);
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
            tk_function_label(job->sampling->range, shape->fold_inlines, entry->label);
        nodes[tree->count] = (tracekit_node){&labels[tree->count], entry->self, entry->total,
                                             TRACEKIT_NO_NODE,     0,           0};
        tree->count++;
    }
    qsort_r(nodes, tree->count, sizeof *nodes, tk_compare_nodes, (void *)shape);
    for (uint32_t i = 0; i < tree->count; i++)
        nodes[i].next = i + 1;
    return true;
}

bool tk_function_list_serves(const tracekit_tree_options *options) {
    const tracekit_tree_shape *shape = &options->shape;
    return options->source == TRACEKIT_TREE_SAMPLES && !options->by_thread && shape->bottom_up &&
           shape->max_depth == 1 && shape->grouping == TRACEKIT_BY_FUNCTION && !shape->focus;
}

tracekit_tree *tk_function_list(const struct tk_sampling *sampling,
                                const tracekit_tree_shape *shape) {
    struct job job = {.sampling = sampling,
                      .shape = shape,
                      .use_digests = !sampling->range->threads &&
                                     tk_digests_pay(sampling->range, digest_chunk)};
    struct tk_selection wider = tk_sampled_selection(sampling);
    const struct tk_scan scan = {.sections = job.use_digests ? 0 : TK_SECTION_BIT(TK_TOPIC_SAMPLES),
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
