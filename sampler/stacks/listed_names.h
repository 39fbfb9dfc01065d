/* Names that come as lines of text: the kernel's /proc/kallsyms, and a JIT's /tmp/perf-PID.map. */
#ifndef TK_SAMPLER_STACKS_LISTED_NAMES_H
#define TK_SAMPLER_STACKS_LISTED_NAMES_H

#include "base/arena.h"
#include "base/array.h"

#include <stdint.h>

/* A zeroed one is empty. */
struct tk_name_list {
    TK_ARRAY(struct tk_listed_name {
        uint64_t start, end;
        uint64_t reach; /* the highest end so far, in sorted order */
        size_t order;   /* in the file */
        const char *name;
    })
    names;
    struct tk_arena text;
    uint64_t offset; /* of the first line not yet read */
};

/* Each takes in what has been added since it was last called. */
void tk_name_list_read_kernel(struct tk_name_list *list);
void tk_name_list_read_jit(struct tk_name_list *list);

/* Where several cover the address, the last listed. NULL if none does. */
const char *tk_name_list_find(const struct tk_name_list *list, uint64_t address);
void tk_name_list_free(struct tk_name_list *list);

#endif
