/* Fills a timeline's lanes from the coarsest source that is fine enough: a digest of many chunks, a
 * digest or stored outline of one, or its events. */
#ifndef TK_ANALYSIS_TIMELINE_GATHER_H
#define TK_ANALYSIS_TIMELINE_GATHER_H

#include "analysis/timeline/sources.h"

#include <tracekit/analysis/timeline.h>

/* Pieces may reach past the range. Free the lanes even on failure. */
bool tk_gather_lanes(const struct tk_selection *selection, const tracekit_timeline_options *options,
                     struct tk_lanes *lanes);

#endif
