#include "sampler/handler/account.h"

#include "runtime/source.h"
#include "sampler/handler/snapshot.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TICKS_OF_DEBT = 16, TICKS_OF_SILENCE = 3, TICKS_INHERITED = 16 };

struct tk_ledger tk_ledger;

bool tk_account_try_lock(struct tk_account *account) {
    return !__atomic_exchange_n(&account->lock, 1, __ATOMIC_ACQUIRE);
}

void tk_account_unlock(struct tk_account *account) {
    __atomic_store_n(&account->lock, 0, __ATOMIC_RELEASE);
}

static bool belongs_to(const struct tk_account *account, pid_t tid) {
    return account && __atomic_load_n(&account->tid, __ATOMIC_RELAXED) == tid;
}

struct tk_account *tk_account_of_caller(pid_t tid) {
    static __thread struct tk_account *own;
    struct tk_account *account = own;
    uint32_t count = __atomic_load_n(&tk_ledger.count, __ATOMIC_RELAXED);
    while (!belongs_to(account, tid) && count)
        account = &tk_ledger.accounts[--count];
    return own = belongs_to(account, tid) ? account : NULL;
}

struct tk_account *tk_account_lock_own(pid_t tid) {
    struct tk_account *account = tk_account_of_caller(tid);
    if (!account || !tk_account_try_lock(account))
        return NULL;
    if (belongs_to(account, tid))
        return account;
    tk_account_unlock(account);
    return NULL;
}

static uint64_t uncharged(const struct tk_account *account) {
    uint64_t now = tk_read_clock(CLOCK_THREAD_CPUTIME_ID);
    return now > account->charged_ns ? now - account->charged_ns : 0;
}

static uint64_t take_debt(struct tk_account *account) {
    uint64_t debt = account->debt_ns;
    account->debt_ns = 0;
    return debt;
}

/* A sample is as likely to fall in any moment of any short thread, so the one that it finds stands
 * for those that it missed. Its own time goes to the next, lest late moments weigh more. */
