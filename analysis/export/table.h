/* Several costs for each path, under the names that pprof's readers know. */
#ifndef TK_ANALYSIS_EXPORT_TABLE_H
#define TK_ANALYSIS_EXPORT_TABLE_H

#include "analysis/export/export.h"
#include "analysis/paths.h"
#include "format/sample_records.h"

enum { TK_MAX_COST_COLUMNS = 3 + TK_SAMPLE_VALUE_COUNT };

struct tk_cost_column {
    const char *name, *unit;
};

struct tk_cost_row {
    uint64_t values[TK_MAX_COST_COLUMNS];
};

/* A zeroed one is empty. */
struct tk_cost_table {
    struct tk_paths paths;             /* a thread, its scopes, then a stack */
    TK_ARRAY(struct tk_cost_row) rows; /* by path */
    struct tk_cost_column columns[TK_MAX_COST_COLUMNS], period_type;
    size_t column_count, main_column;
    uint64_t period;
};

/* With the data that the export's options name. */
bool tk_cost_table_fill(struct tk_cost_table *table, const struct tk_export *export);
void tk_cost_table_free(struct tk_cost_table *table);

#endif
