/* Timelines and what goes beside them, as JSON or as a chart. */
#ifndef TK_TOOLS_OUTPUT_TIMELINE_H
#define TK_TOOLS_OUTPUT_TIMELINE_H

#include "tools/command.h"

/* Objects with `lanes`, each with its `spans`; and lists of notes and of counters. */
void write_timeline_json(struct tk_json *json, const char *key, const tracekit_timeline *timeline);
void write_notes_json(struct tk_json *json, const char *key, const tracekit_messages *notes);
void write_counters_json(struct tk_json *json, const char *key, const tracekit_counters *counters);
/* The list `labels`, to which spans refer by index. */
void write_labels_json(struct tk_json *json, const tracekit_timeline *timeline);

/* A span's label's name; "" where merged spans differ. */
const char *span_name(const tracekit_timeline *timeline, const tracekit_span *span);
/* Appends its flags' names, with spaces between. */
void put_span_marks(struct tk_buffer *text, const tracekit_span *span, bool in_words);

/* How many columns a chart has for time. */
size_t chart_columns(void);
/* A row of text for each depth of each lane, up to `limit` depths. */
void print_chart(const tracekit_timeline *timeline, size_t limit);

#endif
