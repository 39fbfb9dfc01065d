/* What the loader has loaded. */
#ifndef TK_SAMPLER_STACKS_LOADED_H
#define TK_SAMPLER_STACKS_LOADED_H

#include "sampler/stacks/modules.h"

/* A zeroed one has seen nothing. */
struct tk_loaded {
    unsigned long long loads, unloads;
    TK_ARRAY(struct tk_module *) modules; /* they have no ids or blocks yet */
};

/* Fills `modules`, unless nothing has been loaded or unloaded since the last call. */
bool tk_loaded_list(struct tk_loaded *loaded);

/* Replaces a path that only the loader understands with one that a reader can open. */
void tk_module_find_path(struct tk_module *module);

#endif
