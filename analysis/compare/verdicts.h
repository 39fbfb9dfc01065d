/* From judged trials to the list of changes. */
#ifndef TK_ANALYSIS_COMPARE_VERDICTS_H
#define TK_ANALYSIS_COMPARE_VERDICTS_H

#include "analysis/compare/lineup.h"

/* Fills in the changes of a result whose threshold is set. False when memory is short. */
bool tk_give_verdicts(const struct tk_lineup *lineup, tracekit_comparison *comparison);

#endif
