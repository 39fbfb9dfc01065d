#include "sampler/clocks/threads.h"

#include "base/map.h"
#include "base/os.h"
#include "runtime/emit.h"
#include "runtime/sanitizers.h"
#include "runtime/source.h"
#include "sampler/clocks/plan.h"
#include "sampler/clocks/watch.h"
#include "sampler/handler/snapshot.h"
#include "sampler/proc.h"
#include "sampler/signal.h"

#include <unistd.h>

enum { ROUND_NS = 20000000, COARSE_ROUND_NS = 10000000, BUSY_ROUND_NS = 1000000 };
enum { BUSY_ROUNDS = 100, ROUNDS_PER_SEARCH = 50, ADOPTIONS_PER_WAKE = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tk_watch watches[TK_MAX_ACCOUNTS];

/* Under the lock. */
static struct roster {
    bool open;
    struct tk_map slots; /* by tid: the slot plus one */
    TK_ARRAY(uint32_t) spare;
    unsigned adoptions;
} roster;

/* The worker's, but for `urgent` and `pauses`. */
static struct rounds {
    uint64_t next, count;
    unsigned busy; /* rounds left at the fast pace */
    bool urgent, searched, was_ready;
    uint32_t pauses, pauses_seen;
    TK_ARRAY(pid_t) own;
    uint64_t cpu_before_ns; /* the host's, when the recording began */
} rounds;

static bool is_paused(void) {
    return __atomic_load_n(&tk_ledger.paused, __ATOMIC_RELAXED);
}

static void hurry(void) {
    __atomic_store_n(&rounds.urgent, true, __ATOMIC_RELAXED);
    tk_wake_worker();
}

static struct tk_watch *add(pid_t tid, struct tk_thread *thread, bool newborn) {
    uint32_t slot = roster.spare.count ? tk_last(&roster.spare) : tk_ledger.count;
    if (slot == TK_MAX_ACCOUNTS || !tk_map_put(&roster.slots, (uint64_t)tid, slot + 1))
        return NULL;
    if (roster.spare.count)
        roster.spare.count--;
    else
        __atomic_store_n(&tk_ledger.count, slot + 1, __ATOMIC_RELEASE);
    struct tk_watch *watch = &watches[slot];
    memset(&watch->tid, 0, sizeof *watch - offsetof(struct tk_watch, tid));
    watch->tid = tid;
    watch->thread_id = tk_thread_id_of(thread);
    watch->account = &tk_ledger.accounts[slot];
    tk_clocks_open_account(watch, thread, newborn);
    return watch;
}

/* False if it is one of tracekit's own. */
static bool adopt(pid_t tid, bool newborn, bool takes_signal) {
    pthread_mutex_lock(&lock);
    bool wanted = roster.open && !tk_map_get(&roster.slots, (uint64_t)tid);
    struct tk_thread *thread = wanted ? tk_thread_hold(tid) : NULL;
    struct tk_watch *watch = thread ? add(tid, thread, newborn) : NULL;
    if (watch) {
        if (takes_signal && tk_plan.sampling)
            tk_clocks_start_timer(watch);
        /* Release: pairs with the worker's load, after which the watch is the worker's. */
        __atomic_store_n(&watch->live, true, __ATOMIC_RELEASE);
        if (++roster.adoptions % ADOPTIONS_PER_WAKE == 0)
            hurry();
    } else if (thread) {
        tk_thread_release(thread);
    }
    pthread_mutex_unlock(&lock);
    return !wanted || thread;
}

bool tk_watch_caller(bool newborn) {
    return adopt(gettid(), newborn, true);
}

void tk_watch_caller_exits(void) {
    struct tk_account *account = tk_account_lock_own(gettid());
    if (!account)
        return;
    tk_order_acquire(account);
    if (account->sampling)
        __atomic_add_fetch(&tk_ledger.unsampled_ns,
                           tk_charge_rest(account, tk_read_clock(CLOCK_THREAD_CPUTIME_ID)),
                           __ATOMIC_RELAXED);

    tk_order_release(account);
    tk_account_unlock(account);
}

static void let_go(struct tk_watch *watch) {
    tk_wall_end(watch);
    tk_switches_close(watch);
    tk_clocks_close_account(watch, is_paused());
    __atomic_store_n(&watch->live, false, __ATOMIC_RELAXED);
    pthread_mutex_lock(&lock);
    tk_map_remove(&roster.slots, (uint64_t)watch->tid);
    (void)tk_push(&roster.spare, (uint32_t)(watch - watches));
    pthread_mutex_unlock(&lock);
}

static void consider(pid_t tid) {
    if (!adopt(tid, rounds.searched, false))
        (void)tk_push(&rounds.own, tid);
}

static void search(void) {
    pthread_mutex_lock(&lock);
    size_t known = roster.slots.count + rounds.own.count;
    pthread_mutex_unlock(&lock);
    if (rounds.count++ % ROUNDS_PER_SEARCH && tk_task_count() == known)
        return;
    rounds.own.count = 0;
    tk_each_task(consider);
    rounds.searched = true;
}

#define EACH_WATCH(watch)                                                                    \
    for (struct tk_watch * (watch) = watches;                                                \
         (watch) < watches + __atomic_load_n(&tk_ledger.count, __ATOMIC_ACQUIRE); (watch)++) \
        if (__atomic_load_n(&(watch)->live, __ATOMIC_ACQUIRE))

static void visit(struct tk_watch *watch, bool paused, bool pause_changed) {
    uint64_t cpu_ns = tk_read_clock(tk_cpu_clock(watch->tid));
    /* A time that has gone back belongs to a new thread with the old one's id. */
    if (cpu_ns < watch->cpu_ns || (!cpu_ns && tgkill(getpid(), watch->tid, 0) != 0)) {
        let_go(watch);
        return;
    }
    bool ran = cpu_ns != watch->cpu_ns;
    watch->cpu_ns = cpu_ns;
    if (pause_changed) {
        tk_switches_close(watch);
        tk_wall_end(watch);
    }
    if (tk_plan.sampling)
        tk_clocks_visit(watch, ran, paused);
    if (tk_switches_visit(watch, paused))
        rounds.busy = BUSY_ROUNDS;
}

static void do_round(void) {
    uint32_t pauses = __atomic_load_n(&rounds.pauses, __ATOMIC_ACQUIRE);
    if (tk_plan.sampling && tk_signal_keep()) {
        EACH_WATCH(watch)
        tk_clocks_restart_timer(watch);
    }
    search();
    EACH_WATCH(watch)
    visit(watch, is_paused(), pauses != rounds.pauses_seen);
    rounds.pauses_seen = pauses;
    if (tk_finish_in_use())
        tk_finish_prepare();
}

uint64_t tk_watch_work(uint64_t now) {
    bool ready = tk_perf_ready();
    if (__atomic_exchange_n(&rounds.urgent, false, __ATOMIC_RELAXED) || now >= rounds.next ||
        ready != rounds.was_ready) {
        rounds.was_ready = ready;
        rounds.busy -= rounds.busy > 0;
        do_round();
        uint64_t end = tk_monotonic_ns();
        uint64_t gap = rounds.busy ? BUSY_ROUND_NS : ready ? ROUND_NS : COARSE_ROUND_NS;
        /* With very many threads, rounds are spaced to take a small part of one core. */
        rounds.next = end + TK_MAX(gap, TK_MIN(4 * (end - now), ROUND_NS));
    }
    uint64_t next = rounds.next;
    if (tk_plan.wall && !is_paused()) {
        EACH_WATCH(watch) {
            uint64_t look = tk_wall_visit(watch, now);
            next = TK_MIN(next, look);
        }
    }
    return next;
}

void tk_watch_pause(bool paused) {
    __atomic_store_n(&tk_ledger.paused, paused, __ATOMIC_RELAXED);
    __atomic_add_fetch(&rounds.pauses, 1, __ATOMIC_RELEASE);
    hurry();
}

static uint64_t hosts_cpu_ns(void) {
    uint64_t own = 0;
    TK_EACH (tid, &rounds.own)
        own += tk_read_clock(tk_cpu_clock(*tid));
    return tk_read_clock(CLOCK_PROCESS_CPUTIME_ID) - own;
}

void tk_watch_begin(void) {
    tk_switches_reset();
    __atomic_store_n(&tk_ledger.paused, false, __ATOMIC_RELAXED);
    tk_ledger.charged_ns = tk_ledger.unsampled_ns = 0;
    rounds = (struct rounds){.cpu_before_ns = tk_read_clock(CLOCK_PROCESS_CPUTIME_ID)};
    pthread_mutex_lock(&lock);
    roster.open = true;
    pthread_mutex_unlock(&lock);
}

/* What is missing from the total ran on threads that came and went unseen. Every thread leaves a
 * little after its last sample, which is no loss. */
static void report_missing(uint64_t remainders_ns) {
    int64_t total = (int64_t)(hosts_cpu_ns() - rounds.cpu_before_ns);
    int64_t missing =
        total - (int64_t)(__atomic_load_n(&tk_ledger.charged_ns, __ATOMIC_RELAXED) + remainders_ns);
    if (missing > total / 40 &&
        missing > 8 * (int64_t)TK_MAX(tk_ledger.tick_ns, tk_ledger.period_ns))
        tk_emit_loss(0, 0, (uint64_t)missing, TK_LOSS_SHORT_THREAD);
}

void tk_watch_end(void) {
    rounds.count = 0;
    search();
    pthread_mutex_lock(&lock);
    roster.open = false;
    pthread_mutex_unlock(&lock);
    uint64_t remainders_ns = 0;
    EACH_WATCH(watch) {
        watch->cpu_ns = TK_MAX(watch->cpu_ns, tk_read_clock(tk_cpu_clock(watch->tid)));
        if (!tk_perf_ready())
            tk_switches_visit(watch, is_paused());
        let_go(watch);
        remainders_ns += watch->remainder_ns;
    }
    if (tk_plan.sampling)
        report_missing(remainders_ns);
    pthread_mutex_lock(&lock);
    tk_map_free(&roster.slots);
    tk_array_free(&roster.spare);
    __atomic_store_n(&tk_ledger.count, 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    tk_array_free(&rounds.own);
}

void tk_watch_before_fork(void) {
    pthread_mutex_lock(&lock);
}

/* A child inherits neither timers nor rings. */
void tk_watch_after_fork(bool in_child) {
    if (in_child) {
        memset(watches, 0, tk_ledger.count * sizeof *watches);
        memset(tk_ledger.accounts, 0, tk_ledger.count * sizeof *tk_ledger.accounts);
        tk_ledger.count = 0;
        tk_map_free(&roster.slots);
        tk_array_free(&roster.spare);
        roster.open = false;
    }
    pthread_mutex_unlock(&lock);
}
