/* The fast walk of a live stack. It caches the rules of return addresses, and keeps the outer part
 * of the previous stack for as long as the words that led to it are unchanged. */
#ifndef TK_SAMPLER_HANDLER_WALKER_H
#define TK_SAMPLER_HANDLER_WALKER_H

#include "sampler/handler/step.h"

enum { TK_MOST_CACHED_RULES = 1 << 14, TK_WALKER_STAMPS = 64, TK_MAX_KERNEL_FRAMES = 64 };

/* A stack that stays mapped, from `low` up to `high`, for as long as its thread lives. */
struct tk_stack_range {
    uint64_t low, high;
};

/* A rule whose saved words all lie between its base register and the caller's stack pointer. */
struct tk_short_rule {
    uint32_t sp_offset, return_offset, fp_offset;
    uint8_t kind, flags;
    uint8_t stamp;  /* an index into the walker's `stamps`; 0 for a module that stays */
    bool checks_fp; /* in a trail: the walk beyond depends on the frame pointer saved here */
};

struct tk_cached_rule {
    uint64_t pc, frame;
    struct tk_short_rule rule;
};

/* How a frame's caller was found. */
struct tk_trail_step {
    uint64_t caller_pc, base;
    struct tk_short_rule rule;
};

/* One thread's, for one kind of caller. A zeroed one is ready. Its pages are touched as needed. */
struct tk_walker {
    uint32_t reading; /* see tk_look_up */
    uint32_t generation, stamp_count;
    uint32_t cache_mask, cache_count; /* the cache grows, so a quiet thread touches little */
    uint32_t trail_count;
    uint64_t trail_high;
    uint64_t stuck_at; /* the address at which the last walk needed the worker */
    struct tk_stamp stamps[TK_WALKER_STAMPS];

    /* All are innermost first. Those that are not fresh end at their arrays' ends, so the outer
     * part stays. */
    uint64_t frames[TK_MAX_KERNEL_FRAMES + TK_MAX_STACK_FRAMES];
    struct tk_trail_step trail[TK_MAX_STACK_FRAMES], fresh[TK_MAX_STACK_FRAMES];
    uint64_t trail_fps[TK_MAX_STACK_FRAMES]; /* each step's own frame pointer, where it matters */
    uint64_t fresh_frames[TK_MAX_STACK_FRAMES];

    char window[TK_WINDOW_SIZE];
    _Alignas(64) struct tk_cached_rule cache[TK_MOST_CACHED_RULES];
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
