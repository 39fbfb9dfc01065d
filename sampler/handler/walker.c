#include "sampler/handler/walker.h"

#include "base/array.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

/* In a trail step's flags: the frame's own frame pointer matters, to it or to one further out. */
enum { NEEDS_FP = 0x80 };

struct progress {
    struct tk_walk walk;
    uint64_t high;
    uint32_t count;  /* of fresh frames */
    uint32_t intact; /* trail steps that the stack still bears out */
    uint64_t stamps; /* a bit for each that the result relies on */
    bool plain;      /* every step so far can be checked by the next walk */
};

static void forget(struct tk_walker *walker) {
    /* Reading first leaves untouched pages untouched. */
    for (size_t i = 0; i < TK_LENGTH(walker->cache); i++)
        if (walker->cache[i].pc)
            walker->cache[i].pc = 0;
    walker->stamp_count = walker->trail_count = 0;
}

static struct tk_cached_rule *cache_slot(struct tk_walker *walker, uint64_t pc) {
    return &walker->cache[(pc ^ pc >> TK_RULE_CACHE_BITS) & (TK_LENGTH(walker->cache) - 1)];
}

static uint64_t word_at(uint64_t high, int32_t slot) {
    return *(const tk_word *)(high + slot);
}

/* These loads do not wait for one another, as a walk's do: that is why reuse is cheaper. */
static void check_trail(const struct tk_walker *walker, struct progress *progress) {
    uint64_t high = progress->high, stamps = 0;
    int32_t sp = (int32_t)(progress->walk.at.sp - high);
    const struct tk_trail_step *step = walker->trail, *end = step + walker->trail_count;
    if (step < end)
        stamps = UINT64_C(1) << step++->stamp; /* the outermost has no caller to check */
    for (; step < end && step->sp >= sp; step++) {
        if ((tk_plain_address(word_at(high, step->return_slot)) ^ step->caller_pc) |
            ((word_at(high, step->fp_slot) ^ step->caller_fp) & (uint64_t)(int64_t)step->fp_mask))
            break;
        stamps |= UINT64_C(1) << step->stamp;
    }
    progress->intact = (uint32_t)(step - walker->trail);
    progress->stamps |= stamps;
}

/* Whether the position is a frame of the trail. Frames that lie further in are given up. */
static bool joins_trail(const struct tk_walker *walker, struct progress *progress) {
    const struct tk_position *at = &progress->walk.at;
    int32_t sp = (int32_t)(at->sp - progress->high);
    while (progress->intact && walker->trail[progress->intact - 1].sp < sp)
        progress->intact--;
    uint32_t index = progress->intact;
    /* What a frame's registers were is kept in the step of the frame that it called. */
    if (!index || index == walker->trail_count || walker->trail[index - 1].sp != sp)
        return false;
    const struct tk_trail_step *callee = &walker->trail[index];
    return callee->caller_pc == at->pc &&
           (!(callee[-1].flags & NEEDS_FP) || callee->caller_fp == at->fp);
}

/* Budget for a frame: a load from the cache, one or two from the stack, and 40 bytes stored. It
 * stops at anything unusual, and before a frame at or above `stop_sp` other than the first. */
static bool follow_cache(struct tk_walker *walker, struct progress *progress, uint64_t stop_sp) {
    const struct tk_stack_view view = progress->walk.stack;
    struct tk_position *at = &progress->walk.at;
    uint64_t pc = at->pc, sp = at->sp, fp = at->fp, high = progress->high, stamps = 0;
    uint32_t count = progress->count;
    while (count < TK_MAX_STACK_FRAMES) {
        const struct tk_cached_rule *rule = cache_slot(walker, pc);
        if (!LIKELY(rule->pc == pc && pc && rule->kind <= TK_RULE_FP))
            break;
        uint64_t base = rule->kind == TK_RULE_FP ? fp : sp, caller_sp = base + rule->sp_offset;
        uint64_t return_slot = base + rule->return_offset, fp_slot = base + rule->fp_offset;
        if (!LIKELY(return_slot - view.low < view.words_end &&
                    fp_slot - view.low < view.words_end && caller_sp > sp))
            break;
        uint64_t saved_fp = *(const tk_word *)(fp_slot + view.shift);
        pc = tk_plain_address(*(const tk_word *)(return_slot + view.shift));
        fp = rule->flags & TK_RULE_SAVES_FP ? saved_fp : fp;
        walker->fresh_frames[count] = rule->frame;
        walker->fresh[count++] = (struct tk_trail_step){pc,
                                                        fp,
                                                        (int32_t)(sp - high),
                                                        (int32_t)(return_slot - high),
                                                        (int32_t)(fp_slot - high),
                                                        rule->kind,
                                                        rule->flags,
                                                        rule->stamp,
                                                        0};
        stamps |= UINT64_C(1) << rule->stamp;
        sp = caller_sp;
        if (sp >= stop_sp)
            break;
    }
    bool moved = count != progress->count;
    at->pc = pc, at->sp = sp, at->fp = fp;
    progress->count = count;
    progress->stamps |= stamps;
    return moved;
}

