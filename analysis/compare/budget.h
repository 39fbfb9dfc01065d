/* Budgets: limits on a statistic of the frame, a scope, a group, a breadcrumb or a counter. */
#ifndef TK_ANALYSIS_COMPARE_BUDGET_H
#define TK_ANALYSIS_COMPARE_BUDGET_H

#include <tracekit/analysis/compare.h>

/* Checks the options' budgets against the runs, and adds the outcome to a result. */
bool tk_check_budgets(const tracekit_run *runs, size_t run_count,
                      const tracekit_compare_options *options, tracekit_comparison *comparison,
                      tracekit_error *error);

#endif
