#include "tools/output/cells.h"

#include "tools/report/report.h"

void table_thread(struct table *table, const tracekit_info *info, uint32_t thread) {
    if (!thread)
        table_none(table);
    else if (table->call->format == OUTPUT_TEXT)
        table_text(table, thread_name(info, thread));
    else
        table_id(table, thread);
}

void table_site(struct table *table, const tracekit_site *site) {
    if (table->call->format == OUTPUT_TEXT)
        table_place(table, site->file, site->line, "");
    else
        table_none(table);
    table_text(table, site->file);
    table_id(table, site->line);
}

struct call json_tables_begin(struct tk_json *json, const char *key) {
    tk_json_object(json, key);
    return (struct call){.format = OUTPUT_JSON, .limit = SIZE_MAX, .json = *json};
}

void json_tables_end(struct call *call, struct tk_json *json) {
    *json = call->json;
    tk_json_end_object(json);
}
