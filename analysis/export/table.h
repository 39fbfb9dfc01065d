/* Several costs for each stack, thread and scope, under the names that pprof's readers know. */
#ifndef TK_ANALYSIS_EXPORT_TABLE_H
#define TK_ANALYSIS_EXPORT_TABLE_H

#include "analysis/export/export.h"

enum { TK_MAX_COST_COLUMNS = 3 + TK_SAMPLE_VALUE_COUNT };

struct tk_cost_column {
    const char *name, *unit;
};

/* The two paths, one after the other, have a thread, its scopes, then a stack. They are apart so
 * that a stack is held once, however many threads and scopes it is seen in. */
struct tk_cost_row {
    uint32_t outer, inner;
    uint64_t values[TK_MAX_COST_COLUMNS];
};

/* Set the first three fields and zero the rest. */
struct tk_cost_table {
    const struct tk_export *export;
    /* Takes `rows`. They come in batches of bounded size, so two may have the same paths. */
    bool (*write)(void *context);
    void *context;

    struct tk_cost_column columns[TK_MAX_COST_COLUMNS], period_type;
    size_t column_count, main_column;
    uint64_t period;

    struct tk_paths paths;
    TK_ARRAY(struct tk_cost_row) rows;
    struct tk_map row_indexes;
    size_t wall_column, value_columns[TK_SAMPLE_VALUE_COUNT]; /* 0 for none */
};

/* For the data that the export's options name: sets the columns, then makes the rows. */
void tk_cost_table_describe(struct tk_cost_table *table);
bool tk_cost_table_write(struct tk_cost_table *table);
void tk_cost_table_free(struct tk_cost_table *table);

#endif
