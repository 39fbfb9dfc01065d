#include "sampler/handler/step.h"

enum { WORD = sizeof(uint64_t), LARGEST_GUESSED_FRAME = 1 << 20 };

static enum tk_step find_anonymous(struct tk_walk *walk, struct tk_place *place) {
    const struct tk_position *at = &walk->at;
    uint64_t address = tk_position_address(at), stretch = address >> TK_FRAME_OFFSET_BITS;
    struct tk_found_object object;
    if (stretch >= TK_ANONYMOUS_MODULES)
        return TK_STEP_CUT;

    if (!walk->moment &&
        (!tk_shared_code.find_object || tk_shared_code.find_object(address, &object) == 0))
        return TK_STEP_NO_MODULE;
    bool from_signal = !at->interrupted && tk_is_signal_return(at->pc);
    if (!at->interrupted && !from_signal && !tk_follows_call(at->pc))
        return TK_STEP_CUT;
    if (!__atomic_load_n(&tk_shared_code.anonymous_defined[stretch], __ATOMIC_ACQUIRE))
        return TK_STEP_NO_MODULE;
    place->frame = tk_frame(TK_FIRST_ANONYMOUS_MODULE, 0) + address;
    place->rule = (struct tk_rule){.kind = from_signal ? TK_RULE_SIGNAL : TK_RULE_NONE};
    place->may_unload = false;
    return TK_STEP_MORE;
}

/* A fiber's first function returns to the very start of another, which never called it. */
static void check_for_fiber_entry(struct tk_walk *walk, struct tk_place *place) {
    struct tk_place next;
    if (tk_look_up(walk->at.pc, walk->moment, walk->reading, &next) == TK_CODE_FOUND &&
        next.rule.flags & TK_RULE_BEGINS_FUNCTION && !tk_follows_call(walk->at.pc)) {
        place->frame = next.frame;
        place->rule.kind = TK_RULE_END;
    }
}

enum tk_step tk_step_find(struct tk_walk *walk, struct tk_place *place) {
    const struct tk_position *at = &walk->at;
    place->frame = 0;
    if (!at->pc)
        return at->interrupted || at->guessed ? TK_STEP_CUT : TK_STEP_END;
    switch (tk_look_up(tk_position_address(at), walk->moment, walk->reading, place)) {
    case TK_CODE_NO_RULES_YET:
        return TK_STEP_NO_RULES;
    case TK_CODE_NO_MODULE:
        return find_anonymous(walk, place);
    case TK_CODE_FOUND:
        break;
    }
    if (!at->interrupted)
        check_for_fiber_entry(walk, place);
    if (place->rule.kind == TK_RULE_NONE && tk_is_signal_return(at->pc))
        place->rule.kind = TK_RULE_SIGNAL;
    return TK_STEP_MORE;
}

static enum tk_step move(struct tk_walk *walk, struct tk_position caller) {
    /* Only a function that has not touched the stack shares its caller's stack pointer. */
    if (caller.sp < walk->at.sp + !walk->at.interrupted)
        return TK_STEP_CUT;
    caller.pc = tk_plain_address(caller.pc);
    walk->at = caller;
    return TK_STEP_MORE;
}

static bool fits_frame(struct tk_walk *walk, const struct tk_rule *rule, uint64_t sp) {
    uint64_t word;
    return tk_view_read(&walk->stack, sp + rule->return_offset, &word) &&
           tk_follows_call(tk_plain_address(word));
}

/* With a link register, a frame pointer shows where the callee's frame record was, but not always
 * where its frame ended. So after a guess the stack pointer may be only a lower bound. */
static uint64_t find_sp(struct tk_walk *walk, const struct tk_rule *rule) {
    const struct tk_position *at = &walk->at;
    if (fits_frame(walk, rule, at->sp))
        return at->sp;
    if (rule->flags & TK_RULE_SAVES_FP && at->fp - rule->fp_offset - at->sp < LARGEST_GUESSED_FRAME)
        return at->fp - rule->fp_offset;
    for (uint64_t sp = at->sp; sp - at->sp < TK_SMALLEST_PAGE / 4; sp += 2 * WORD)
        if (fits_frame(walk, rule, sp))
            return sp;
    return at->sp;
}

static enum tk_step apply_offsets(struct tk_walk *walk, const struct tk_rule *rule) {
    const struct tk_position *at = &walk->at;
    bool saves_fp = rule->flags & TK_RULE_SAVES_FP;
    uint64_t base = rule->kind == TK_RULE_FP ? at->fp : at->sp;
    if (TK_HAS_LINK_REGISTER && at->guessed && rule->kind == TK_RULE_SP)
        base = find_sp(walk, rule);
    struct tk_position caller = {at->link, base + rule->sp_offset, at->fp,
                                 .fp_unknown = at->fp_unknown && !saves_fp};
    bool found = rule->flags & TK_RULE_IN_LINK
                     ? at->interrupted && at->link
                     : tk_view_read(&walk->stack, base + rule->return_offset, &caller.pc);
    if (!found || (saves_fp && !tk_view_read(&walk->stack, base + rule->fp_offset, &caller.fp)))
        return TK_STEP_CUT;
    return move(walk, caller);
}

