#include "analysis/tree.h"

#include "analysis/named_paths.h"
#include "base/log.h"

enum { MAX_NODES = 1 << 23 };

/* Bottom-up, the part of a node's cost that has come up through one named node. */
struct strand {
    uint32_t label, node;
    tracekit_cost self, total;
};

/* A node that is waiting for its place. Top-down it stands for the named node `first`; bottom-up,
 * for the strands from `first` up to `end`. */
struct waiting {
    tracekit_node node;
    size_t first, end;
};

struct builder {
    const tracekit_tree_shape *shape;
    struct tk_named_paths named;
    TK_ARRAY(struct strand) strands;
    TK_ARRAY(struct waiting) stack;
    TK_ARRAY(tracekit_node) nodes;
};

static uint64_t measure(const tracekit_tree_shape *shape, tracekit_cost cost) {
    return shape->by_count ? cost.count : cost.weight;
}

bool tk_is_pruned(const tracekit_tree_shape *shape, tracekit_cost total, tracekit_cost whole) {
    return (double)measure(shape, total) < shape->min_share * (double)measure(shape, whole);
}

int tk_compare_nodes(const void *left, const void *right, void *tree_shape) {
    const tracekit_node *a = left, *b = right;
    const tracekit_tree_shape *shape = tree_shape;
    int by_self = TK_COMPARE(measure(shape, b->self), measure(shape, a->self));
    int by_total = TK_COMPARE(measure(shape, b->total), measure(shape, a->total));
    if (by_self && (!by_total || (shape->bottom_up && !shape->focus)))
        return by_self;
    return by_total ? by_total : tk_compare_labels(a->label, b->label);
}

static int lightest_first(const void *a, const void *b, void *shape) {
    return tk_compare_nodes(b, a, shape);
}

static bool queue(struct builder *builder, uint32_t label, struct waiting child) {
    if (tk_is_pruned(builder->shape, child.node.total, builder->named.nodes.items[0].total))
        return true;
    child.node.label = &builder->named.labels.all.items[label];
    return tk_push(&builder->stack, child);
}

static bool queue_callees(struct builder *builder, size_t parent, struct waiting child) {
    const struct tk_named_node *nodes = builder->named.nodes.items;
    for (uint32_t id = nodes[parent].first_child; id; id = nodes[id].next_sibling) {
        child.first = id;
        child.node.self = nodes[id].self;
        child.node.total = nodes[id].total;
        if (!queue(builder, nodes[id].label, child))
            return false;
    }
    return true;
}

static int compare_strands(const void *left, const void *right) {
    const struct strand *a = left, *b = right;
    return a->label != b->label ? TK_COMPARE(a->label, b->label) : TK_COMPARE(a->node, b->node);
}

/* Sorts strands by label, and joins those that have reached one node. Returns their new end. */
static size_t gather_strands(struct strand *strands, size_t first, size_t end) {
    for (size_t i = first + 1; i < end; i++) {
        if (compare_strands(&strands[i - 1], &strands[i]) > 0) {
            qsort(strands + first, end - first, sizeof *strands, compare_strands);
            break;
        }
    }
    size_t kept = first;
    for (size_t i = first; i < end; i++) {
        if (kept > first && strands[kept - 1].node == strands[i].node) {
            tk_add_cost(&strands[kept - 1].self, strands[i].self);
            tk_add_cost(&strands[kept - 1].total, strands[i].total);
        } else {
            strands[kept++] = strands[i];
        }
    }
    return kept;
}

static bool queue_strands(struct builder *builder, size_t first, size_t end, struct waiting blank) {
    struct strand *strands = builder->strands.items;
    for (end = gather_strands(strands, first, end); first < end;) {
        struct waiting child = blank;
        uint32_t label = strands[first].label;
        for (child.first = first; first < end && strands[first].label == label; first++) {
            tk_add_cost(&child.node.self, strands[first].self);
            tk_add_cost(&child.node.total, strands[first].total);
        }
        child.end = first;
        if (!queue(builder, label, child))
            return false;
    }
    return true;
}

