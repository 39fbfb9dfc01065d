/* A comparison as text, JSON, CSV or Markdown. */
#ifndef TK_TOOLS_OUTPUT_COMPARISON_H
#define TK_TOOLS_OUTPUT_COMPARISON_H

#include "tools/command.h"

/* JSON and CSV always have every change. The others have the unchanged only with `all`. */
void print_comparison(struct call *call, const tracekit_comparison *comparison, bool all);
void print_comparison_markdown(const struct call *call, const tracekit_comparison *comparison,
                               bool all);
/* Any thread. */
void write_comparison_json(struct tk_json *json, const char *key,
                           const tracekit_comparison *comparison);

#endif
