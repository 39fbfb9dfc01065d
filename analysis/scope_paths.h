/* The time and calls of each nest of scopes. */
#ifndef TK_ANALYSIS_SCOPE_PATHS_H
#define TK_ANALYSIS_SCOPE_PATHS_H

#include "analysis/paths.h"

/* Charges each scope to its path. Scopes that the options' tree could not show may be charged to
 * `tk_unshown_step` instead. */
bool tk_scope_paths(const struct tk_selection *selection, const tracekit_tree_options *options,
                    struct tk_paths *paths);

#endif