static bool queue_callers(struct builder *builder, const struct waiting *parent,
                          struct waiting child) {
    const struct tk_named_node *nodes = builder->named.nodes.items;
    size_t kept = parent->first;
    for (size_t i = parent->first; i < parent->end; i++) {
        struct strand strand = builder->strands.items[i];
        strand.node = nodes[strand.node].parent;
        strand.label = nodes[strand.node].label;
        if (strand.node)
            builder->strands.items[kept++] = strand;
    }
    return queue_strands(builder, parent->first, kept, child);
}

/* Takes from each node the totals of the next calls of its own label below it. What is left counts
 * each stack once for a label, at its innermost call. */
static bool leave_out_recursion(const struct tk_named_paths *named, struct strand *by_node) {
    const struct tk_named_node *nodes = named->nodes.items;
    uint32_t *open = calloc(named->labels.all.count + 1, sizeof *open);
    uint32_t *outer = calloc(named->nodes.count, sizeof *outer);
    bool ok = open && outer;
    for (uint32_t id = ok ? nodes[0].first_child : 0; id;) {
        by_node[id] = (struct strand){nodes[id].label, id, nodes[id].self, nodes[id].total};
        outer[id] = open[nodes[id].label];
        open[nodes[id].label] = id;
        if (outer[id]) {
            by_node[outer[id]].total.weight -= nodes[id].total.weight;
            by_node[outer[id]].total.count -= nodes[id].total.count;
        }
        uint32_t next = nodes[id].first_child;
        for (; id && !next; id = nodes[id].parent) {
            open[nodes[id].label] = outer[id];
            next = nodes[id].next_sibling;
        }
        id = next;
    }
    free(open);
    free(outer);
    return ok;
}

static bool queue_every_function(struct builder *builder, struct waiting root) {
    const struct tk_named_paths *named = &builder->named;
    const char *focus = builder->shape->focus;
    if (!tk_extend(&builder->strands, named->nodes.count) ||
        !leave_out_recursion(named, builder->strands.items))
        return false;
    size_t kept = 0;
    TK_EACH (strand, &builder->strands)
        if (!tk_costs_nothing(strand->total) &&
            (!focus || tk_label_is(&named->labels.all.items[strand->label], focus)))
            builder->strands.items[kept++] = *strand;
    return queue_strands(builder, 0, kept, root);
}

/* `parent` is the newest node, or NULL for the roots. */
static bool queue_children(struct builder *builder, const struct waiting *parent) {
    const tracekit_tree_shape *shape = builder->shape;
    struct waiting child = {
        .node = {.parent = parent ? (uint32_t)builder->nodes.count - 1 : TRACEKIT_NO_NODE,
                 .depth = parent ? parent->node.depth + 1 : 0}};
    if (shape->max_depth && child.node.depth >= shape->max_depth)
        return true;
    size_t first = builder->stack.count;
    bool ok = !shape->bottom_up ? queue_callees(builder, parent ? parent->first : 0, child)
              : parent          ? queue_callers(builder, parent, child)
                                : queue_every_function(builder, child);
    if (builder->stack.count - first > 1)
        qsort_r(builder->stack.items + first, builder->stack.count - first, sizeof child,
                lightest_first, (void *)shape);
    return ok;
}

