/* Numbers sites by name, from 1, for a table that has a row for each name. A zeroed one is empty.
 */
#ifndef TK_ANALYSIS_NAME_ROWS_H
#define TK_ANALYSIS_NAME_ROWS_H

#include "analysis/selection.h"

struct tk_name_rows {
    TK_ARRAY(const char *) names; /* by number - 1; NULL for site 0 */
    struct tk_map by_site, by_name;
};

uint32_t tk_name_row_add(struct tk_name_rows *rows, const struct tk_selection *selection,
                         uint32_t site);

/* 0 when memory is short. */
static inline uint32_t tk_name_row(struct tk_name_rows *rows, const struct tk_selection *selection,
                                   uint32_t site) {
    uint64_t number = tk_map_get(&rows->by_site, site);
    return number ? (uint32_t)number : tk_name_row_add(rows, selection, site);
}

/* The name at an index, from 0; `none` stands for site 0. */
static inline const char *tk_row_name(const struct tk_name_rows *rows, size_t index,
                                      const char *none) {
    return rows->names.items[index] ? rows->names.items[index] : none;
}

void tk_name_rows_free(struct tk_name_rows *rows);

#endif
