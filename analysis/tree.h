/* The tree builder: for samples, scopes, allocations and waits alike. */
#ifndef TK_ANALYSIS_TREE_H
#define TK_ANALYSIS_TREE_H

#include "analysis/paths.h"

/* A result (analysis/result.h), or NULL on failure. `unit` must outlive it. The same costs and
 * shape always give the same nodes, whatever the paths' ids. */
tracekit_tree *tk_tree_build(const struct tk_selection *selection, const struct tk_paths *paths,
                             const tracekit_tree_shape *shape, const char *unit);

/* Sets `members[id]` for each path whose cost is in the total of one node of that tree. */
bool tk_tree_members(const struct tk_selection *selection, const struct tk_paths *paths,
                     const tracekit_tree_shape *shape, uint32_t node, bool *members);

/* Whether a node with this total is under the least share. */
bool tk_is_pruned(const tracekit_tree_shape *shape, tracekit_cost total, tracekit_cost whole);
/* The order of siblings, for qsort_r. */
int tk_compare_nodes(const void *left, const void *right, void *tree_shape);

#endif
