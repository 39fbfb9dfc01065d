/* The roots of a bottom-up tree of samples, by function, without the tree. Unlike a tree they add
 * up from chunk to chunk, so a live view pays only for what is new. */
#ifndef TK_ANALYSIS_FUNCTION_LIST_H
#define TK_ANALYSIS_FUNCTION_LIST_H

#include "analysis/samples.h"

/* Whether the options ask for no more than that. */
bool tk_function_list_serves(const tracekit_tree_options *options);
/* A result, or NULL on failure. */
tracekit_tree *tk_function_list(const struct tk_sampling *sampling,
                                const tracekit_tree_shape *shape);

#endif
