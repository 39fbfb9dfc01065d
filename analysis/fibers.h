/* What the analyses of fibers share. */
#ifndef TK_ANALYSIS_FIBERS_H
#define TK_ANALYSIS_FIBERS_H

#include "analysis/scan.h"
#include "analysis/time_order.h"

/* A chunk in which a fiber ran has these. */
#define TK_FIBER_SECTIONS TK_SECTION_BIT(TK_TOPIC_FIBERS)

/* Orders runs by their middles, so that one without length sorts between those that it touches. */
static inline struct tk_timed tk_timed_run(const struct tk_fiber_run *run, uint64_t value) {
    return (struct tk_timed){run->begin + (run->end - run->begin) / 2, value};
}

#endif
