/* Which parts of their paths the records in a tree need. */
#ifndef TK_ANALYSIS_PATH_PARTS_H
#define TK_ANALYSIS_PATH_PARTS_H

#include "analysis/paths.h"

static inline unsigned tk_path_parts_of(tracekit_tree_source source, bool by_thread) {
    return (by_thread ? TK_PATH_THREAD : 0) |
           (source != TRACEKIT_TREE_SAMPLES ? TK_PATH_SCOPES : 0) |
           (source != TRACEKIT_TREE_SCOPES ? TK_PATH_STACK : 0);
}

#endif
