/* The fast walk of a live stack. It caches the rules of return addresses, and keeps the outer part
 * of the previous stack for as long as the words that led to it are unchanged. */
#ifndef TK_SAMPLER_HANDLER_WALKER_H
#define TK_SAMPLER_HANDLER_WALKER_H

#include "sampler/handler/step.h"

enum { TK_RULE_CACHE_BITS = 10, TK_WALKER_STAMPS = 64, TK_MAX_KERNEL_FRAMES = 64 };

/* A stack that stays mapped, from `low` up to `high`, for as long as its thread lives. */
struct tk_stack_range {
    uint64_t low, high;
};

/* One thread's, for one kind of caller. A zeroed one is ready. Its pages are touched as needed. */
struct tk_walker {
    uint32_t reading; /* see tk_look_up */
    uint32_t generation, stamp_count;
    uint32_t trail_count;
    uint64_t trail_high;
    uint64_t stuck_at; /* the address at which the last walk needed the worker */

    struct tk_cached_rule {
        uint64_t pc, frame;
        uint8_t kind, flags;
        uint8_t stamp; /* an index into `stamps`; 0 for a module that stays */
        int32_t sp_offset, return_offset, fp_offset;
    } cache[1 << TK_RULE_CACHE_BITS];
    struct tk_stamp stamps[TK_WALKER_STAMPS];

    /* A frame, and how its caller was found. Stack addresses count from the top of the stack. */
    struct tk_trail_step {
        uint64_t caller_pc, caller_fp;
        int32_t sp, return_slot, fp_slot;
        uint8_t kind, flags, stamp;
        int8_t fp_mask; /* -1 if the walk beyond depends on the word at `fp_slot` */
    } trail[TK_MAX_STACK_FRAMES], fresh[TK_MAX_STACK_FRAMES]; /* outermost first; innermost first */
    uint64_t fresh_frames[TK_MAX_STACK_FRAMES];
    uint64_t frames[TK_MAX_KERNEL_FRAMES + TK_MAX_STACK_FRAMES]; /* a stack ends at the end */
    char window[TK_WINDOW_SIZE];
};

struct tk_walked {
    uint64_t *frames; /* innermost first, with room for TK_MAX_KERNEL_FRAMES before them */
    uint32_t count;
    enum tk_step end;
};

/* The result lasts until the next walk. It may set errno. */
struct tk_walked tk_walker_walk(struct tk_walker *walker, const struct tk_position *start,
                                struct tk_stack_range own_stack);
/* Drops the frames inside the one that has this return address, if it is among the first few. */
void tk_walker_skip_to(struct tk_walker *walker, struct tk_walked *walked, uint64_t return_address);

#endif