/* TK_WALKER_STAMPS when there is no room. */
static unsigned stamp_index(struct tk_walker *walker, const struct tk_place *place) {
    if (!place->may_unload)
        return 0;
    unsigned index = 1;
    for (; index <= walker->stamp_count; index++) {
        const struct tk_stamp *known = &walker->stamps[index];
        if (known->address == place->stamp.address && known->words[0] == place->stamp.words[0] &&
            known->words[1] == place->stamp.words[1])
            return index;
    }
    if (index < TK_WALKER_STAMPS)
        walker->stamps[walker->stamp_count = index] = place->stamp;
    return index;
}

static bool remember(struct tk_walker *walker, uint64_t pc, const struct tk_place *place) {
    const struct tk_rule *rule = &place->rule;
    unsigned stamp = stamp_index(walker, place);
    if (rule->kind > TK_RULE_END || stamp == TK_WALKER_STAMPS)
        return false;
    if (rule->kind != TK_RULE_END && rule->flags & TK_RULE_IN_LINK)
        return false;
    /* With no saved frame pointer the slot is still read, so it has to be a safe one. */
    *cache_slot(walker, pc) = (struct tk_cached_rule){
        pc,
        place->frame,
        rule->kind,
        rule->flags,
        (uint8_t)stamp,
        rule->sp_offset,
        rule->return_offset,
        rule->flags & TK_RULE_SAVES_FP ? rule->fp_offset : rule->return_offset};
    return true;
}

static void add_frame(struct tk_walker *walker, struct progress *progress, uint64_t frame,
                      uint8_t stamp) {
    int32_t sp = (int32_t)(progress->walk.at.sp - progress->high);
    walker->fresh[progress->count] = (struct tk_trail_step){.sp = sp, .stamp = stamp};
    walker->fresh_frames[progress->count++] = frame;
    progress->stamps |= UINT64_C(1) << stamp;
}

/* One frame by the general route. */
static __attribute__((noinline)) enum tk_step step_slowly(struct tk_walker *walker,
                                                          struct progress *progress) {
    struct tk_walk *walk = &progress->walk;
    const struct tk_position at = walk->at;
    struct tk_place place;
    walker->stuck_at = tk_position_address(&at);
    enum tk_step result = tk_step_find(walk, &place);
    if (result == TK_STEP_MORE && !at.interrupted && !at.guessed &&
        remember(walker, at.pc, &place) && place.rule.kind != TK_RULE_END &&
        follow_cache(walker, progress, 0))
        return TK_STEP_MORE;
    /* The innermost frame is never reused, so how it was left does not matter. */
    progress->plain &= !progress->count || (result == TK_STEP_MORE && !place.may_unload &&
                                            place.rule.kind == TK_RULE_END);
    if (result != TK_STEP_MORE)
        return result;
    add_frame(walker, progress, place.frame | (at.guessed ? TK_FRAME_GUESSED : 0), 0);
    return tk_step_apply(walk, &place.rule);
}

static enum tk_step walk_fresh(struct tk_walker *walker, struct progress *progress) {
    const struct tk_position *at = &progress->walk.at;
    while (progress->count < TK_MAX_STACK_FRAMES) {
        if (!at->interrupted && !at->guessed) {
            if (progress->plain && joins_trail(walker, progress))
                return TK_STEP_END;
            uint64_t stop_sp = progress->plain && progress->intact
                                   ? progress->high + walker->trail[progress->intact - 1].sp
                                   : UINT64_MAX;
            if (follow_cache(walker, progress, stop_sp))
                continue;
            const struct tk_cached_rule *rule = cache_slot(walker, at->pc);
            if (at->pc && rule->pc == at->pc && rule->kind == TK_RULE_END &&
                progress->count < TK_MAX_STACK_FRAMES) {
                add_frame(walker, progress, rule->frame, rule->stamp);
                progress->intact = 0;
                return TK_STEP_END;
            }
        }
        enum tk_step result = step_slowly(walker, progress);
        if (result != TK_STEP_MORE) {
            progress->intact = 0;
            return result;
        }
    }
    progress->intact = 0;
    return TK_STEP_CUT;
}

