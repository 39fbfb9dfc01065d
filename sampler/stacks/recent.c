#include "sampler/stacks/recent.h"

#include "base/array.h"

#include <string.h>

/* Only one miss in so many is kept, so a program whose stacks never repeat pays little. */
enum { MISSES_TO_KEEP = 16 };

static void make_room(struct tk_recent *recent, uint32_t generation, size_t words) {
    if (recent->generation == generation && recent->used + words <= TK_LENGTH(recent->words))
        return;
    if (recent->used)
        memset(recent->sets, 0, sizeof recent->sets);
    recent->generation = generation;
    recent->used = 0;
}

static void add_check(struct tk_recent_stack *stack, uint64_t address) {
    stack->checks[stack->check_count++] =
        (struct tk_recent_check){address, *(const tk_word *)address};
}

/* Whether a frame counts from the frame pointer before any has restored it from the stack. */
static bool needs_live_fp(const struct tk_trail_step *step, const struct tk_trail_step *end) {
    while (step < end && step->rule.kind != TK_RULE_FP && !(step->rule.flags & TK_RULE_SAVES_FP))
        step++;
    return step < end && step->rule.kind == TK_RULE_FP;
}

void tk_recent_offer(struct tk_recent *recent, const struct tk_recent_key *key,
                     const struct tk_walker *walker, const struct tk_walked *walked) {
    /* Without a trail, the walk took a step that cannot be checked. So may its innermost be. */
    if (++recent->misses % MISSES_TO_KEEP || walker->trail_count < 2)
        return;
    const struct tk_trail_step *end = walker->trail + TK_LENGTH(walker->trail);
    const struct tk_trail_step *innermost = end - walker->trail_count;
    uint64_t stamps = 0;
    for (const struct tk_trail_step *step = innermost; step < end; step++)
        stamps |= (UINT64_C(1) << step->rule.stamp) & ~UINT64_C(1);
    if (!innermost->rule.sp_offset || __builtin_popcountll(stamps) > TK_RECENT_STAMPS)
        return;

    size_t most_bytes =
        sizeof(struct tk_recent_stack) + TK_RECENT_STAMPS * sizeof(struct tk_stamp) +
        walker->trail_count * (2 * sizeof(struct tk_recent_check) + sizeof(uint64_t));
    make_room(recent, walker->generation, most_bytes / sizeof *recent->words);
    struct tk_recent_stack *stack = (struct tk_recent_stack *)&recent->words[recent->used];
    *stack = (struct tk_recent_stack){.high = key->own_stack.high,
                                      .fp = key->fp,
                                      .fp_mask = needs_live_fp(innermost, end) ? UINT64_MAX : 0,
                                      .frame_count = (uint16_t)walked->count};
    for (const struct tk_trail_step *step = innermost; step < end - 1; step++) {
        add_check(stack, step->base + step->rule.return_offset);
        if (step->rule.checks_fp)
            add_check(stack, step->base + step->rule.fp_offset);
    }
    memcpy(tk_recent_frames(stack), walked->frames, walked->count * sizeof *walked->frames);
    for (; stamps; stamps &= stamps - 1)
        tk_recent_stamps(stack)[stack->stamp_count++] = walker->stamps[__builtin_ctzll(stamps)];
    recent->used =
        (uint32_t)((uint64_t *)(tk_recent_stamps(stack) + stack->stamp_count) - recent->words);

    struct tk_recent_way *set = tk_recent_set(recent, key);
    memmove(set + 1, set, (TK_RECENT_WAYS - 1) * sizeof *set);
    *set = (struct tk_recent_way){key->sp, key->return_address, stack};
}
