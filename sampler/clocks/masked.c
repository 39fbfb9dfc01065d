#include "runtime/emit.h"
#include "sampler/clocks/plan.h"
#include "sampler/clocks/watch.h"

/* Each copy is large, and the ring must last between the worker's visits. */
enum { SHORTEST_PERIOD_NS = 1979 * 1000, LOSS_BATCH_NS = 100 * 1000 * 1000 };

static uint64_t period(void) {
    return TK_MAX(tk_ledger.period_ns, SHORTEST_PERIOD_NS);
}

/* A record holds the time, the CPU, the register set's kind, the registers, the copy's room, the
 * copy, and its true size. */
static bool emit_copy(const struct tk_watch *watch, uint64_t at) {
    static uint64_t copy[TK_PERF_STACK_BYTES / 8];
    static struct tk_stack stack;
    const struct tk_ring *ring = &watch->stacks;
    if (tk_ring_record(ring, at).type != PERF_RECORD_SAMPLE ||
        tk_ring_word(ring, at, 3) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    struct tk_registers registers;
    uint64_t mask = tk_perf_register_mask(), room_at = 4 + TK_REGISTER_COUNT;
    for (unsigned i = 0; i < TK_REGISTER_COUNT; i++)
        registers.values[i] = tk_ring_word(
            ring, at, 4 + __builtin_popcountll(mask & ((UINT64_C(1) << tk_perf_register(i)) - 1)));
    uint64_t room = tk_ring_word(ring, at, room_at) / 8;
    size_t words =
        room ? TK_MIN(tk_ring_word(ring, at, room_at + 1 + room) / 8, TK_LENGTH(copy)) : 0;
    for (size_t i = 0; i < words; i++)
        copy[i] = tk_ring_word(ring, at, room_at + 1 + i);

    struct tk_stack_source source = {&registers, .moment.time = tk_ring_word(ring, at, 1)};
    tk_view_set(&source.view, registers.values[TK_REGISTER_SP], copy, words * 8);
    tk_finish_walk(&source, &stack);
    uint64_t fields[TK_SAMPLE_FIELDS];
    tk_encode_sample(
        &(struct tk_sample){.weight_ns = period(), .cpu = (int32_t)tk_ring_word(ring, at, 2)},
        fields);
    tk_emit_sample(watch->thread_id, source.moment.time, fields, stack.frames, stack.count,
                   stack.cut);
    return true;
}

static uint64_t drain(struct tk_watch *watch, bool paused) {
    struct tk_ring *ring = &watch->stacks;
    uint64_t head = tk_ring_head(ring), weight_ns = 0;
    if (!paused && head != ring->header->data_tail) {
        tk_finish_prepare();
        TK_RING_EACH(at, ring, head)
        weight_ns += emit_copy(watch, at) ? period() : 0;
    }
    tk_ring_consume(ring, head);
    return weight_ns;
}

static void report(struct tk_watch *watch, int64_t least_ns) {
    if (watch->masked_owed_ns < least_ns)
        return;
    uint64_t owed = (uint64_t)watch->masked_owed_ns;
    tk_emit_loss(watch->thread_id, 0, owed, TK_LOSS_SIGNAL_BLOCKED);
    tk_set_property(
        TK_LIMIT_SIGNAL,
        "A thread blocked SIGURG, so some of its time has no samples; leave SIGURG "
        "unblocked, or link tracekit into the executable and start it before the thread.");
    watch->masked_owed_ns = 0;
}

void tk_masked_visit(struct tk_watch *watch, bool paused) {
    uint64_t due = watch->cpu_ns - TK_MIN(watch->cpu_ns, watch->masked_cpu_ns);
    watch->masked_cpu_ns += due;
    __atomic_add_fetch(&tk_ledger.charged_ns, due, __ATOMIC_RELAXED);
    /* A thread that only waits for signals is not worth a ring. */
    if (!watch->tried_stacks && watch->masked_owed_ns + due > period() && tk_plan.perf_clock &&
        tk_perf_ready()) {
        watch->tried_stacks = true;
        tk_perf_open_stacks(&watch->stacks, watch->tid, period(), tk_plan.kernel);
    }
    uint64_t sampled = watch->stacks.header ? drain(watch, paused) : 0;
    watch->masked_owed_ns += paused ? 0 : (int64_t)(due - sampled);
    report(watch, LOSS_BATCH_NS);
}

void tk_masked_end(struct tk_watch *watch, bool paused) {
    tk_masked_visit(watch, paused);
    report(watch, 4 * (int64_t)TK_MAX(period(), tk_ledger.tick_ns));
    tk_perf_close(&watch->stacks);
    watch->tried_stacks = false;
    watch->masked_owed_ns = 0;
}

uint64_t tk_masked_forgive(struct tk_watch *watch) {
    uint64_t owed_ns = (uint64_t)TK_MAX(watch->masked_owed_ns, 0);
    if (owed_ns > tk_ledger.tick_ns)
        return 0;
    watch->masked_owed_ns = 0;
    watch->cpu_ns = watch->masked_cpu_ns;
    __atomic_sub_fetch(&tk_ledger.charged_ns, owed_ns, __ATOMIC_RELAXED);
    return owed_ns;
}
