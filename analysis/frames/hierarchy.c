/* The average and maximum hierarchy of a range of frames. */
#include "analysis/frames/coverage.h"
#include "analysis/frames/sweep.h"

enum { FRAMES_IN_A_BLOCK = 256 };

struct extent {
    uint64_t sum, max;
    size_t max_frame;
};

struct branch {
    struct extent total, self, calls;
    size_t next_frame; /* of a root: the first that it has not been charged for */
    bool appears, has_children;
};

/* A path, or its self entry, on its way into the list. */
struct entry {
    uint32_t parent, path;
    bool is_self;
    double weight;
    const char *name;
};

struct hierarchy {
    const struct tk_selection *selection;
    struct tk_frames frames;
    bool by_maximum;
    struct tk_paths paths;
    TK_ARRAY(struct branch) branches; /* by path */
    struct extent lengths;
    TK_ARRAY(struct extent) blocks; /* the lengths of each block of frames */
    TK_ARRAY(struct entry) entries;
    TK_ARRAY(tracekit_frame_node) nodes;
};

static void extend(struct extent *extent, struct extent by) {
    extent->sum += by.sum;
    if (by.max > extent->max) {
        extent->max = by.max;
        extent->max_frame = by.max_frame;
    }
}

static void add_value(struct extent *extent, int64_t value, size_t frame) {
    uint64_t amount = (uint64_t)TK_MAX(value, 0);
    extend(extent, (struct extent){amount, amount, frame});
}

static int64_t length_of(const struct hierarchy *tree, size_t frame) {
    return (int64_t)tk_frame_length(&tree->frames.items[frame]);
}

static bool measure_blocks(struct hierarchy *tree) {
    if (!tk_extend(&tree->blocks, tree->frames.count / FRAMES_IN_A_BLOCK + 1))
        return false;
    for (size_t frame = 0; frame < tree->frames.count; frame++)
        add_value(&tree->blocks.items[frame / FRAMES_IN_A_BLOCK], length_of(tree, frame), frame);
    TK_EACH (block, &tree->blocks)
        extend(&tree->lengths, *block);
    return true;
}

/* A frame in which a thread has no scope is all self time. */
static void add_empty_frames(const struct hierarchy *tree, struct branch *root, size_t end) {
    for (size_t frame = root->next_frame; frame < end;)
        if (frame % FRAMES_IN_A_BLOCK == 0 && frame + FRAMES_IN_A_BLOCK <= end) {
            extend(&root->self, tree->blocks.items[frame / FRAMES_IN_A_BLOCK]);
            frame += FRAMES_IN_A_BLOCK;
        } else {
            add_value(&root->self, length_of(tree, frame), frame);
            frame++;
        }
    root->next_frame = end + 1;
}

static bool tally_frame(void *context, size_t frame, const struct tk_frame_sum *sums,
                        size_t count) {
    struct hierarchy *tree = context;
    if (!tk_extend(&tree->branches, tree->paths.nodes.count))
        return false;
    for (const struct tk_frame_sum *sum = sums; sum < sums + count; sum++) {
        struct branch *branch = &tree->branches.items[sum->key];
        uint64_t self = (uint64_t)sum->self;
        branch->appears = true;
        if (!tree->paths.nodes.items[sum->key].parent) {
            add_empty_frames(tree, branch, frame);
            self += (uint64_t)length_of(tree, frame);
        }
        add_value(&branch->total, sum->total, frame);
        add_value(&branch->self, (int64_t)self, frame);
        add_value(&branch->calls, (int64_t)sum->calls, frame);
    }
    return true;
}

static double weight_of(const struct hierarchy *tree, const struct extent *extent) {
    return (double)(tree->by_maximum ? extent->max : extent->sum);
}

static struct entry entry_of(const struct hierarchy *tree, uint32_t id) {
    const struct tk_path *path = &tree->paths.nodes.items[id];
    if (path->kind == TK_STEP_THREAD)
        return (struct entry){0, id, false, -(double)path->value,
                              tk_thread_name(tree->selection, path->value)};
    double weight = path->parent ? weight_of(tree, &tree->branches.items[id].total) : -0x1p40;
    return (struct entry){path->parent, id, false, weight, (const char *)(uintptr_t)path->value};
}

static int by_parent_then_weight(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    if (a->parent != b->parent)
        return TK_COMPARE(a->parent, b->parent);
    return a->weight != b->weight ? TK_COMPARE(b->weight, a->weight) : strcmp(a->name, b->name);
}

