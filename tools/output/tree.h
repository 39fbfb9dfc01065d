/* Any tree, as a table or as JSON. Nodes are a flat list, depth first, each with its depth. */
#ifndef TK_TOOLS_OUTPUT_TREE_H
#define TK_TOOLS_OUTPUT_TREE_H

#include "tools/command.h"

/* In the call's format. In JSON it is an object, under `key` if one is open already. `counted` is
 * the title of the counts: such as "Samples", or "Calls" for a node's own alone. */
void print_tree(struct call *call, const char *key, const tracekit_tree *tree, const char *counted);

void write_tree_json(struct tk_json *json, const char *key, const tracekit_tree *tree);
/* A label's members, into the object that is open. */
void write_label_json(struct tk_json *json, const tracekit_label *label);

#endif
