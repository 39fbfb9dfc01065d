/* Memory results as tables, in the call's format. `key` is as for table_begin(). `info` gives
 * threads their names in text, and may otherwise be NULL. */
#ifndef TK_TOOLS_OUTPUT_MEMORY_H
#define TK_TOOLS_OUTPUT_MEMORY_H

#include "tools/table.h"

void memory_usage_table(struct call *call, const char *key, const char *title,
                        const tracekit_memory_usage *rows, size_t count);
void memory_frame_table(struct call *call, const char *key, const tracekit_memory *memory);
void memory_fault_table(struct call *call, const char *key, const tracekit_info *info,
                        const tracekit_memory *memory);
/* The functions that allocated, each with its main callers. */
void memory_caller_table(struct call *call, const char *key, const tracekit_tree *bottom_up);
void memory_tree_table(struct call *call, const tracekit_tree *tree);
void memory_curve_table(struct call *call, const tracekit_memory_curve *curve);
void allocation_table(struct call *call, const tracekit_info *info,
                      const tracekit_allocations *list);

/* Any thread. */
void write_memory_json(struct tk_json *json, const char *key, const tracekit_memory *memory);
void write_allocations_json(struct tk_json *json, const char *key,
                            const tracekit_allocations *list);

#endif
