/* Trees and tables for a range, in the JSON of the commands that print them. */
#include "tools/output/frames.h"
#include "tools/output/gpu.h"
#include "tools/output/memory.h"
#include "tools/output/scopes.h"
#include "tools/output/tree.h"
#include "tools/output/waits.h"
#include "tools/viewer/question.h"

/* Writes a result, if there is one, and frees it. */
#define REPLY(question, write, result)               \
    __extension__({                                  \
        __auto_type result_ = (result);              \
        if (result_)                                 \
            write(&(question)->json, NULL, result_); \
        release(result_);                            \
    })

/* What a tree's weights are. The three of memory are in the order of tracekit_allocation_set. */
enum cost { CPU, ALLOCATED, LIVE, FREED, LOCKS, BLOCKED };

static enum cost cost_argument(struct question *question) {
    static const char *const costs[] = {"cpu",   "allocated", "live", "freed",
                                        "locks", "blocked",   NULL};
    return word_argument(question, "cost", costs);
}

static tracekit_memory_tree_options memory_tree_arguments(struct question *question) {
    tracekit_tree_options tree = tree_arguments(question);
    enum cost cost = cost_argument(question);
    return (tracekit_memory_tree_options){
        .pool = text_argument(question, "pool"),
        .set = cost == LIVE || cost == FREED ? cost - ALLOCATED : TRACEKIT_ALLOCATIONS_ALL,
        .source = tree.source,
        .by_thread = tree.by_thread,
        .shape = tree.shape};
}

static const tracekit_tree *get_tree(struct question *question) {
    enum cost cost = cost_argument(question);
    tracekit_tree_options tree = tree_arguments(question);
    if (cost == CPU)
        return ASK(question, tracekit_get_tree, &tree);
    if (cost == LOCKS || cost == BLOCKED) {
        tracekit_wait_tree_options waits = {cost == BLOCKED, tree.source, tree.by_thread,
                                            tree.shape};
        return ASK(question, tracekit_get_wait_tree, &waits);
    }
    tracekit_memory_tree_options memory = memory_tree_arguments(question);
    return ASK(question, tracekit_get_memory_tree, &memory);
}

bool answer_tree(struct question *question) {
    return REPLY(question, write_tree_json, get_tree(question));
}

bool answer_allocations(struct question *question) {
    tracekit_allocation_options options = {.tree = memory_tree_arguments(question),
                                           .of_node = text_argument(question, "node") != NULL,
                                           .node = small_argument(question, "node"),
                                           .limit = limit_argument(question)};
    return REPLY(question, write_allocations_json,
                 ASK(question, tracekit_get_allocations, &options));
}

bool answer_scopes(struct question *question) {
    enum { MOST_BINS = 256 };
    static const char *const keys[] = {"name", "group", "site", NULL};
    uint32_t bins = small_argument(question, "bins");
    tracekit_scope_options options = {.by = word_argument(question, "by", keys),
                                      .name = name_argument(question, "name"),
                                      .bins = TK_MIN(bins, MOST_BINS)};
    return REPLY(question, write_scopes_json, ASK(question, tracekit_get_scopes, &options));
}

bool answer_hierarchy(struct question *question) {
    return REPLY(question, write_frame_hierarchy_json,
                 ASK(question, tracekit_get_frame_hierarchy, NULL));
}

bool answer_gpu(struct question *question) {
    return REPLY(question, write_gpu_json, ASK(question, tracekit_get_gpu));
}

bool answer_locks(struct question *question) {
    return REPLY(question, write_locks_json, ASK(question, tracekit_get_locks));
}

bool answer_scheduling(struct question *question) {
    return REPLY(question, write_scheduling_json, ASK(question, tracekit_get_scheduling));
}