static uint64_t with_inheritance(struct tk_account *account, uint64_t own) {
    if (!account->newborn)
        return own;
    account->newborn = false;
    uint64_t *pool = &tk_ledger.unsampled_ns, before = __atomic_load_n(pool, __ATOMIC_RELAXED);
    uint64_t most = TICKS_INHERITED * TK_MAX(tk_ledger.tick_ns, tk_ledger.period_ns), weight;
    do {
        weight = before > own ? TK_MIN(before, most) : before + own;
    } while (!__atomic_compare_exchange_n(pool, &before, before + own - weight, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return weight;
}

/* It reads no clock. Besides its cost, reading CPU time lets the scheduler switch threads between
 * ticks, and on a busy machine the ticks would then keep missing this one. */
uint64_t tk_charge_perf(struct tk_account *account) {
    uint64_t due = tk_ledger.period_ns;
    if (account->perf_silent) {
        account->user_ticks_ns = tk_read_clock(tk_user_ticks_clock(0));
        due = uncharged(account);
    }
    uint64_t refund = TK_MIN(account->excess_ns, due / 2);
    account->excess_ns -= refund;
    account->charged_ns += due - refund;
    account->perf_silent = false;
    account->silent_ticks = 0;
    return with_inheritance(account, due - refund);
}

/* Whole periods that the perf clock skipped become debt. It may also run ahead, since it counts
 * time that a hypervisor took. */
static void settle(struct tk_account *account) {
    uint64_t now = tk_read_clock(CLOCK_THREAD_CPUTIME_ID);
    uint64_t paid = account->charged_ns - account->debt_ns, due = now - TK_MIN(now, paid);
    account->excess_ns = paid - TK_MIN(now, paid);
    account->debt_ns = due - due % tk_ledger.period_ns;
    account->charged_ns = paid + account->debt_ns;
}

static uint64_t charge_beside_perf(struct tk_account *account, bool left_system_call,
                                   bool *in_kernel) {
    uint64_t period = tk_ledger.period_ns, tick = tk_ledger.tick_ns;
    uint64_t user_ticks = tk_read_clock(tk_user_ticks_clock(0));
    *in_kernel = left_system_call || user_ticks == account->user_ticks_ns;
    account->user_ticks_ns = user_ticks;
    settle(account);
    if (*in_kernel) {
        account->kernel_ns += account->debt_ns;
        account->silent_ticks = 0;
        return take_debt(account);
    }
    account->perf_silent = ++account->silent_ticks > TICKS_OF_SILENCE + 2 * period / tick;
    /* Work that keeps in step with the tick may never be in the kernel when it comes. */
    return account->debt_ns > TICKS_OF_DEBT * TK_MAX(tick, period) ? take_debt(account) : 0;
}

uint64_t tk_charge_tick(struct tk_account *account, bool left_system_call, bool *in_kernel) {
    *in_kernel = false;
    if (account->clock.header && !account->perf_silent)
        return charge_beside_perf(account, left_system_call, in_kernel);
    uint64_t due = uncharged(account);
    uint64_t pool =
        account->newborn ? __atomic_load_n(&tk_ledger.unsampled_ns, __ATOMIC_RELAXED) : 0;
    if (due + pool + tk_ledger.tick_ns / 2 < tk_ledger.period_ns)
        return 0;
    account->charged_ns += due;
    return with_inheritance(account, due) + take_debt(account);
}

void tk_account_emit(struct tk_account *account, const struct tk_sample *sample,
                     const struct tk_walked *stack) {
    uint64_t fields[TK_SAMPLE_FIELDS];
    tk_encode_sample(sample, fields);
    bool cut = stack->end != TK_STEP_END || stack->count > TK_MAX_STACK_FRAMES;
    const struct tk_record record = {.kind = TK_RECORD_SAMPLE,
                                     .field_count = TK_SAMPLE_FIELDS,
                                     .stack_flags = cut ? TK_STACK_CUT : 0,
                                     .fields = fields,
                                     .frame_count = TK_MIN(stack->count, TK_MAX_STACK_FRAMES),
                                     .frames = stack->frames};
    if (!tk_emit_from_handler(account->thread, &record)) {
        account->lost_count++;
        account->lost_ns += sample->weight_ns;
    }
}

static uint64_t charge_to(struct tk_account *account, const struct tk_walked *stack, uint64_t ns) {
    if (!ns || !stack->count)
        return ns;
    __atomic_add_fetch(&tk_ledger.charged_ns, ns, __ATOMIC_RELAXED);
    tk_account_emit(account, &(struct tk_sample){.weight_ns = ns, .cpu = account->last_cpu}, stack);
    return 0;
}

uint64_t tk_charge_rest(struct tk_account *account, uint64_t cpu_ns) {
    uint64_t due = cpu_ns - TK_MIN(cpu_ns, account->charged_ns), debt = take_debt(account);
    account->charged_ns += due;
    if (__atomic_load_n(&tk_ledger.paused, __ATOMIC_RELAXED)) {
        __atomic_add_fetch(&tk_ledger.charged_ns, due + debt, __ATOMIC_RELAXED);
        return 0;
    }
    if (account->clock.header && !account->perf_silent) {
        debt += due - due % tk_ledger.period_ns;
        due %= tk_ledger.period_ns;
    }
    /* After a long silence, the last stack says nothing of where the thread has been. */
    if (due > TICKS_OF_SILENCE * tk_ledger.tick_ns + 2 * tk_ledger.period_ns)
        return due + debt;
    return charge_to(account, &account->last,
                     due + charge_to(account, &account->last_in_kernel, debt));
}

static void take_value(struct tk_account *account, struct tk_sample *sample, unsigned value,
                       uint64_t total) {
    sample->available |= account->has_totals & 1u << value;
    sample->values[value] = total - account->totals[value];
    account->totals[value] = total;
    account->has_totals |= 1u << value;
}

void tk_read_values(struct tk_account *account, struct tk_sample *sample) {
    struct rusage usage;
    if (syscall(SYS_getrusage, (long)RUSAGE_THREAD, &usage) == 0)
        take_value(account, sample, TK_SAMPLE_PAGE_FAULTS,
                   (uint64_t)(usage.ru_minflt + usage.ru_majflt));
    struct tk_ring *ring = &account->clock;
    if (!ring->size)
        return;
    /* A record holds the size of the group, the clock's own count, and then the counters'. */
    uint64_t head = tk_ring_head(ring), newest = head;
    TK_RING_EACH(at, ring, head)
    newest = tk_ring_record(ring, at).type == PERF_RECORD_SAMPLE ? at : newest;
    uint64_t count = newest == head ? 0 : tk_ring_word(ring, newest, 1) - 1;
    for (unsigned i = 0; i < TK_MIN(count, TK_COUNTERS); i++)
        take_value(account, sample, TK_SAMPLE_CYCLES + i, tk_ring_word(ring, newest, 3 + i));
    tk_ring_consume(ring, head);
}
