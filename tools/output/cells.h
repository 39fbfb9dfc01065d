/* Cells that read differently for people and for programs, and tables inside any JSON writer. */
#ifndef TK_TOOLS_OUTPUT_CELLS_H
#define TK_TOOLS_OUTPUT_CELLS_H

#include "tools/table.h"

/* Its name in text, and otherwise its id. Blank for 0. */
void table_thread(struct table *table, const tracekit_info *info, uint32_t thread);

/* Three cells: a short place for text, and the file and line for the other formats. */
#define SITE_COLUMNS(title)          \
    {NULL, title}, {"file", NULL}, { \
        "line", NULL                 \
    }
void table_site(struct table *table, const tracekit_site *site);

/* Opens an object, and lends the writer to a call whose tables are that object's members. */
struct call json_tables_begin(struct tk_json *json, const char *key);
void json_tables_end(struct call *call, struct tk_json *json);

#endif
