/* The worker's walk, which builds whatever it needs on the way. */
#ifndef TK_SAMPLER_STACKS_FINISH_H
#define TK_SAMPLER_STACKS_FINISH_H

#include "format/sample_records.h"
#include "sampler/handler/step.h"

struct tk_stack {
    uint32_t count;
    bool cut;
    uint64_t frames[TK_MAX_STACK_FRAMES];
};

struct tk_stack_source {
    const struct tk_registers *registers;
    bool only_sp_and_pc;
    struct tk_stack_view view;
    struct tk_moment moment;
    uint64_t return_address; /* if not 0, as for tk_emit_with_stack */
};

/* The module map must have been refreshed since the moment. */
void tk_finish_walk(const struct tk_stack_source *source, struct tk_stack *stack);

void tk_emit_sample(uint32_t thread, uint64_t time, const uint64_t fields[TK_SAMPLE_FIELDS],
                    const uint64_t *frames, uint32_t count, bool cut);

/* Loads the libraries if need be, and refreshes the map. */
void tk_finish_prepare(void);
/* Deals with every snapshot that is ready, and with threads that want their stack's range. */
void tk_finish_requests(void);
/* Whether this recording has walked a stack. Any thread. */
bool tk_finish_in_use(void);
void tk_finish_reset(void);

#endif