/* From the last path down, so that each is seen after its children. */
static bool list_entries(struct hierarchy *tree) {
    for (uint32_t id = (uint32_t)tree->branches.count; id-- > 1;) {
        struct branch *branch = &tree->branches.items[id];
        if (!branch->appears && !branch->has_children)
            continue;
        uint32_t parent = tree->paths.nodes.items[id].parent;
        tree->branches.items[parent].has_children = true;
        if (!parent) {
            add_empty_frames(tree, branch, tree->frames.count);
            branch->total = tree->lengths;
        }
        struct entry self = {id, id, true, weight_of(tree, &branch->self), "(self)"};
        if (!tk_push(&tree->entries, entry_of(tree, id)) ||
            (branch->has_children && !tk_push(&tree->entries, self)))
            return false;
    }
    tk_sort(&tree->entries, by_parent_then_weight);
    return true;
}

static tracekit_frame_node node_of(const struct hierarchy *tree, const struct entry *entry,
                                   uint32_t depth) {
    const struct tk_path *path = &tree->paths.nodes.items[entry->path];
    const struct branch *branch = &tree->branches.items[entry->path];
    const struct extent *time = entry->is_self ? &branch->self : &branch->total;
    double frames = (double)tree->frames.count;
    tracekit_frame_node node = {.kind = entry->is_self ? TRACEKIT_NODE_SELF : TRACEKIT_NODE_SCOPE,
                                .name = entry->name,
                                .depth = depth,
                                .mean_ns = (double)time->sum / frames,
                                .max_ns = time->max,
                                .max_frame = tree->frames.items[time->max_frame].number};
    if (depth) {
        node.thread = tk_last(&tree->nodes).thread;
        node.mean_calls = entry->is_self ? 0 : (double)branch->calls.sum / frames;
        node.max_calls = entry->is_self ? 0 : branch->calls.max;
    } else if (path->kind == TK_STEP_THREAD) {
        node.kind = TRACEKIT_NODE_THREAD;
        node.thread = (uint32_t)path->value;
    } else {
        node.kind = TRACEKIT_NODE_QUEUE;
    }
    return node;
}

/* Depth first, without recursion: a host's thread may have a small stack. */
static bool list_nodes(struct hierarchy *tree) {
    /* By path: the entry of its next child. */
    uint32_t *next = calloc(tree->branches.count + 1, sizeof *next);
    bool ok = next;
    for (size_t i = tree->entries.count; ok && i--;)
        next[tree->entries.items[i].parent] = (uint32_t)i;
    for (uint32_t parent = 0, depth = 0; ok;) {
        uint32_t at = next[parent]++;
        if (at >= tree->entries.count || tree->entries.items[at].parent != parent) {
            if (!depth--)
                break;
            parent = tree->paths.nodes.items[parent].parent;
            continue;
        }
        const struct entry *entry = &tree->entries.items[at];
        tracekit_frame_node node = node_of(tree, entry, depth);
        ok = tk_push(&tree->nodes, node);
        if (!entry->is_self && tree->branches.items[entry->path].has_children) {
            parent = entry->path;
            depth++;
        }
    }
    free(next);
    return ok;
}

static bool fill_hierarchy(struct hierarchy *tree, tracekit_frame_hierarchy *result) {
    struct tk_frame_sweep sweep = {
        .frames = &tree->frames, .paths = &tree->paths, .visit = tally_frame, .context = tree};
    bool ok = tk_fair_frames(tree->selection, &tree->frames, &result->frames) &&
              tk_need_frames(tree->selection, &tree->frames) && measure_blocks(tree) &&
              tk_sweep_frames(tree->selection, &sweep) && list_entries(tree) && list_nodes(tree);
    tk_paths_free(&tree->paths);
    tk_array_free(&tree->branches);
    tk_array_free(&tree->blocks);
    tk_array_free(&tree->entries);
    result->nodes = tree->nodes.items;
    result->count = tree->nodes.count;
    return tk_result_adopt(result, tree->nodes.items) && ok;
}

const tracekit_frame_hierarchy *
tracekit_get_frame_hierarchy(tracekit_profile *profile, const tracekit_query *query,
                             const tracekit_hierarchy_options *options, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct hierarchy tree = {.selection = &selection, .by_maximum = options && options->by_maximum};
    tracekit_frame_hierarchy *result = tk_result_new(sizeof *result);
    return tk_answer(&selection, result, result && fill_hierarchy(&tree, result));
}
