#include "sampler/worker.h"

#include "base/os.h"
#include "runtime/emit.h"
#include "runtime/steward.h"
#include "sampler/clocks/perf.h"
#include "sampler/clocks/plan.h"
#include "sampler/clocks/threads.h"
#include "sampler/handler/snapshot.h"
#include "sampler/stacks/calls.h"
#include "sampler/stacks/modules.h"
#include "sampler/stacks/names.h"

#include <unistd.h>

enum { SECOND = 1000000000, CATCH_UP_NS = SECOND / 2 };
enum stage { STOPPED, RUNNING, STOPPING_CLOCKS, CLOCKS_STOPPED, ENDING };

extern void __lsan_disable(void) __attribute__((weak, visibility("default")));
extern void __lsan_enable(void) __attribute__((weak, visibility("default")));

static pthread_t worker, namer;
static uint32_t stage;
static uint32_t requests, answered; /* to catch up */
static uint32_t served;             /* changes with `stage` and `answered` */
static pid_t process;
static bool samples;

static void set_stage(enum stage next) {
    __atomic_store_n(&stage, next, __ATOMIC_RELEASE);
    tk_futex_signal(&served);
    tk_wake_worker();
}

static enum stage current_stage(void) {
    return __atomic_load_n(&stage, __ATOMIC_ACQUIRE);
}

static void serve_requests(void) {
    uint32_t asked = __atomic_load_n(&requests, __ATOMIC_ACQUIRE);
    tk_finish_requests();
    if (asked == answered)
        return;
    tk_finish_prepare();
    __atomic_store_n(&answered, asked, __ATOMIC_RELEASE);
    tk_futex_signal(&served);
}

static void begin_own_thread(void) {
    tk_leave_host_descriptors(-1);
    /* A forked child has to abandon what these threads hold, and a leak checker would fail it. */
    if (__lsan_disable)
        __lsan_disable();
}

static void end_own_thread(void) {
    if (__lsan_enable)
        __lsan_enable();
}

static void run_worker(void *unused) {
    (void)unused;
    begin_own_thread();
    for (;;) {
        uint32_t seen = __atomic_load_n(&tk_mailbox.bell, __ATOMIC_ACQUIRE);
        enum stage now_at = current_stage();
        if (now_at == ENDING)
            break;
        if (now_at == STOPPING_CLOCKS)
            tk_watch_end();
        serve_requests();
        if (now_at == STOPPING_CLOCKS)
            set_stage(CLOCKS_STOPPED);
        uint64_t next = now_at == RUNNING ? tk_watch_work(tk_monotonic_ns()) : UINT64_MAX;
        uint64_t now = tk_monotonic_ns();
        if (next > now)
            tk_futex_wait(&tk_mailbox.bell, seen, TK_MIN(next - now, SECOND));
    }
    tk_finish_requests();
    tk_modules_free();
    end_own_thread();
}

static void run_namer(void *unused) {
    (void)unused;
    begin_own_thread();
    tk_plan_prepare_perf();
    tk_wake_worker();
    tk_names_run();
    tk_perf_close(&tk_plan.keeper);
    end_own_thread();
}

bool tk_worker_start(void) {
    __atomic_store_n(&process, getpid(), __ATOMIC_RELAXED);
    __atomic_store_n(&tk_mailbox.recording, tk_recording_number(), __ATOMIC_RELAXED);
    tk_names_reset();
    if (!tk_spawn_own(&namer, "tracekit-names", run_namer, NULL))
        return false;
    tk_watch_begin();
    set_stage(RUNNING);
    if (!tk_spawn_own(&worker, "tracekit-sample", run_worker, NULL)) {
        set_stage(STOPPED);
        tk_watch_end();
        tk_names_end();
        pthread_join(namer, NULL);
        return false;
    }
    tk_calls_open(true);
    __atomic_store_n(&samples, tk_plan.sampling, __ATOMIC_RELEASE);
    return true;
}

void tk_worker_stop_clocks(void) {
    __atomic_store_n(&samples, false, __ATOMIC_RELAXED);
    if (current_stage() != RUNNING)
        return;
    set_stage(STOPPING_CLOCKS);
    for (;;) {
        uint32_t seen = __atomic_load_n(&served, __ATOMIC_ACQUIRE);
        if (current_stage() == CLOCKS_STOPPED)
            return;
        tk_futex_wait(&served, seen, SECOND);
    }
}

void tk_worker_finish(void) {
    if (current_stage() == STOPPED)
        return;
    tk_names_end();
    pthread_join(namer, NULL);
    tk_calls_open(false);
    set_stage(ENDING);
    pthread_join(worker, NULL);
    set_stage(STOPPED);
    tk_finish_reset();
    tk_calls_free();
}

void tk_worker_forget(void) {
    stage = STOPPED;
    samples = false;
    answered = requests;
    tk_finish_reset();
    tk_calls_abandon();
    tk_modules_abandon();
    for (size_t i = 0; i < TK_SNAPSHOTS; i++)
        if (tk_mailbox.snapshots[i].state != TK_SNAPSHOT_FREE)
            tk_mailbox.snapshots[i].state = TK_SNAPSHOT_FREE;
    if (tk_own_space)
        tk_own_space->owner = gettid();
    for (struct tk_space *space = tk_spaces; space; space = space->next) {
        /* Another thread may have been in the middle of a walk. */
        space->for_handler.reading = space->for_calls.reading = 0;
    }
}

bool tk_worker_samples(void) {
    return __atomic_load_n(&samples, __ATOMIC_ACQUIRE);
}

void tk_worker_catch_up(void) {
    if (current_stage() != RUNNING || !(tk_worker_samples() || tk_finish_in_use()) ||
        __atomic_load_n(&process, __ATOMIC_RELAXED) != getpid())
        return;
    uint32_t asked = __atomic_add_fetch(&requests, 1, __ATOMIC_RELEASE);
    uint64_t deadline = tk_monotonic_ns() + CATCH_UP_NS;
    tk_wake_worker();
    for (uint64_t now; (now = tk_monotonic_ns()) < deadline && current_stage() == RUNNING;) {
        uint32_t seen = __atomic_load_n(&served, __ATOMIC_ACQUIRE);
        if ((int32_t)(__atomic_load_n(&answered, __ATOMIC_ACQUIRE) - asked) >= 0)
            break;
        tk_futex_wait(&served, seen, deadline - now);
    }
    tk_names_await_plugins(deadline);
}
