/* Paths with labels in place of raw ids: the top-down tree, before it is shaped. */
#ifndef TK_ANALYSIS_NAMED_PATHS_H
#define TK_ANALYSIS_NAMED_PATHS_H

#include "analysis/labels.h"

struct tk_named_node {
    uint32_t label, parent;
    uint32_t first_child, next_sibling; /* 0 for none; nodes that cost nothing are not linked */
    tracekit_cost self, total;
};

struct tk_named_paths {
    struct tk_labels labels;
    TK_ARRAY(struct tk_named_node) nodes; /* parents first; node 0 is the root, with no label */
    struct tk_map children;
    uint32_t *of_path; /* each path's node */
};

/* With a focus, a top-down tree starts at each outermost call of it. Free it even on failure. */
bool tk_name_paths(struct tk_named_paths *named, const struct tk_selection *selection,
                   const struct tk_paths *paths, const tracekit_tree_shape *shape);
void tk_named_paths_free(struct tk_named_paths *named);

/* Whether a label is the one that a person means by a name, which may leave out C++ parameters. */
bool tk_label_is(const tracekit_label *label, const char *name);

static inline bool tk_costs_nothing(tracekit_cost cost) {
    return !cost.weight && !cost.count;
}

static inline void tk_add_cost(tracekit_cost *to, tracekit_cost cost) {
    to->weight += cost.weight;
    to->count += cost.count;
}

#endif
