/* The analyzer: the same calls read a file, a dead process's remains or the running process.
 * analysis/profile.h has the rules that all of them follow. */
#ifndef TRACEKIT_ANALYSIS_H
#define TRACEKIT_ANALYSIS_H

#include "analysis/compare.h"
#include "analysis/frame_index.h"
#include "analysis/frames.h"
#include "analysis/gpu.h"
#include "analysis/hitches.h"
#include "analysis/info.h"
#include "analysis/memory.h"
#include "analysis/notes.h"
#include "analysis/overlay.h"
#include "analysis/profile.h"
#include "analysis/scopes.h"
#include "analysis/timeline.h"
#include "analysis/tree.h"
#include "analysis/waits.h"

#endif