static enum tk_step apply_realigned(struct tk_walk *walk, const struct tk_rule *rule) {
    struct tk_position caller = {0};
    bool found = tk_view_read(&walk->stack, walk->at.fp + rule->sp_offset, &caller.sp) &&
                 tk_view_read(&walk->stack, walk->at.fp, &caller.fp) &&
                 tk_view_read(&walk->stack, caller.sp - WORD, &caller.pc);
    return found ? move(walk, caller) : TK_STEP_CUT;
}

static enum tk_step apply_stub(struct tk_walk *walk, const struct tk_rule *rule) {
    int32_t size = rule->sp_offset + ((int32_t)(walk->at.pc & 15) >= rule->fp_offset ? WORD : 0);
    return apply_offsets(walk, &(struct tk_rule){.sp_offset = size, .return_offset = size - WORD});
}

static bool read_saved(struct tk_walk *walk, unsigned number, uint64_t *value) {
    uint64_t context = walk->at.sp + TK_SIGNAL_CONTEXT_OFFSET;
    return tk_view_read(&walk->stack, context + tk_register_offset(number), value);
}

static enum tk_step apply_signal(struct tk_walk *walk) {
    struct tk_position caller = {.interrupted = true};
    if (!read_saved(walk, TK_REGISTER_PC, &caller.pc) ||
        !read_saved(walk, TK_REGISTER_SP, &caller.sp) ||
        !read_saved(walk, TK_REGISTER_FP, &caller.fp) ||
        (TK_HAS_LINK_REGISTER && !read_saved(walk, TK_REGISTER_RETURN, &caller.link)))
        return TK_STEP_CUT;
    walk->at = caller;
    return TK_STEP_MORE;
}

/* Stubs and hand-written leaves make no frame, so the frame pointer would skip their caller. */
static bool guess_leaf(struct tk_walk *walk, struct tk_position *caller) {
    const struct tk_position *at = &walk->at;
    *caller = (struct tk_position){tk_plain_address(at->link), at->sp, at->fp, .guessed = true,
                                   .fp_unknown = at->fp_unknown};
    if (!TK_HAS_LINK_REGISTER) {
        caller->sp += WORD;
        return tk_view_read(&walk->stack, at->sp, &caller->pc) && tk_follows_call(caller->pc);
    }
    /* The link register is stale if it has been saved, or if it points back into this function. */
    uint64_t saved = 0;
    tk_view_read(&walk->stack, at->fp + WORD, &saved);
    return tk_plain_address(saved) != caller->pc && at->pc - caller->pc > TK_SMALLEST_PAGE / 16 &&
           tk_follows_call(caller->pc);
}

static enum tk_step guess(struct tk_walk *walk) {
    const struct tk_position *at = &walk->at;
    struct tk_position caller;
    if (at->interrupted && guess_leaf(walk, &caller))
        return move(walk, caller);
    if (at->fp_unknown)
        return TK_STEP_NO_FP;
    if (!at->fp && !at->interrupted && !at->guessed)
        return TK_STEP_END; /* the ABI's mark of the outermost frame */
    caller = (struct tk_position){.sp = at->fp + tk_frame_record_reach(at->pc), .guessed = true};
    bool found = at->fp - at->sp < LARGEST_GUESSED_FRAME && at->fp % WORD == 0 &&
                 tk_view_read(&walk->stack, at->fp, &caller.fp) &&
                 tk_view_read(&walk->stack, at->fp + WORD, &caller.pc) &&
                 tk_follows_call(tk_plain_address(caller.pc));
    return found ? move(walk, caller) : TK_STEP_CUT;
}

enum tk_step tk_step_apply(struct tk_walk *walk, const struct tk_rule *rule) {
    if (walk->at.fp_unknown && (rule->kind == TK_RULE_FP || rule->kind == TK_RULE_REALIGNED))
        return TK_STEP_NO_FP;
    switch (rule->kind) {
    case TK_RULE_SP:
    case TK_RULE_FP:
        return apply_offsets(walk, rule);
    case TK_RULE_END:
        return TK_STEP_END;
    case TK_RULE_REALIGNED:
        return apply_realigned(walk, rule);
    case TK_RULE_PLT:
        return apply_stub(walk, rule);
    case TK_RULE_SIGNAL:
        return apply_signal(walk);
    case TK_RULE_COMPLEX:
        return TK_STEP_COMPLEX;
    default:
        return guess(walk);
    }
}