static bool build(struct builder *builder, const struct tk_selection *selection,
                  const struct tk_paths *paths) {
    if (!tk_name_paths(&builder->named, selection, paths, builder->shape))
        return false;
    if (!queue_children(builder, NULL))
        return false;
    while (builder->stack.count) {
        struct waiting next = builder->stack.items[--builder->stack.count];
        if (builder->nodes.count == MAX_NODES)
            return tk_fail(selection->error,
                           "the tree has over %d nodes; limit its depth or its least share",
                           MAX_NODES);
        next.node.next = (uint32_t)builder->nodes.count + 1;
        if (!tk_push(&builder->nodes, next.node) || !queue_children(builder, &next))
            return false;
    }
    tracekit_node *nodes = builder->nodes.items;
    for (size_t i = builder->nodes.count; i-- > 0;)
        if (nodes[i].parent != TRACEKIT_NO_NODE)
            nodes[nodes[i].parent].next = TK_MAX(nodes[nodes[i].parent].next, nodes[i].next);
    return true;
}

static void free_builder(struct builder *builder) {
    tk_named_paths_free(&builder->named);
    tk_array_free(&builder->strands);
    tk_array_free(&builder->stack);
    tk_array_free(&builder->nodes);
}

tracekit_tree *tk_tree_build(const struct tk_selection *selection, const struct tk_paths *paths,
                             const tracekit_tree_shape *shape, const char *unit) {
    struct builder builder = {.shape = shape};
    tracekit_tree *tree = build(&builder, selection, paths) ? tk_result_new(sizeof *tree) : NULL;
    if (tree) {
        *tree = (tracekit_tree){unit, builder.named.nodes.items[0].total, builder.nodes.items,
                                builder.nodes.count};
        bool ok = tk_result_adopt(tree, builder.nodes.items);
        ok &= tk_result_adopt(tree, builder.named.labels.all.items);
        builder.nodes.items = NULL;
        builder.named.labels.all.items = NULL;
        if (!ok) {
            tracekit_release(tree);
            tree = NULL;
        }
    }
    free_builder(&builder);
    return tree;
}

/* Whether a named node is where a tree's node begins to count. `chain` holds the labels from the
 * node up to its root, which bottom-up is the order of calls, and top-down the reverse. */
static bool matches(const struct builder *builder, uint32_t id, const uint32_t *chain,
                    size_t length) {
    const struct tk_named_node *nodes = builder->named.nodes.items;
    bool bottom_up = builder->shape->bottom_up;
    for (size_t i = 0; i < length; i++, id = nodes[id].parent)
        if (!id || nodes[id].label != chain[bottom_up ? length - 1 - i : i])
            return false;
    return bottom_up || !id;
}

static bool mark_members(const struct builder *builder, uint32_t node, size_t path_count,
                         bool *members) {
    const struct tk_named_paths *named = &builder->named;
    size_t length = builder->nodes.items[node].depth + 1;
    uint32_t *chain = calloc(length, sizeof *chain);
    bool *inside = calloc(named->nodes.count, sizeof *inside), ok = chain && inside;
    for (size_t i = 0; ok && i < length; i++, node = builder->nodes.items[node].parent)
        chain[i] = (uint32_t)(builder->nodes.items[node].label - named->labels.all.items);
    for (uint32_t id = 1; ok && id < named->nodes.count; id++) {
        const struct tk_named_node *at = &named->nodes.items[id];
        bool inner_call = builder->shape->bottom_up && at->label == chain[length - 1];
        inside[id] = (inside[at->parent] && !inner_call) || matches(builder, id, chain, length);
    }
    for (size_t i = 0; ok && i < path_count; i++)
        members[i] = inside[named->of_path[i]];
    free(chain);
    free(inside);
    return ok;
}

bool tk_tree_members(const struct tk_selection *selection, const struct tk_paths *paths,
                     const tracekit_tree_shape *shape, uint32_t node, bool *members) {
    struct builder builder = {.shape = shape};
    bool ok = build(&builder, selection, paths);
    if (ok && node >= builder.nodes.count) {
        tk_fail(selection->error, "the tree has no node %u; it has %zu", node, builder.nodes.count);
        ok = false;
    }
    ok = ok && mark_members(&builder, node, paths->nodes.count, members);
    free_builder(&builder);
    return ok;
}
