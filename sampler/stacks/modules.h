/* The modules of the process. The worker alone changes the map, and publishes it with liburcu. */
#ifndef TK_SAMPLER_STACKS_MODULES_H
#define TK_SAMPLER_STACKS_MODULES_H

#include "base/array.h"
#include "base/map.h"
#include "format/definitions.h"
#include "sampler/stacks/rules.h"
#include "symbols/elf_file.h"

#include <pthread.h>

struct tk_module {
    struct tk_code code;        /* first, so that the one converts to the other */
    struct tk_module_info info; /* fixed once `defined` is set */
    char build_id[2 * TK_MAX_BUILD_ID + 1];
    struct timespec modified; /* of its file, if it has no build id */
    struct tk_unwind_info unwind;
    bool defined;     /* a stack has used it */
    bool name_early;  /* its file may be rebuilt */
    uint64_t gone_at; /* when it was found to be unloaded; or 0 */

    /* For sampler/stacks/names.c. */
    struct tk_map seen;
    TK_ARRAY(uint64_t) unnamed;
    struct tk_symbolizer *symbolizer;
    bool pinned, replaced, released;
};

struct tk_module_map {
    struct tk_code_map code; /* first, likewise */
    size_t count;
    struct tk_module **all; /* by id, with those that have gone but are still being named */
};

/* For other threads. The map lasts until the matching call; a module, until it is `released`. */
const struct tk_module_map *tk_modules_read_begin(void);
void tk_modules_read_end(void);
struct tk_module *tk_module_by_id(const struct tk_module_map *map, uint32_t id);

/* For a module with no build id. */
bool tk_module_file_unchanged(const struct tk_module *module);

/* The rest is the worker's. */

/* Catches up with the loader; cheap when nothing has changed. */
void tk_modules_refresh(void);
struct tk_module *tk_module_at(uint64_t address);
/* Defines the module, and builds its rules around the address. False when memory is short. */
bool tk_module_prepare(struct tk_module *module, uint64_t address);
/* False if it had been defined already. */
bool tk_modules_define_anonymous(uint64_t address);
void tk_modules_define_kernel(void);

/* Once the worker has ended. A forked child, where it stopped at any point, frees nothing. */
void tk_modules_free(void);
void tk_modules_abandon(void);

/* Held around calls into the loader, whose locks a forked child would find taken for ever. */
extern pthread_mutex_t tk_loader_use;

#endif
