/* Results on waiting as tables, in the call's format. `key` is as for table_begin(). `info` gives
 * threads their names in text, and may otherwise be NULL. */
#ifndef TK_TOOLS_OUTPUT_WAITS_H
#define TK_TOOLS_OUTPUT_WAITS_H

#include "tools/table.h"

void thread_split_table(struct call *call, const char *key, const tracekit_scheduling *scheduling);
void scope_split_table(struct call *call, const char *key, const tracekit_scheduling *scheduling);
void frame_split_table(struct call *call, const char *key, const tracekit_scheduling *scheduling);
void lock_table(struct call *call, const char *key, const tracekit_locks *locks);
void holder_table(struct call *call, const char *key, const tracekit_info *info,
                  const tracekit_locks *locks);
void lock_wait_table(struct call *call, const char *key, const tracekit_info *info,
                     const tracekit_lock_waits *waits);
void job_table(struct call *call, const char *key, const tracekit_flows *flows);
void path_part_table(struct call *call, const char *key, const tracekit_critical_paths *paths);
void path_step_table(struct call *call, const char *key, const tracekit_info *info,
                     const tracekit_critical_path *paths, size_t count);

/* Adds members to the open object. Lists that the machine did not allow are null. */
void scheduling_members(struct call *call, const tracekit_scheduling *scheduling);

/* Any thread. */
void write_scheduling_json(struct tk_json *json, const char *key,
                           const tracekit_scheduling *scheduling);
void write_locks_json(struct tk_json *json, const char *key, const tracekit_locks *locks);

#endif
