/* Allocations as costs on paths, for trees and heap profiles. */
#ifndef TK_ANALYSIS_MEMORY_COSTS_H
#define TK_ANALYSIS_MEMORY_COSTS_H

#include "analysis/paths.h"

#include <tracekit/analysis/memory.h>

/* Charges each allocation of the set, in bytes, to its path. `pool` may be NULL for all; `parts`
 * are tk_path_parts. */
bool tk_memory_costs(const struct tk_selection *selection, const char *pool,
                     tracekit_allocation_set set, unsigned parts, struct tk_paths *paths);

#endif
