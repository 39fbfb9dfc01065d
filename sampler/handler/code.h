/* The map of the process's code, as walkers read it. The worker writes it (sampler/stacks/). */
#ifndef TK_SAMPLER_HANDLER_CODE_H
#define TK_SAMPLER_HANDLER_CODE_H

#include "format/record.h"

#include <stdbool.h>
#include <stddef.h>

enum tk_rule_kind {
    TK_RULE_SP,        /* the offsets count from the stack pointer */
    TK_RULE_FP,        /* from the frame pointer */
    TK_RULE_END,       /* the outermost frame */
    TK_RULE_REALIGNED, /* the caller's stack pointer is saved at fp + sp_offset, and its fp at fp */
    TK_RULE_PLT,       /* a word has been pushed from `fp_offset` bytes into each 16 */
    TK_RULE_SIGNAL,
    TK_RULE_COMPLEX, /* for libunwind */
    TK_RULE_NONE,
};

enum tk_rule_flags { TK_RULE_SAVES_FP = 1, TK_RULE_IN_LINK = 2, TK_RULE_BEGINS_FUNCTION = 4 };

/* How to find a frame's caller. */
struct tk_rule {
    uint16_t start; /* in its block; it holds until the next one's */
    uint8_t kind, flags;
    int32_t sp_offset, return_offset, fp_offset;
};

/* Rules are built a block of code at a time, so time and memory follow what has been sampled. */
enum { TK_BLOCK_BITS = 15 };

struct tk_rule_block {
    uint32_t count;
    struct tk_rule rules[]; /* the first starts at 0 */
};

/* Sixteen bytes of a module's image, its build id if it has one, that tell it from a successor. */
struct tk_stamp {
    uint64_t image, address, words[2];
};

/* A loaded module. */
struct tk_code {
    uint64_t start, end;
    uint64_t frame_shift; /* an address plus this is a frame */
    bool may_unload;
    struct tk_stamp stamp;
    uint64_t header_hash;
    uint64_t since; /* nothing else has been at its address since this time */
    struct tk_rule_block **blocks;
};

struct tk_code_map {
    size_t count;
    struct tk_code **loaded; /* by address */
};

/* Code outside any file belongs to one module for each stretch that a frame's offset can span. */
enum {
    TK_KERNEL_MODULE = 1,
    TK_FIRST_ANONYMOUS_MODULE,
    TK_ANONYMOUS_MODULES = 256,
    TK_FIRST_FILE_MODULE = TK_FIRST_ANONYMOUS_MODULE + TK_ANONYMOUS_MODULES
};

/* The start of what glibc's _dl_find_object fills in, with room for the rest. */
struct tk_found_object {
    uint64_t flags, image, rest[14];
};

extern struct tk_shared_code {
    struct tk_code_map *map;
    uint32_t generation; /* changes when whatever walkers have cached is void */
    bool anonymous_defined[TK_ANONYMOUS_MODULES];
    /* Free of locks and safe in a handler. NULL before glibc 2.35. */
    int (*find_object)(uint64_t address, struct tk_found_object *object);
} tk_shared_code;

/* What is known of a sample that the worker walks some time after it was taken. */
struct tk_moment {
    uint64_t time;
    uint64_t header_hash; /* of a module that was on the stack and not in the map; or 0 */
};

enum tk_lookup { TK_CODE_FOUND, TK_CODE_NO_RULES_YET, TK_CODE_NO_MODULE };

struct tk_place {
    uint64_t frame;
    struct tk_rule rule;
    bool may_unload;
    struct tk_stamp stamp;
};

/* liburcu's read side can allocate, so a walker sets `*reading` instead while it looks. `moment` is
 * NULL for a stack that is live. */
enum tk_lookup tk_look_up(uint64_t address, const struct tk_moment *moment, uint32_t *reading,
                          struct tk_place *place);
struct tk_code *tk_code_at(const struct tk_code_map *map, uint64_t address);

/* Whether the module is still loaded. */
bool tk_stamp_holds(const struct tk_stamp *stamp);
/* Of the ELF headers and notes at the start of a loaded image. Never 0. */
uint64_t tk_header_hash(uint64_t image);

#endif