static bool stamps_hold(const struct tk_walker *walker, uint64_t stamps) {
    for (stamps &= ~UINT64_C(1); stamps; stamps &= stamps - 1)
        if (!tk_stamp_holds(&walker->stamps[__builtin_ctzll(stamps)]))
            return false;
    return true;
}

static void extend_trail(struct tk_walker *walker, const struct progress *progress) {
    struct tk_trail_step *out = walker->trail + progress->intact;
    unsigned needed = progress->intact ? out[-1].flags & NEEDS_FP : 0;
    for (uint32_t i = progress->count; i--; out++) {
        *out = walker->fresh[i];
        bool saves = out->flags & TK_RULE_SAVES_FP;
        out->fp_mask = saves && needed ? -1 : 0;
        needed = out->kind == TK_RULE_FP ? NEEDS_FP : saves ? 0 : needed;
        out->flags |= needed;
    }
    /* The innermost step only says what its caller's registers were. */
    out[-1].sp = INT32_MIN;
    walker->trail_count = (uint32_t)(out - walker->trail);
}

static struct tk_walked gather(struct tk_walker *walker, const struct progress *progress,
                               enum tk_step end) {
    uint32_t count = progress->intact + progress->count;
    uint64_t *frames = walker->frames + TK_LENGTH(walker->frames) - count;
    for (uint32_t i = 0; i < progress->count; i++)
        frames[i] = walker->fresh_frames[i];
    walker->trail_count = 0;
    if (progress->plain && !progress->walk.stack.shift && end == TK_STEP_END && progress->count)
        extend_trail(walker, progress);
    return (struct tk_walked){frames, count, end};
}

static void begin(struct tk_walker *walker, struct progress *progress,
                  const struct tk_position *start, struct tk_stack_range own) {
    bool on_own_stack = start->sp >= own.low + TK_RED_ZONE && start->sp < own.high;
    *progress = (struct progress){
        .walk = {*start, {.window = walker->window}, NULL, &walker->reading}, .high = own.high};
    if (!on_own_stack)
        return;
    uint64_t low = start->sp - TK_RED_ZONE;
    tk_view_set(&progress->walk.stack, low, (const void *)low, own.high - low);
    progress->plain = true;
    if (walker->trail_high != own.high)
        walker->trail_count = 0;
    walker->trail_high = own.high;
    check_trail(walker, progress);
}

struct tk_walked tk_walker_walk(struct tk_walker *walker, const struct tk_position *start,
                                struct tk_stack_range own_stack) {
    uint32_t generation = __atomic_load_n(&tk_shared_code.generation, __ATOMIC_ACQUIRE);
    if (walker->generation != generation || walker->stamp_count == TK_WALKER_STAMPS - 1)
        forget(walker);
    walker->generation = generation;
    for (bool again = false;; again = true) {
        struct progress progress;
        begin(walker, &progress, start, own_stack);
        enum tk_step end = walk_fresh(walker, &progress);
        if (progress.intact + progress.count > TK_MAX_STACK_FRAMES)
            walker->trail_count = 0;
        else if (again || stamps_hold(walker, progress.stamps))
            return gather(walker, &progress, end);
        else
            forget(walker);
    }
}

void tk_walker_skip_to(struct tk_walker *walker, struct tk_walked *walked,
                       uint64_t return_address) {
    enum { MOST_SKIPPED = 16 };
    const struct tk_cached_rule *cached = cache_slot(walker, return_address);
    uint64_t frame = cached->frame;
    if (cached->pc != return_address) {
        struct tk_place place;
        bool found =
            tk_look_up(return_address - 1, NULL, &walker->reading, &place) == TK_CODE_FOUND;
        frame = found ? place.frame : tk_frame(TK_FIRST_ANONYMOUS_MODULE, 0) + return_address - 1;
    }
    for (uint32_t i = 0; i < TK_MIN(walked->count, MOST_SKIPPED); i++) {
        if (walked->frames[i] == frame) {
            walked->frames += i;
            walked->count -= i;
            return;
        }
    }
}
