#include "base/os.h"
#include "runtime/emit.h"
#include "sampler/clocks/plan.h"
#include "sampler/clocks/watch.h"
#include "sampler/handler/snapshot.h"
#include "sampler/proc.h"

#include <errno.h>
#include <unistd.h>

/* Rings are locked memory, which the host and other programs need too. */
enum { LARGE_RINGS = 32, LARGE_RING = 64 << 10, MOST_RINGS = 256, SMALL_RING = 8 << 10 };
enum { LEAST_FRAME_GAP_NS = 500 * 1000 };

static unsigned ring_count;
static bool said_short;

static void emit_switch(const struct tk_watch *watch, uint64_t time, enum tk_switch_type type,
                        uint64_t cpu_field) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_SWITCH,
                                .time = time,
                                .thread = watch->thread_id,
                                TK_FIELDS(type, cpu_field)});
}

static void emit_gap(const struct tk_watch *watch, uint64_t time) {
    tk_emit(&(struct tk_record){
        .kind = TK_RECORD_SWITCHES_LOST, .time = time, .thread = watch->thread_id});
}

static void emit_times(pid_t tid, uint32_t thread_id) {
    uint64_t waited = 0, running = tk_read_clock(tk_cpu_clock(tid)), now = tk_monotonic_ns();
    bool known = tk_task_waited(tid, &waited);
    if (running)
        tk_emit(&(struct tk_record){.kind = TK_RECORD_THREAD_TIME,
                                    .time = now,
                                    .thread = thread_id,
                                    TK_FIELDS(running, known ? waited + 1 : 0)});
}

/* Returns how many bytes there were. */
static uint64_t drain(struct tk_watch *watch) {
    struct tk_ring *ring = &watch->switches;
    uint64_t head = tk_ring_head(ring), size = head - ring->header->data_tail;
    TK_RING_EACH(at, ring, head) {
        struct perf_event_header header = tk_ring_record(ring, at);
        /* Every record ends with the time and the CPU. */
        uint64_t time = tk_ring_word(ring, at, header.size / 8 - 2);
        uint32_t cpu = (uint32_t)tk_ring_word(ring, at, header.size / 8 - 1);
        if (header.type == PERF_RECORD_LOST)
            emit_gap(watch, time);
        else if (header.type == PERF_RECORD_SWITCH)
            emit_switch(watch, time,
                        !(header.misc & PERF_RECORD_MISC_SWITCH_OUT)        ? TK_SWITCH_IN
                        : header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TK_SWITCH_PREEMPTED
                                                                            : TK_SWITCH_BLOCKED,
                        cpu + 1);
    }
    tk_ring_consume(ring, head);
    return size;
}

/* A thread that has not switched since the ring was opened still needs a first record. */
static void state_first(struct tk_watch *watch) {
    struct tk_blocked_at place;
    uint64_t cpu_ns = tk_read_clock(tk_cpu_clock(watch->tid)), now = tk_monotonic_ns();
    enum tk_task_state state = tk_task_state(watch->tid, &place);
    bool ran = tk_read_clock(tk_cpu_clock(watch->tid)) != cpu_ns;
    if (!tk_ring_head(&watch->switches) && (ran || state >= TK_TASK_RUNNING))
        emit_switch(watch, now,
                    ran                        ? TK_SWITCH_IN
                    : state == TK_TASK_BLOCKED ? TK_SWITCH_BLOCKED
                                               : TK_SWITCH_PREEMPTED,
                    0);
}

static void open_ring(struct tk_watch *watch) {
    watch->tried_switches = true;
    errno = 0;
    if (ring_count < MOST_RINGS &&
        ((ring_count < LARGE_RINGS &&
          tk_perf_open_switches(&watch->switches, watch->tid, LARGE_RING)) ||
         tk_perf_open_switches(&watch->switches, watch->tid, SMALL_RING))) {
        ring_count++;
        __atomic_store_n(&watch->account->has_switches, true, __ATOMIC_RELAXED);
        state_first(watch);
    } else if (errno != ESRCH && !said_short) {
        said_short = true;
        tk_state_fact(
            TK_LIMIT_SWITCHES,
            "Only %u threads at a time had context switches, and the rest a coarse split; "
            "the most is %d, with enough locked memory (ulimit -l).",
            ring_count, MOST_RINGS);
    }
}

bool tk_switches_visit(struct tk_watch *watch, bool paused) {
    if (!paused && !watch->tried_switches && tk_perf_ready())
        open_ring(watch);
    if (watch->switches.header)
        return drain(watch) > watch->switches.size / 8;
    if (!paused && watch->times_cpu_ns != watch->cpu_ns)
        emit_times(watch->tid, watch->thread_id);
    watch->times_cpu_ns = watch->cpu_ns;
    return false;
}

void tk_switches_close(struct tk_watch *watch) {
    if (watch->switches.header) {
        /* The kernel reports a loss only with the next record that fits. */
        if (drain(watch) + 64 > watch->switches.size)
            emit_gap(watch, tk_monotonic_ns());
        tk_perf_close(&watch->switches);
        ring_count--;
    }
    watch->tried_switches = false;
    __atomic_store_n(&watch->account->has_switches, false, __ATOMIC_RELAXED);
}

void tk_switches_frame_marked(void) {
    static __thread uint64_t last;
    uint64_t now = tk_monotonic_ns();
    if (now - last < LEAST_FRAME_GAP_NS)
        return;
    last = now;
    int error = errno;
    pid_t tid = gettid();
    const struct tk_account *account = tk_account_of_caller(tid);
    if (!account || !__atomic_load_n(&account->has_switches, __ATOMIC_RELAXED))
        emit_times(tid, 0);
    errno = error;
}

void tk_switches_reset(void) {
    ring_count = 0;
    said_short = false;
}
