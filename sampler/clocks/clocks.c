#include "runtime/emit.h"
#include "runtime/sanitizers.h"
#include "runtime/source.h"
#include "sampler/clocks/plan.h"
#include "sampler/clocks/watch.h"
#include "sampler/handler/handler.h"
#include "sampler/handler/snapshot.h"
#include "sampler/proc.h"
#include "sampler/stacks/modules.h"

#include <sys/syscall.h>
#include <unistd.h>

/* Shorter than any tick, so that the timer fires at each one that finds the thread running. */
enum { TIMER_INTERVAL_NS = 1000, TICKS_OF_SILENCE = 4, KERNEL_SHARE = 20 };

void tk_emit_loss(uint32_t thread_id, uint64_t count, uint64_t ns, enum tk_loss_reason reason) {
    uint64_t interval = tk_perf_ready() && tk_plan.perf_clock
                            ? tk_ledger.period_ns
                            : TK_MAX(tk_ledger.period_ns, tk_ledger.tick_ns);
    tk_emit(&(struct tk_record){.kind = TK_RECORD_LOST_SAMPLES,
                                .thread = thread_id,
                                TK_FIELDS(count ? count : TK_MAX(ns / interval, 1), ns, reason)});
}

static struct tk_account *lock(const struct tk_watch *watch) {
    while (!tk_account_try_lock(watch->account))
        usleep(20);
    tk_order_acquire(watch->account);
    return watch->account;
}

static void unlock(struct tk_account *account) {
    tk_order_release(account);
    tk_account_unlock(account);
}

void tk_clocks_open_account(struct tk_watch *watch, struct tk_thread *thread, bool newborn) {
    struct tk_account *account = lock(watch);
    memset(&account->thread, 0, sizeof *account - offsetof(struct tk_account, thread));
    account->thread = thread;
    account->thread_id = watch->thread_id;
    account->newborn = newborn;
    account->charged_ns = newborn ? 0 : tk_read_clock(tk_cpu_clock(watch->tid));
    account->has_totals = newborn << TK_SAMPLE_PAGE_FAULTS;
    if (!newborn && watch->tid == gettid())
        tk_read_values(account, &(struct tk_sample){0});
    watch->first_cpu_ns = account->charged_ns;
    __atomic_store_n(&account->has_switches, false, __ATOMIC_RELAXED);
    __atomic_store_n(&account->tid, watch->tid, __ATOMIC_RELAXED);
    unlock(account);
}

void tk_clocks_start_timer(struct tk_watch *watch) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TK_SAMPLE_SIGNAL,
                             .sigev_value.sival_int = TK_TIMER_MARK,
                             ._sigev_un._tid = watch->tid};
    const struct itimerspec times = {{0, TIMER_INTERVAL_NS}, {0, TIMER_INTERVAL_NS}};
    watch->checked = true;
    watch->has_timer =
        syscall(SYS_timer_create, (long)tk_cpu_clock(watch->tid), &event, &watch->timer) == 0;
    struct tk_account *account = lock(watch);
    account->sampling = true;
    unlock(account);
    if (watch->has_timer)
        syscall(SYS_timer_settime, (long)watch->timer, 0L, &times, NULL);
}

static void close_perf(struct tk_watch *watch) {
    struct tk_account *account = lock(watch);
    struct tk_ring kernel = account->kernel;
    account->clock = account->kernel = (struct tk_ring){0};
    account->has_totals &= 1u << TK_SAMPLE_PAGE_FAULTS;
    unlock(account);
    tk_perf_close(&kernel);
    tk_perf_close_clock(&watch->clock);
    watch->tried_clock = watch->tried_kernel = false;
}

/* Returns the CPU time up to which the thread has been charged. */
static uint64_t stop_signals(struct tk_watch *watch) {
    if (watch->has_timer)
        syscall(SYS_timer_delete, (long)watch->timer);
    watch->has_timer = false;
    close_perf(watch);
    struct tk_account *account = lock(watch);
    uint64_t charged_ns = account->charged_ns - account->debt_ns;
    account->debt_ns = 0;
    account->sampling = false;
    unlock(account);
    return charged_ns;
}

static void open_clock(struct tk_watch *watch) {
    watch->tried_clock = true;
    /* The handler must know of the clock before its first signal counts. */
    struct tk_account *account = lock(watch);
    if (tk_perf_open_clock(&watch->clock, watch->tid, tk_ledger.period_ns, tk_plan.counters)) {
        account->clock = watch->clock.ring;
        account->perf_silent = true;
    }
    unlock(account);
}

