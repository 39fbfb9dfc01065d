#include "sampler/handler/walker.h"

#include "base/array.h"

#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HOT static inline __attribute__((always_inline))

/* In a trail step's flags: the frame's own frame pointer matters, to it or to one further out. */
enum { NEEDS_FP = 0x80 };
/* A second probe costs a mispredicted branch, so the cache is kept sparse while it can grow. */
enum { FEWEST_CACHED_RULES = 256, SLOTS_PER_RULE = 8 };

struct progress {
    struct tk_walk walk;
    uint32_t count;                     /* of fresh frames */
    const struct tk_trail_step *intact; /* from here outwards, the stack bears out the trail */
    bool plain;                         /* every step so far can be checked by the next walk */
    bool uses_fp;
};

static struct tk_trail_step *trail_end(struct tk_walker *walker) {
    return walker->trail + TK_LENGTH(walker->trail);
}

static void empty_cache(struct tk_walker *walker, uint32_t slots) {
    for (size_t i = 0; i < slots; i++)
        walker->cache[i] = (struct tk_cached_rule){.rule.kind = TK_RULE_NONE};
    walker->cache_mask = slots - 1;
    walker->cache_count = 0;
}

static void forget(struct tk_walker *walker) {
    empty_cache(walker, TK_MAX(walker->cache_mask + 1, FEWEST_CACHED_RULES));
    walker->stamp_count = walker->trail_count = 0;
}

/* The address's slot, or the empty one where it would go. The first hash is in the chain of
 * dependent instructions that sets a walk's pace, so it is a weak one, and gives bytes. */
HOT struct tk_cached_rule *cache_slot(struct tk_walker *walker, uint64_t mask, uint64_t pc) {
    struct tk_cached_rule *slot =
        (struct tk_cached_rule *)((char *)walker->cache +
                                  ((pc * sizeof *slot ^ pc >> 3) & mask * sizeof *slot));
    for (uint64_t at = pc; !LIKELY(slot->pc == pc) && slot->pc; slot = &walker->cache[at & mask])
        at += (pc * 0x9e3779b97f4a7c15u >> 40) | 1;
    return slot;
}

HOT uint64_t word_at(uint64_t address) {
    return *(const tk_word *)address;
}

HOT uint64_t caller_sp(const struct tk_trail_step *step) {
    return step->base + step->rule.sp_offset;
}

HOT uint64_t *trail_fp(struct tk_walker *walker, const struct tk_trail_step *step) {
    return &walker->trail_fps[step - walker->trail];
}

/* These loads do not wait for one another, as a walk's do: that is why reuse is cheaper. The
 * outermost step has no caller to check, and the innermost is never reused. */
HOT void check_trail(struct tk_walker *walker, struct progress *progress) {
    if (walker->trail_count < 2)
        return;
    const struct tk_trail_step *step = trail_end(walker) - 2;
    const struct tk_trail_step *innermost = trail_end(walker) - walker->trail_count;
    for (; step > innermost; step--) {
        if (tk_plain_address(word_at(step->base + step->rule.return_offset)) != step->caller_pc ||
            (!LIKELY(!step->rule.checks_fp) &&
             word_at(step->base + step->rule.fp_offset) != *trail_fp(walker, step + 1)))
            break;
    }
    progress->intact = step + 1;
}

/* Whether the position is a frame of the trail. Frames that lie further in are given up. What a
 * frame's registers were is kept in the step of the frame that it called. */
HOT bool joins_trail(struct tk_walker *walker, struct progress *progress) {
    const struct tk_position *at = &progress->walk.at;
    const struct tk_trail_step *step = progress->intact;
    while (step < trail_end(walker) && caller_sp(step - 1) < at->sp)
        step++;
    progress->intact = step;
    return step < trail_end(walker) && caller_sp(step - 1) == at->sp &&
           step[-1].caller_pc == at->pc &&
           (!(step->rule.flags & NEEDS_FP) || *trail_fp(walker, step) == at->fp);
}

