#include "analysis/name_rows.h"

uint32_t tk_name_row_add(struct tk_name_rows *rows, const struct tk_selection *selection,
                         uint32_t site) {
    const char *name = site ? tk_site_name(selection, site) : NULL;
    uint64_t number = tk_map_get(&rows->by_name, (uintptr_t)name);
    if (!number && tk_push(&rows->names, name))
        number = rows->names.count;
    bool ok = number && tk_map_put(&rows->by_name, (uintptr_t)name, number) &&
              tk_map_put(&rows->by_site, site, number);
    return ok ? (uint32_t)number : 0;
}

void tk_name_rows_free(struct tk_name_rows *rows) {
    tk_array_free(&rows->names);
    tk_map_free(&rows->by_site);
    tk_map_free(&rows->by_name);
}