/* A second clock doubles the interrupts, so only threads that are often in the kernel get it. */
static void open_kernel(struct tk_watch *watch) {
    struct tk_ring ring;
    watch->tried_kernel = true;
    tk_modules_define_kernel();
    if (!tk_perf_open_kernel(&ring, watch->tid, TK_MAX(tk_ledger.period_ns, tk_ledger.tick_ns / 4)))
        return;
    struct tk_account *account = lock(watch);
    account->kernel = ring;
    unlock(account);
}

/* A signal is never sent to a thread that holds it back, which might take it with sigwait. */
static void check_mask(struct tk_watch *watch, bool paused) {
    bool masked = tk_task_holds_back(watch->tid, TK_SAMPLE_SIGNAL);
    if (masked && !watch->masked) {
        watch->masked_cpu_ns = stop_signals(watch);
    } else if (!masked && watch->masked) {
        /* A new thread has every signal blocked for a moment; that time goes to its first sample.
         */
        uint64_t owed_ns = watch->stacks.header ? 0 : tk_masked_forgive(watch);
        tk_masked_end(watch, paused);
        struct tk_account *account = lock(watch);
        account->charged_ns = watch->masked_cpu_ns - owed_ns;
        unlock(account);
    }
    if (!masked && (watch->masked || !watch->checked))
        tk_clocks_start_timer(watch);
    watch->masked = masked;
    watch->checked = true;
}

static void report_losses(const struct tk_watch *watch, struct tk_account *account) {
    uint64_t count = account->lost_count, ns = account->lost_ns;
    account->lost_count = account->lost_ns = 0;
    unlock(account);
    if (count)
        tk_emit_loss(watch->thread_id, count, ns, TK_LOSS_BUFFER_FULL);
}

void tk_clocks_visit(struct tk_watch *watch, bool ran, bool paused) {
    uint64_t silent_ns = 0, kernel_ns = 0;
    if (ran && tk_account_try_lock(watch->account)) {
        struct tk_account *account = watch->account;
        tk_order_acquire(account);
        silent_ns = watch->cpu_ns - TK_MIN(watch->cpu_ns, account->charged_ns);
        kernel_ns = account->kernel_ns;
        report_losses(watch, account);
    }
    if (!watch->checked || (ran && watch->masked) ||
        silent_ns > TICKS_OF_SILENCE * tk_ledger.tick_ns + tk_ledger.period_ns)
        check_mask(watch, paused);
    if (watch->masked) {
        tk_masked_visit(watch, paused);
    } else if (paused) {
        if (watch->tried_clock)
            close_perf(watch);
    } else if (tk_plan.perf_clock && tk_perf_ready() && !watch->tried_clock) {
        open_clock(watch);
    } else if (tk_plan.kernel && !watch->tried_kernel && kernel_ns > 2 * tk_ledger.tick_ns &&
               kernel_ns > (watch->cpu_ns - watch->first_cpu_ns) / KERNEL_SHARE) {
        open_kernel(watch);
    }
}

static void charge_rest(struct tk_watch *watch) {
    struct tk_account *account = lock(watch);
    account->sampling = false;
    account->debt_ns = tk_charge_rest(account, watch->cpu_ns);
    unlock(account);
}

void tk_clocks_restart_timer(struct tk_watch *watch) {
    if (!watch->has_timer)
        return;
    syscall(SYS_timer_delete, (long)watch->timer);
    tk_clocks_start_timer(watch);
}

void tk_clocks_close_account(struct tk_watch *watch, bool paused) {
    bool unclocked = tk_plan.sampling && watch->checked && !watch->masked && !watch->has_timer &&
                     !watch->clock.ring.header;
    /* A thread that has gone may have left its space, and its last stacks, to another. */
    if (tk_plan.sampling && !watch->masked && tk_read_clock(tk_cpu_clock(watch->tid)))
        charge_rest(watch);
    uint64_t charged_ns = stop_signals(watch);
    uint64_t rest_ns = watch->cpu_ns - TK_MIN(watch->cpu_ns, charged_ns);
    if (watch->masked)
        tk_masked_end(watch, paused);
    else if (unclocked && rest_ns > tk_ledger.tick_ns)
        tk_emit_loss(watch->thread_id, 0, rest_ns, TK_LOSS_NO_CLOCK);
    if (unclocked)
        __atomic_add_fetch(&tk_ledger.charged_ns, rest_ns, __ATOMIC_RELAXED);
    watch->remainder_ns = watch->masked || unclocked ? 0 : rest_ns;
    struct tk_account *account = lock(watch);
    struct tk_thread *thread = account->thread;
    __atomic_store_n(&account->tid, 0, __ATOMIC_RELAXED);
    report_losses(watch, account);
    tk_thread_release(thread);
}
