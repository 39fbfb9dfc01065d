#include "analysis/paths.h"

#include "analysis/worker.h"

enum { MAX_PATHS = 1 << 30, FEWEST_RECENT = 1 << 10, MOST_RECENT = 1 << 18 };

const char tk_unshown_step[] = "(not shown)";

struct nest_level {
    uint64_t begin;
    uint32_t site, parent; /* with `begin`, these tell one of a thread's spans from the others */
    uint32_t path;
};

struct recent_stack {
    uint64_t key; /* a hash of the stack and of the path before it */
    uint32_t path;
};

struct tk_path_memo {
    uint64_t visit;
    TK_ARRAY(uint64_t) hashes; /* of each stack in that visit's chunk */
    /* Stacks from any chunk, each in the one place that its key gives. Two with the same 64-bit key
     * are too unlikely to check for. */
    TK_ARRAY(struct recent_stack) recent;
    TK_ARRAY(uint32_t) climbed;
    /* The last nest of scopes, by depth. The next record's is mostly the same. */
    uint32_t thread, root;
    TK_ARRAY(struct nest_level) nest;
};

static uint32_t fail(struct tk_paths *paths) {
    paths->failed = true;
    return 0;
}

static uint32_t add_path(struct tk_paths *paths, uint32_t parent, enum tk_step_kind kind,
                         uint64_t value) {
    size_t id = paths->nodes.count;
    if (id == MAX_PATHS ||
        !tk_push(&paths->nodes, (struct tk_path){.value = value, .parent = parent, .kind = kind}))
        return fail(paths);
    return (uint32_t)id;
}

uint32_t tk_path_step(struct tk_paths *paths, uint32_t parent, enum tk_step_kind kind,
                      uint64_t value) {
    if (!tk_extend(&paths->nodes, 1))
        return fail(paths);
    uint32_t id = paths->nodes.items[parent].first_child;
    if (!id) {
        id = add_path(paths, parent, kind, value);
        return paths->nodes.items[parent].first_child = id;
    }
    /* Two steps with one hash take consecutive keys. */
    uint64_t key = value * 0xd6e8feb86659fd93u + ((uint64_t)parent << 2 | kind) * 0x10001u;
    for (; id; id = (uint32_t)tk_map_get(&paths->children, ++key)) {
        const struct tk_path *path = &paths->nodes.items[id];
        if (path->value == value && path->parent == parent && path->kind == kind)
            return id;
    }
    id = add_path(paths, parent, kind, value);
    return id && tk_map_put(&paths->children, key, id) ? id : fail(paths);
}

void tk_path_charge(struct tk_paths *paths, uint32_t path, uint64_t weight, uint64_t count) {
    if (!tk_extend(&paths->nodes, 1)) {
        fail(paths);
        return;
    }
    paths->nodes.items[path].cost.weight += weight;
    paths->nodes.items[path].cost.count += count;
}

static struct tk_path_memo *memo_of(struct tk_paths *paths) {
    return paths->memo ? paths->memo : (paths->memo = calloc(1, sizeof *paths->memo));
}

static bool is_in_nest(const struct tk_path_memo *memo, const struct tk_span *span) {
    const struct nest_level *level =
        span->depth < memo->nest.count ? &memo->nest.items[span->depth] : NULL;
    return level && level->begin == span->begin && level->site == span->site &&
           level->parent == span->parent;
}

static uint32_t add_scopes(struct tk_paths *paths, struct tk_worker *worker,
                           const struct tk_record *record, uint32_t root) {
    struct tk_path_memo *memo = memo_of(paths);
    if (!memo)
        return fail(paths);
    const struct tk_track *track;
    const struct tk_span *span = tk_span_of(worker, record, &track);
    if (!span)
        return tk_path_step(paths, root, TK_STEP_SCOPE, 0);
    if (memo->thread != record->thread || memo->root != root)
        memo->nest.count = 0;
    memo->thread = record->thread;
    memo->root = root;
    size_t depth = span->depth + 1u, known = depth;
    if (!tk_reserve(&memo->nest, depth))
        return fail(paths);
    struct nest_level *nest = memo->nest.items;
    for (; known && !is_in_nest(memo, span); known--) {
        nest[known - 1] = (struct nest_level){span->begin, span->site, span->parent, 0};
        span = known > 1 ? &track->spans.items[span->parent] : span;
    }
    for (size_t i = known; i < depth; i++)
        nest[i].path =
            tk_path_step(paths, i ? nest[i - 1].path : root, TK_STEP_SCOPE, nest[i].site);
    memo->nest.count = depth;
    return nest[depth - 1].path;
}

