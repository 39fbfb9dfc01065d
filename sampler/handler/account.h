/* Each sampled thread's CPU time, and which sample it is charged to.
 *
 * Every thread has a CPU timer, which fires on the kernel's tick and is delivered on the way back
 * to user code. Most also have a perf clock, which fires at the rate asked but only in user code;
 * the periods that it skips are a debt, charged at the next tick that falls in the kernel. */
#ifndef TK_SAMPLER_HANDLER_ACCOUNT_H
#define TK_SAMPLER_HANDLER_ACCOUNT_H

#include "format/sample_records.h"
#include "sampler/handler/ring.h"
#include "sampler/handler/walker.h"

#include <signal.h>
#include <sys/types.h>
#include <time.h>

enum { TK_MAX_ACCOUNTS = 8192, TK_TIMER_MARK = 0x746b6974, TK_COUNTERS = 3 };

struct tk_account {
    pid_t tid;         /* 0 when the slot is free */
    uint32_t lock;     /* for the rest; the handler gives up when it is taken */
    bool has_switches; /* needs no lock */
    struct tk_thread *thread;
    uint32_t thread_id;
    bool sampling;
    bool newborn;     /* it has had no sample, and may take those of threads that ended with none */
    bool perf_silent; /* its perf clock is new, or the kernel is not scheduling it */
    uint64_t charged_ns; /* CPU time up to here is in a sample, or in the debt */
    uint64_t debt_ns, excess_ns, kernel_ns, user_ticks_ns;
    uint32_t silent_ticks; /* in user code, since the perf clock last fired */
    uint64_t lost_count, lost_ns;
    struct tk_walked last, last_in_kernel; /* recent stacks, in the thread's space */
    int32_t last_cpu;
    uint64_t totals[TK_SAMPLE_VALUE_COUNT];
    uint32_t has_totals;
    struct tk_ring clock;  /* has data when counters are read with it */
    struct tk_ring kernel; /* call chains */
};

extern struct tk_ledger {
    uint64_t period_ns, tick_ns;
    bool paused;
    uint64_t unsampled_ns; /* left by threads that have ended */
    uint64_t charged_ns;   /* all weights and losses, and time paused */
    uint32_t count;        /* of the slots ever used */
    struct tk_account accounts[TK_MAX_ACCOUNTS];
} tk_ledger;

/* The kernel's ids for a thread's CPU time: exact, or in whole ticks of user code. */
static inline clockid_t tk_cpu_clock(pid_t tid) {
    return (clockid_t)(~(unsigned)tid << 3 | 6);
}
static inline clockid_t tk_user_ticks_clock(pid_t tid) {
    return (clockid_t)(~(unsigned)tid << 3 | 5);
}

/* NULL if the calling thread, whose id this is, has none. */
struct tk_account *tk_account_of_caller(pid_t tid);
/* The calling thread's account, locked. NULL if it has none or the lock is taken. */
struct tk_account *tk_account_lock_own(pid_t tid);
bool tk_account_try_lock(struct tk_account *account);
void tk_account_unlock(struct tk_account *account);

/* The weight of a sample taken now, on the calling thread; 0 if none is due. */
uint64_t tk_charge_perf(struct tk_account *account);
uint64_t tk_charge_tick(struct tk_account *account, bool left_system_call, bool *in_kernel);
/* Charges the rest, up to this CPU time, as a thread or the recording ends: to the thread's last
 * stacks if it has any. Returns what is left over. */
uint64_t tk_charge_rest(struct tk_account *account, uint64_t cpu_ns);

/* Writes a sample in the thread's handler's buffer, or counts it as lost. */
void tk_account_emit(struct tk_account *account, const struct tk_sample *sample,
                     const struct tk_walked *stack);

/* Fills in what has been counted since the last call. */
void tk_read_values(struct tk_account *account, struct tk_sample *sample);

#endif
