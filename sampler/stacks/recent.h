/* Whole stacks from which a thread has recorded before. A program allocates from the same few again
 * and again, but seldom twice running, which is all that the walker's trail would catch. One is
 * used again only while every word that led to it is unchanged, so it is what a walk would give. */
#ifndef TK_SAMPLER_STACKS_RECENT_H
#define TK_SAMPLER_STACKS_RECENT_H

#include "sampler/handler/memory.h"
#include "sampler/handler/walker.h"

enum { TK_RECENT_SET_BITS = 9, TK_RECENT_WAYS = 2, TK_RECENT_STAMPS = 2 };

struct tk_recent_stack {
    uint64_t high, fp, fp_mask;
    const uint64_t *copy; /* see tk_emit_recurring */
    uint16_t check_count, frame_count, stamp_count;
    struct tk_recent_check {
        uint64_t address, word;
    } checks[]; /* innermost first; then the frames, then the stamps */
};

/* One thread's. A zeroed one is empty. Its pages are touched as needed. */
struct tk_recent {
    uint32_t generation, used, misses;
    struct tk_recent_way {
        uint64_t sp, return_address;
        struct tk_recent_stack *stack;
    } sets[1 << TK_RECENT_SET_BITS][TK_RECENT_WAYS];
    uint64_t words[1 << 15];
};

/* Where a walk would start: always at one place in the code. */
struct tk_recent_key {
    uint64_t sp, fp, return_address;
    struct tk_stack_range own_stack;
};

static inline struct tk_recent_way *tk_recent_set(struct tk_recent *recent,
                                                  const struct tk_recent_key *key) {
    uint64_t hash = (key->sp ^ key->return_address << 12) * UINT64_C(0x9e3779b97f4a7c15);
    return recent->sets[hash >> (64 - TK_RECENT_SET_BITS)];
}

static inline uint64_t *tk_recent_frames(const struct tk_recent_stack *stack) {
    return (uint64_t *)(stack->checks + stack->check_count);
}

static inline struct tk_stamp *tk_recent_stamps(const struct tk_recent_stack *stack) {
    return (struct tk_stamp *)(tk_recent_frames(stack) + stack->frame_count);
}

/* Every address lies between the stack pointer and the top of the thread's own stack. */
static inline bool tk_recent_holds(const struct tk_recent_stack *stack,
                                   const struct tk_recent_key *key) {
    if (stack->high != key->own_stack.high || (stack->fp ^ key->fp) & stack->fp_mask)
        return false;
    for (unsigned i = 0; i < stack->check_count; i++)
        if (*(const tk_word *)stack->checks[i].address != stack->checks[i].word)
            return false;
    for (unsigned i = 0; i < stack->stamp_count; i++)
        if (!tk_stamp_holds(&tk_recent_stamps(stack)[i]))
            return false;
    return true;
}

/* The stack that the thread is in now, or NULL. */
static inline struct tk_recent_stack *tk_recent_find(struct tk_recent *recent,
                                                     const struct tk_recent_key *key) {
    if (recent->generation != __atomic_load_n(&tk_shared_code.generation, __ATOMIC_ACQUIRE) ||
        key->sp < key->own_stack.low)
        return NULL;
    const struct tk_recent_way *set = tk_recent_set(recent, key);
    for (const struct tk_recent_way *way = set; way < set + TK_RECENT_WAYS; way++)
        if (way->sp == key->sp && way->return_address == key->return_address &&
            tk_recent_holds(way->stack, key))
            return way->stack;
    return NULL;
}

/* Offers the walk that the walker has just made. */
void tk_recent_offer(struct tk_recent *recent, const struct tk_recent_key *key,
                     const struct tk_walker *walker, const struct tk_walked *walked);

#endif