static bool meet_chunk(struct tk_path_memo *memo, const struct tk_stacks *stacks, size_t paths) {
    size_t wanted = TK_MAX(memo->recent.count, FEWEST_RECENT);
    while (wanted < MOST_RECENT && wanted < paths + stacks->nodes.count)
        wanted *= 2;
    if (!tk_extend(&memo->recent, wanted) || !tk_reserve(&memo->hashes, stacks->nodes.count))
        return false;
    uint64_t *hashes = memo->hashes.items;
    hashes[0] = 0;
    for (size_t i = 1; i < stacks->nodes.count; i++) {
        const struct tk_stack_node *node = &stacks->nodes.items[i];
        hashes[i] =
            tk_hash(&stacks->frames.items[node->frame], sizeof(uint64_t), hashes[node->parent]);
    }
    return true;
}

static struct recent_stack *place_of(const struct tk_path_memo *memo, uint64_t key) {
    return &memo->recent.items[key & (memo->recent.count - 1)];
}

uint32_t tk_path_of_stack(struct tk_paths *paths, struct tk_worker *worker,
                          const struct tk_record *record, uint32_t root) {
    struct tk_path_memo *memo = memo_of(paths);
    if (!memo)
        return fail(paths);
    const struct tk_stacks *stacks = tk_worker_stacks(worker);
    if (!record->stack || record->stack >= stacks->nodes.count)
        return tk_path_step(paths, root, TK_STEP_TEXT, (uintptr_t)TK_NO_STACK);
    if (record->stack_flags & TK_STACK_CUT)
        root = tk_path_step(paths, root, TK_STEP_TEXT, (uintptr_t)TK_CUT_STACK);
    bool met = memo->hashes.items && memo->visit == worker->scratch->visit;
    if (!met && !meet_chunk(memo, stacks, paths->nodes.count))
        return fail(paths);
    memo->visit = worker->scratch->visit;

    uint64_t salt = tk_hash(&root, sizeof root, 0);
    uint32_t path = root;
    memo->climbed.count = 0;
    for (uint32_t node = record->stack; node; node = stacks->nodes.items[node].parent) {
        uint64_t key = memo->hashes.items[node] + salt;
        if (place_of(memo, key)->key == key) {
            path = place_of(memo, key)->path;
            break;
        }
        if (!tk_push(&memo->climbed, node))
            return fail(paths);
    }
    while (memo->climbed.count) {
        uint32_t node = memo->climbed.items[--memo->climbed.count];
        uint64_t frame = stacks->frames.items[stacks->nodes.items[node].frame];
        uint64_t key = memo->hashes.items[node] + salt;
        if (!(path = tk_path_step(paths, path, TK_STEP_FRAME, frame)))
            return 0;
        *place_of(memo, key) = (struct recent_stack){key, path};
    }
    return path;
}

static uint32_t add_leaf(struct tk_paths *paths, const struct tk_stacks *stacks, uint32_t stack,
                         uint32_t root) {
    if (!stack || stack >= stacks->nodes.count)
        return root;
    return tk_path_step(paths, root, TK_STEP_FRAME,
                        stacks->frames.items[stacks->nodes.items[stack].frame]);
}

uint32_t tk_path_of_record(struct tk_paths *paths, struct tk_worker *worker,
                           const struct tk_record *record, unsigned parts) {
    uint32_t path = 0;
    if (parts & TK_PATH_THREAD)
        path = tk_path_step(paths, path, TK_STEP_THREAD, record->thread);
    if (parts & TK_PATH_SCOPES)
        path = add_scopes(paths, worker, record, path);
    if (parts & TK_PATH_STACK)
        path = tk_path_of_stack(paths, worker, record, path);
    if (parts & TK_PATH_LEAF)
        path = add_leaf(paths, tk_worker_stacks(worker), record->stack, path);
    return path;
}

bool tk_paths_merge(struct tk_paths *into, const struct tk_paths *from, uint32_t *ids) {
    uint32_t *own = ids ? NULL : calloc(from->nodes.count + 1, sizeof *own);
    ids = ids ? ids : own;
    into->failed |= from->failed || !ids;
    for (size_t i = 0; ids && i < from->nodes.count; i++) {
        const struct tk_path *path = &from->nodes.items[i];
        ids[i] = i ? tk_path_step(into, ids[path->parent], path->kind, path->value) : 0;
        tk_path_charge(into, ids[i], path->cost.weight, path->cost.count);
    }
    free(own);
    return !into->failed;
}

bool tk_paths_gather(struct tk_worker *worker, struct tk_paths *into) {
    struct tk_paths *own = worker->state;
    if (!into->nodes.count && !into->failed) {
        tk_paths_free(into);
        *into = *own;
        return !into->failed;
    }
    bool ok = tk_paths_merge(into, own, NULL);
    tk_paths_free(own);
    return ok;
}

void tk_paths_free(struct tk_paths *paths) {
    if (paths->memo) {
        tk_array_free(&paths->memo->hashes);
        tk_array_free(&paths->memo->recent);
        tk_array_free(&paths->memo->climbed);
        tk_array_free(&paths->memo->nest);
        free(paths->memo);
    }
    tk_array_free(&paths->nodes);
    tk_map_free(&paths->children);
    *paths = (struct tk_paths){0};
}
