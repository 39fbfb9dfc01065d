/* One step of a stack walk, from a frame to its caller, for every kind of frame. */
#ifndef TK_SAMPLER_HANDLER_STEP_H
#define TK_SAMPLER_HANDLER_STEP_H

#include "sampler/handler/code.h"
#include "sampler/handler/machine.h"
#include "sampler/handler/memory.h"

struct tk_position {
    uint64_t pc, sp, fp, link;
    bool interrupted; /* pc is the next instruction to run, not a return address; `link` is valid */
    bool guessed;
    bool fp_unknown;
};

static inline struct tk_position tk_position_of(const struct tk_registers *registers) {
    const uint64_t *values = registers->values;
    return (struct tk_position){.pc = values[TK_REGISTER_PC],
                                .sp = values[TK_REGISTER_SP],
                                .fp = values[TK_REGISTER_FP],
                                .link = TK_HAS_LINK_REGISTER ? values[TK_REGISTER_RETURN] : 0,
                                .interrupted = true};
}

/* The address that names the position's frame and selects its rule. */
static inline uint64_t tk_position_address(const struct tk_position *at) {
    return at->pc - !at->interrupted;
}

struct tk_walk {
    struct tk_position at;
    struct tk_stack_view stack;
    const struct tk_moment *moment; /* see tk_look_up */
    uint32_t *reading;
};

enum tk_step {
    TK_STEP_MORE,
    TK_STEP_END, /* the entry point of a thread or a fiber */
    TK_STEP_CUT,
    /* The rest leave the position as it was, for the worker to deal with. */
    TK_STEP_NO_RULES,
    TK_STEP_NO_MODULE,
    TK_STEP_COMPLEX,
    TK_STEP_NO_FP,
};

/* Describes the frame at the position. `place->frame` is 0 when the position is junk. */
enum tk_step tk_step_find(struct tk_walk *walk, struct tk_place *place);
/* Moves to the caller. */
enum tk_step tk_step_apply(struct tk_walk *walk, const struct tk_rule *rule);

#endif
