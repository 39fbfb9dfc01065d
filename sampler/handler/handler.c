#include "sampler/handler/handler.h"

#include "sampler/handler/account.h"
#include "sampler/handler/snapshot.h"

#include <errno.h>
#include <sched.h>

struct tk_handler_settings tk_handler_settings;

/* A record holds a count, that many addresses, the register set's kind, and the user's sp and pc.
 */
static bool entered_kernel_at(const struct tk_ring *ring, uint64_t at,
                              const struct tk_position *position) {
    if (tk_ring_record(ring, at).type != PERF_RECORD_SAMPLE)
        return false;
    uint64_t registers = 3 + tk_ring_word(ring, at, 1);
    return tk_ring_word(ring, at, registers) == position->sp &&
           tk_ring_word(ring, at, registers + 1) == position->pc;
}

static struct tk_walked with_kernel_frames(const struct tk_ring *ring, uint64_t at,
                                           struct tk_walked stack) {
    uint64_t count = TK_MIN(tk_ring_word(ring, at, 1), TK_MAX_KERNEL_FRAMES);
    /* The first address is a marker, and the second is no return address. */
    for (uint64_t i = count; i-- > 1;) {
        uint64_t offset = tk_ring_word(ring, at, 2 + i) - (i > 1) - TK_KERNEL_BASE;
        if (offset == tk_frame_offset(offset)) {
            *--stack.frames = tk_frame(TK_KERNEL_MODULE, offset);
            stack.count++;
        }
    }
    return stack;
}

/* Shares the weight among the kernel's call chains that began at this very place. */
static void emit_from_kernel(struct tk_account *account, struct tk_sample *sample,
                             const struct tk_position *position, const struct tk_walked *stack) {
    struct tk_ring *ring = &account->kernel;
    uint64_t head = tk_ring_head(ring), chains = 0, left = sample->weight_ns;
    TK_RING_EACH(at, ring, head)
    chains += entered_kernel_at(ring, at, position);
    if (!chains)
        tk_account_emit(account, sample, stack);
    TK_RING_EACH(at, ring, head) {
        if (!chains || !entered_kernel_at(ring, at, position))
            continue;
        sample->weight_ns = left / chains--;
        left -= sample->weight_ns;
        const struct tk_walked whole = with_kernel_frames(ring, at, *stack);
        tk_account_emit(account, sample, &whole);
        for (unsigned i = 0; i < TK_SAMPLE_VALUE_COUNT; i++)
            sample->values[i] = 0;
    }
    tk_ring_consume(ring, head);
}

static bool hand_over(const struct tk_account *account, const struct tk_sample *sample,
                      const struct tk_registers *registers, struct tk_stack_range own_stack,
                      uint64_t stuck_at) {
    struct tk_snapshot *snapshot = tk_snapshot_take(registers, own_stack, stuck_at);
    if (!snapshot)
        return false;
    snapshot->thread = account->thread_id;
    tk_encode_sample(sample, snapshot->fields);
    tk_snapshot_post(snapshot);
    return true;
}

static void keep_stack(struct tk_space *space, struct tk_account *account,
                       const struct tk_walked *stack, bool in_kernel) {
    bool finished = stack->end <= TK_STEP_CUT;
    account->last = finished ? *stack : (struct tk_walked){0};
    if (!finished || !in_kernel)
        return;
    for (uint32_t i = 0; i < stack->count; i++)
        space->kernel_entry[i] = stack->frames[i];
    account->last_in_kernel = (struct tk_walked){space->kernel_entry, stack->count, stack->end};
}

static void take_sample(struct tk_space *space, struct tk_account *account, uint64_t weight_ns,
                        bool in_kernel, const ucontext_t *context) {
    struct tk_sample sample;
    sample.weight_ns = weight_ns, sample.cpu = sched_getcpu();
    sample.blocked = false, sample.available = 0;
    tk_read_values(account, &sample);
    struct tk_registers registers;
    for (unsigned i = 0; i < TK_REGISTER_COUNT; i++)
        registers.values[i] = *(const tk_word *)((const char *)context + tk_register_offset(i));
    struct tk_stack_range own_stack = tk_space_stack(space, registers.values[TK_REGISTER_SP]);

    if (tk_handler_settings.snapshot_only) {
        if (!hand_over(account, &sample, &registers, own_stack, registers.values[TK_REGISTER_PC]))
            account->lost_count++, account->lost_ns += weight_ns;
        return;
    }
    const struct tk_position position = tk_position_of(&registers);
    const struct tk_walked stack = tk_walker_walk(&space->for_handler, &position, own_stack);
    keep_stack(space, account, &stack, in_kernel);
    account->last_cpu = sample.cpu;
    if (stack.end > TK_STEP_CUT &&
        hand_over(account, &sample, &registers, own_stack, space->for_handler.stuck_at))
        return;
    if (in_kernel && account->kernel.header)
        emit_from_kernel(account, &sample, &position, &stack);
    else
        tk_account_emit(account, &sample, &stack);
}

static void on_clock(bool is_tick, ucontext_t *context) {
    struct tk_space *space = tk_space();
    struct tk_account *account = space ? tk_account_lock_own(space->owner) : NULL;
    if (!account)
        return;
    /* The kernel sets the signal stack from the context when the handler returns. */
    if (tk_handler_settings.own_stacks && !context->uc_stack.ss_size &&
        space->hosts_signal_stack.ss_flags == SS_DISABLE)
        context->uc_stack = space->signal_stack;
    bool in_kernel = false;
    uint64_t weight_ns = !account->sampling ? 0
                         : is_tick
                             ? tk_charge_tick(account, tk_left_system_call(context), &in_kernel)
                             : tk_charge_perf(account);
    __atomic_add_fetch(&tk_ledger.charged_ns, weight_ns, __ATOMIC_RELAXED);
    if (weight_ns && __atomic_load_n(&tk_ledger.paused, __ATOMIC_RELAXED))
        account->has_totals = account->last.count = 0;
    else if (weight_ns)
        take_sample(space, account, weight_ns, in_kernel, context);
    tk_account_unlock(account);
}

void tk_handle_signal(int signal, siginfo_t *info, void *context) {
    bool is_tick = info->si_code == SI_TIMER && info->si_value.sival_int == TK_TIMER_MARK;
    if (is_tick || info->si_code == POLL_IN) {
        int error = errno;
        on_clock(is_tick, context);
        errno = error;
        return;
    }
    /* A host's handler that was set after ours may pass the signal back: the mark ends the loop. */
    void (*hosts)(int, siginfo_t *, void *) =
        __atomic_load_n(&tk_handler_settings.hosts_handler, __ATOMIC_RELAXED);
    if (hosts && info->si_errno != TK_TIMER_MARK) {
        info->si_errno = TK_TIMER_MARK;
        hosts(signal, info, context);
    }
}