/* Budget for a frame: two loads that wait for each other, and some twenty instructions in their
 * shadow. It stops at anything unusual, and after reaching `stop_sp`. */
static __attribute__((noinline)) bool follow_cache(struct tk_walker *walker,
                                                   struct progress *progress, uint64_t stop_sp) {
    const struct tk_stack_view *view = &progress->walk.stack;
    struct tk_position *at = &progress->walk.at;
    if (at->sp - view->low >= view->words_end)
        return false;
    /* Stack addresses here are those of the view's bytes. */
    const uint64_t end = view->low + view->shift + view->words_end + sizeof(uint64_t) - 1;
    const uint64_t mask = walker->cache_mask;
    uint64_t pc = at->pc, sp = at->sp + view->shift, fp_slot = (uintptr_t)&at->fp;
    struct tk_trail_step *step = walker->fresh + progress->count;
    uint64_t *frame = walker->fresh_frames + progress->count;
    /* No frame is smaller than a word, so this also bounds their number. */
    stop_sp = TK_MIN(stop_sp, sp + (TK_MAX_STACK_FRAMES - progress->count) * sizeof(uint64_t));
    do {
        const struct tk_cached_rule *cached = cache_slot(walker, mask, pc);
        uint64_t base = sp;
        if (!LIKELY(cached->rule.kind == TK_RULE_SP)) {
            base = word_at(fp_slot) + view->shift;
            if (cached->rule.kind != TK_RULE_FP || base < sp || base > end)
                break;
            progress->uses_fp = true;
        }
        if (!LIKELY(base + cached->rule.sp_offset <= end))
            break;
        sp = base + cached->rule.sp_offset;
        pc = tk_plain_address(word_at(base + cached->rule.return_offset));
        uint64_t saved_at = base + cached->rule.fp_offset;
        __asm__("" : "+r"(saved_at)); /* a select, where a branch would be mispredicted */
        fp_slot = cached->rule.flags & TK_RULE_SAVES_FP ? saved_at : fp_slot;
        *frame++ = cached->frame;
        step->rule = cached->rule;
        step->base = base;
        __asm__("" : "+r"(step)); /* pairing these two in a vector would be slower */
        step++->caller_pc = pc;
    } while (LIKELY(sp < stop_sp));
    uint32_t before = progress->count;
    at->pc = pc, at->sp = sp - view->shift, at->fp = word_at(fp_slot);
    progress->count = (uint32_t)(frame - walker->fresh_frames);
    return progress->count != before;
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

static bool is_saved_inside(const struct tk_rule *rule, int32_t offset) {
    return offset >= 0 && (int64_t)offset + (int64_t)sizeof(uint64_t) <= rule->sp_offset;
}

static bool is_short(const struct tk_rule *rule) {
    return rule->kind <= TK_RULE_FP && !(rule->flags & TK_RULE_IN_LINK) &&
           is_saved_inside(rule, rule->return_offset) && is_saved_inside(rule, rule->fp_offset);
}

/* False if the rule cannot be cached, or is there already. */
static bool remember(struct tk_walker *walker, uint64_t pc, const struct tk_place *place) {
    const struct tk_rule *rule = &place->rule;
    unsigned stamp = stamp_index(walker, place);
    if ((!is_short(rule) && rule->kind != TK_RULE_END) || stamp == TK_WALKER_STAMPS ||
        cache_slot(walker, walker->cache_mask, pc)->pc)
        return false;
    uint32_t slots = walker->cache_mask + 1;
    if (walker->cache_count >= slots / (slots < TK_MOST_CACHED_RULES ? SLOTS_PER_RULE : 2))
        empty_cache(walker, TK_MIN(2 * slots, TK_MOST_CACHED_RULES));
    walker->cache_count++;
    *cache_slot(walker, walker->cache_mask, pc) = (struct tk_cached_rule){
        pc,
        place->frame,
        {(uint32_t)rule->sp_offset, (uint32_t)rule->return_offset, (uint32_t)rule->fp_offset,
         rule->kind, rule->flags, (uint8_t)stamp, false}};
    return true;
}

static struct tk_trail_step *add_frame(struct tk_walker *walker, struct progress *progress,
                                       uint64_t frame, uint8_t stamp) {
    walker->fresh_frames[progress->count] = frame;
    walker->fresh[progress->count] = (struct tk_trail_step){.rule.stamp = stamp};
    return &walker->fresh[progress->count++];
}

/* One frame by the general route; or none, if its rule has just been cached. */
static __attribute__((noinline)) enum tk_step step_slowly(struct tk_walker *walker,
                                                          struct progress *progress) {
    struct tk_walk *walk = &progress->walk;
    const struct tk_position at = walk->at;
    bool cacheable = !at.interrupted && !at.guessed;
    const struct tk_cached_rule *cached = cache_slot(walker, walker->cache_mask, at.pc);
    if (cacheable && cached->pc && cached->rule.kind == TK_RULE_END) {
        add_frame(walker, progress, cached->frame, cached->rule.stamp);
        return TK_STEP_END;
    }
    /* Off the thread's own stack, the next piece has to be copied. */
    if (cacheable && cached->pc && walk->stack.shift &&
        at.sp - walk->stack.low >= TK_MIN(walk->stack.words_end, TK_SMALLEST_PAGE / 2))
        return tk_view_move(&walk->stack, at.sp) ? TK_STEP_MORE : TK_STEP_CUT;

    struct tk_place place;
    walker->stuck_at = tk_position_address(&at);
    enum tk_step result = tk_step_find(walk, &place);
    if (result == TK_STEP_MORE && cacheable && remember(walker, at.pc, &place))
        return TK_STEP_MORE;
    /* The innermost frame is never reused, so how it was left does not matter. */
    progress->plain &= !progress->count;
    if (result != TK_STEP_MORE)
        return result;
    struct tk_trail_step *step =
        add_frame(walker, progress, place.frame | (at.guessed ? TK_FRAME_GUESSED : 0), 0);
    result = tk_step_apply(walk, &place.rule);
    step->caller_pc = walk->at.pc, step->base = walk->at.sp;
    return result;
}

HOT enum tk_step walk_fresh(struct tk_walker *walker, struct progress *progress) {
    const struct tk_position *at = &progress->walk.at;
    enum tk_step result = TK_STEP_MORE;
    while (result == TK_STEP_MORE && progress->count < TK_MAX_STACK_FRAMES) {
        if (!at->interrupted && !at->guessed) {
            bool may_join = progress->plain && !progress->walk.stack.shift;
            if (may_join && joins_trail(walker, progress))
                return TK_STEP_END;
            may_join &= progress->intact < trail_end(walker);
            if (follow_cache(walker, progress,
                             may_join ? caller_sp(progress->intact - 1) : UINT64_MAX))
                continue;
        }
        result = step_slowly(walker, progress);
    }
    progress->intact = trail_end(walker);
    return result == TK_STEP_MORE ? TK_STEP_CUT : result;
}

/* Whether every plugin on the stack is still the one that the cache and the trail knew. */
static bool stamps_hold(struct tk_walker *walker, const struct progress *progress) {
    uint64_t stamps = 0;
    for (uint32_t i = 0; i < progress->count; i++)
        stamps |= UINT64_C(1) << walker->fresh[i].rule.stamp;
    for (const struct tk_trail_step *step = progress->intact; step < trail_end(walker); step++)
        stamps |= UINT64_C(1) << step->rule.stamp;
    for (stamps &= ~UINT64_C(1); stamps; stamps &= stamps - 1)
        if (!tk_stamp_holds(&walker->stamps[__builtin_ctzll(stamps)]))
            return false;
    return true;
}

/* A frame that counts from the frame pointer needs it, as do its callees up to one that saves it.
 */
static void mark_needed_fps(struct tk_walker *walker, struct tk_trail_step *steps, uint32_t count,
                            bool needed) {
    for (struct tk_trail_step *step = steps + count; step-- > steps;) {
        bool saves = step->rule.flags & TK_RULE_SAVES_FP, uses = step->rule.kind == TK_RULE_FP;
        step->rule.checks_fp = saves && needed;
        needed = uses || (needed && !saves);
        if (needed) {
            step->rule.flags |= NEEDS_FP;
            *trail_fp(walker, step) = uses ? step->base : *trail_fp(walker, step + 1);
        }
    }
}

HOT struct tk_walked gather(struct tk_walker *walker, const struct progress *progress,
                            uint32_t count, enum tk_step end) {
    uint64_t *frames = walker->frames + TK_LENGTH(walker->frames) - count;
    memcpy(frames, walker->fresh_frames, progress->count * sizeof *frames);
    walker->trail_count = 0;
    if (progress->plain && !progress->walk.stack.shift && end == TK_STEP_END && progress->count) {
        struct tk_trail_step *steps = trail_end(walker) - count;
        memcpy(steps, walker->fresh, progress->count * sizeof *steps);
        bool needed = count > progress->count && progress->intact->rule.flags & NEEDS_FP;
        if (needed || progress->uses_fp)
            mark_needed_fps(walker, steps, progress->count, needed);
        walker->trail_count = count;
    }
    return (struct tk_walked){frames, count, end};
}

HOT void begin(struct tk_walker *walker, struct progress *progress, const struct tk_position *start,
               struct tk_stack_range own) {
    struct tk_walk *walk = &progress->walk;
    walk->at.pc = start->pc, walk->at.sp = start->sp, walk->at.fp = start->fp;
    walk->at.link = start->link, walk->at.interrupted = start->interrupted;
    walk->at.guessed = walk->at.fp_unknown = false;
    walk->stack = (struct tk_stack_view){.shift = 1, .window = walker->window}; /* empty */
    walk->moment = NULL, walk->reading = &walker->reading;
    progress->count = 0, progress->uses_fp = false;
    progress->intact = trail_end(walker);
    progress->plain = start->sp >= own.low + TK_RED_ZONE && start->sp < own.high;
    if (!progress->plain)
        return;
    uint64_t low = start->sp - TK_RED_ZONE;
    tk_view_set(&walk->stack, low, (const void *)low, own.high - low);
    if (walker->trail_high == own.high)
        check_trail(walker, progress);
    walker->trail_high = own.high;
}

struct tk_walked tk_walker_walk(struct tk_walker *walker, const struct tk_position *start,
                                struct tk_stack_range own_stack) {
    uint32_t generation = __atomic_load_n(&tk_shared_code.generation, __ATOMIC_ACQUIRE);
    if (!LIKELY(walker->generation == generation && walker->cache_mask &&
                walker->stamp_count < TK_WALKER_STAMPS - 1))
        forget(walker);
    walker->generation = generation;
    for (bool checked = false;;) {
        struct progress progress;
        begin(walker, &progress, start, own_stack);
        enum tk_step end = walk_fresh(walker, &progress);
        uint32_t count = progress.count + (uint32_t)(trail_end(walker) - progress.intact);
        if (count > TK_MAX_STACK_FRAMES) {
            walker->trail_count = 0;
        } else if (checked || !walker->stamp_count || stamps_hold(walker, &progress)) {
            return gather(walker, &progress, count, end);
        } else {
            forget(walker);
            checked = true;
        }
    }
}

void tk_walker_skip_to(struct tk_walker *walker, struct tk_walked *walked,
                       uint64_t return_address) {
    enum { MOST_SKIPPED = 16 };
    const struct tk_cached_rule *cached = cache_slot(walker, walker->cache_mask, return_address);
    uint64_t frame = cached->frame;
    if (!cached->pc) {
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
