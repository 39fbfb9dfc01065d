#include "base/os.h"
#include "runtime/emit.h"
#include "sampler/clocks/watch.h"
#include "sampler/handler/snapshot.h"
#include "sampler/proc.h"

/* The longer a thread has slept, the less often it is looked at: a look is then one clock read. */
enum { SHORTEST_GAP_NS = 989 * 1000, LONGEST_GAP_NS = 100 * 1000 * 1000, BACK_OFF = 16 };
enum { LARGEST_SAMPLE_NS = 50 * 1000 * 1000 };

static void flush(struct tk_watch *watch, uint64_t time) {
    struct tk_sleep *sleep = &watch->sleep;
    uint64_t fields[TK_SAMPLE_FIELDS];
    tk_encode_sample(
        &(struct tk_sample){.weight_ns = sleep->pending_ns, .cpu = -1, .blocked = true}, fields);
    if (sleep->pending_ns && sleep->frames)
        tk_emit_sample(watch->thread_id, time, fields, sleep->frames, sleep->frame_count,
                       sleep->cut);
    sleep->pending_ns = 0;
}

/* A running total of the time neither on a CPU nor waiting for one. Exact while it is blocked. */
static uint64_t time_blocked(pid_t tid, uint64_t cpu_ns, uint64_t now) {
    uint64_t waited = 0;
    tk_task_waited(tid, &waited);
    return now - cpu_ns - waited;
}

/* False if the thread is not blocked, or ran while its stack was being read. */
static bool read_stack(pid_t tid, uint64_t cpu_ns, struct tk_stack *stack) {
    static char window[TK_WINDOW_SIZE];
    static uint32_t complained;
    struct tk_blocked_at at;
    enum tk_task_state state = tk_task_state(tid, &at);
    if (state == TK_TASK_DENIED && complained != tk_recording_number()) {
        complained = tk_recording_number();
        tk_set_property(TK_LIMIT_BLOCKED_STACKS,
                        "Blocked threads have no stacks, since /proc/self/task/*/syscall cannot be "
                        "read; mount /proc, and keep the process dumpable (PR_SET_DUMPABLE).");
    }
    if (state != TK_TASK_BLOCKED)
        return false;
    struct tk_registers registers = {0};
    registers.values[TK_REGISTER_SP] = at.sp;
    registers.values[TK_REGISTER_PC] = at.pc;
    tk_finish_prepare();
    tk_finish_walk(
        &(struct tk_stack_source){
            &registers, true, {.window = window}, {.time = tk_monotonic_ns()}, 0},
        stack);
    return tk_read_clock(tk_cpu_clock(tid)) == cpu_ns;
}

static void keep(struct tk_sleep *sleep, const struct tk_stack *stack) {
    size_t size = stack->count * sizeof *stack->frames;
    free(sleep->frames);
    sleep->frames = size ? malloc(size) : NULL;
    if (sleep->frames)
        memcpy(sleep->frames, stack->frames, size);
    sleep->frame_count = stack->count;
    sleep->cut = stack->cut;
}

/* The thread has run. It woke, on average, half-way between two looks. */
static void close_sleep(struct tk_watch *watch, uint64_t cpu_ns, uint64_t now) {
    struct tk_sleep *sleep = &watch->sleep;
    uint64_t gap = now - sleep->seen_at;
    uint64_t more = TK_MIN(gap / 2, gap - TK_MIN(gap, cpu_ns - sleep->cpu_ns));
    sleep->pending_ns += more;
    sleep->off_cpu_ns += more;
    flush(watch, sleep->seen_at + more);
    sleep->asleep = false;
}

static void review_sleep(struct tk_watch *watch, uint64_t cpu_ns, uint64_t now) {
    struct tk_sleep *sleep = &watch->sleep;
    if (cpu_ns != sleep->cpu_ns) {
        close_sleep(watch, TK_MAX(cpu_ns, sleep->cpu_ns), now);
        return;
    }
    sleep->pending_ns += now - sleep->seen_at;
    sleep->off_cpu_ns += now - sleep->seen_at;
    sleep->seen_at = now;
    if (sleep->pending_ns >= LARGEST_SAMPLE_NS)
        flush(watch, now);
}

static void open_sleep(struct tk_watch *watch, uint64_t cpu_ns, uint64_t now) {
    static struct tk_stack stack;
    struct tk_sleep *sleep = &watch->sleep;
    uint64_t total = time_blocked(watch->tid, cpu_ns, now);
    if (!sleep->known)
        sleep->off_cpu_ns = total;
    sleep->known = true;
    if (!read_stack(watch->tid, cpu_ns, &stack))
        return;
    keep(sleep, &stack);
    /* This takes in the sleeps that were too short to be seen. */
    if ((int64_t)(total - sleep->off_cpu_ns) > 0) {
        sleep->pending_ns = total - sleep->off_cpu_ns;
        sleep->off_cpu_ns = total;
    }
    sleep->asleep = true;
    sleep->cpu_ns = cpu_ns;
    sleep->since = sleep->seen_at = now;
}

uint64_t tk_wall_visit(struct tk_watch *watch, uint64_t now) {
    struct tk_sleep *sleep = &watch->sleep;
    if (now < sleep->next_look)
        return sleep->next_look;
    uint64_t cpu_ns = tk_read_clock(tk_cpu_clock(watch->tid));
    now = tk_monotonic_ns();
    if (sleep->asleep)
        review_sleep(watch, cpu_ns, now);
    if (!sleep->asleep && cpu_ns)
        open_sleep(watch, cpu_ns, now);
    uint64_t gap = TK_MAX(tk_ledger.period_ns, SHORTEST_GAP_NS);
    uint64_t wanted = sleep->asleep ? TK_MIN((now - sleep->since) / BACK_OFF, LONGEST_GAP_NS) : 0;
    /* Looks fall on a grid of doubling steps, so that sleepers share the worker's wake-ups. */
    while (2 * gap <= wanted)
        gap *= 2;
    return sleep->next_look = now - now % gap + gap;
}

void tk_wall_end(struct tk_watch *watch) {
    struct tk_sleep *sleep = &watch->sleep;
    if (sleep->asleep) {
        review_sleep(watch, tk_read_clock(tk_cpu_clock(watch->tid)), tk_monotonic_ns());
        flush(watch, sleep->seen_at);
    }
    free(sleep->frames);
    *sleep = (struct tk_sleep){0};
}
