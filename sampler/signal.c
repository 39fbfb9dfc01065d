#include "sampler/signal.h"

#include "runtime/emit.h"
#include "runtime/sanitizers.h"
#include "sampler/handler/handler.h"
#include "sampler/handler/space.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* sigaction under a name that sanitizers leave alone: ThreadSanitizer would hold each signal back
 * until the thread next called it. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

enum { HANDLER_STACK_USE = 2048, HOSTS_STACK_USE = 8192, USUAL_SIGNAL_FRAME = 5120 };

static struct sigaction hosts_action;
static bool unmasking;   /* keep the signal out of masks that block everything */
static bool small_stack; /* some thread may have a signal stack too small for one more frame */
static __thread bool stack_hook_reached;

static bool load(const bool *flag) {
    return __atomic_load_n(flag, __ATOMIC_RELAXED);
}

static size_t frame_size(void) {
    size_t size = getauxval(AT_MINSIGSTKSZ);
    return size ? size : USUAL_SIGNAL_FRAME;
}

static bool is_ours(const struct sigaction *action) {
    return action->sa_sigaction == tk_handle_signal;
}

static bool is_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

bool tk_signal_keep(void) {
    struct sigaction action = {.sa_sigaction = tk_handle_signal, .sa_flags = SA_SIGINFO}, old;
    if (__sigaction(TK_SAMPLE_SIGNAL, NULL, &old) != 0 || is_ours(&old))
        return false;
    hosts_action = old;
    __atomic_store_n(&tk_handler_settings.hosts_handler, is_handler(&old) ? old.sa_sigaction : NULL,
                     __ATOMIC_RELAXED);
    /* A host that handles the signal may rely on blocking it. */
    __atomic_store_n(&unmasking, !is_handler(&old), __ATOMIC_RELAXED);
    action.sa_flags |= is_handler(&old) ? old.sa_flags & (SA_RESTART | SA_ONSTACK) : SA_RESTART;
    action.sa_flags |= load(&tk_handler_settings.own_stacks) ? SA_ONSTACK : 0;
    sigfillset(&action.sa_mask);
    return __sigaction(TK_SAMPLE_SIGNAL, &action, NULL) == 0;
}

/* Signal stacks are safe to ask for only if the host's own pass through this copy's hook. */
static bool sees_signal_stacks(void) {
    tk_stack_function *global = (tk_stack_function *)dlsym(RTLD_DEFAULT, "sigaltstack");
    stack_t old;
    stack_hook_reached = false;
    if (global)
        global(NULL, &old);
    else
        dlerror();
    return stack_hook_reached;
}

void tk_signal_install(void) {
    tk_handler_settings.snapshot_only = tk_has_thread_sanitizer();
    /* AddressSanitizer unmaps whatever signal stack it finds as a thread ends. */
    __atomic_store_n(&tk_handler_settings.own_stacks,
                     !tk_has_sanitizer() && !load(&small_stack) && sees_signal_stacks(),
                     __ATOMIC_RELAXED);
    tk_signal_keep();
}

void tk_signal_remove(void) {
    struct sigaction current;
    __atomic_store_n(&unmasking, false, __ATOMIC_RELAXED);
    __atomic_store_n(&tk_handler_settings.own_stacks, false, __ATOMIC_RELAXED);
    if (__sigaction(TK_SAMPLE_SIGNAL, NULL, &current) == 0 && is_ours(&current))
        __sigaction(TK_SAMPLE_SIGNAL, &hosts_action, NULL);
}

void tk_signal_prepare_thread(void) {
    struct tk_space *space = tk_space();
    stack_t current;
    if (space && load(&tk_handler_settings.own_stacks) &&
        syscall(SYS_sigaltstack, NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        syscall(SYS_sigaltstack, &space->signal_stack, NULL);
    uint64_t mask = UINT64_C(1) << (TK_SAMPLE_SIGNAL - 1);
    if (load(&unmasking))
        syscall(SYS_rt_sigprocmask, (long)SIG_UNBLOCK, &mask, NULL, sizeof mask);
}

int tk_signal_set_mask(tk_mask_function *next, int how, const sigset_t *set, sigset_t *old) {
    /* A host that names the signal means it; one that blocks SIGXCPU too has filled the set. */
    if (!load(&unmasking) || !set || how == SIG_UNBLOCK || !sigismember(set, TK_SAMPLE_SIGNAL) ||
        !sigismember(set, SIGXCPU) || tk_is_busy())
        return next(how, set, old);
    sigset_t rest = *set;
    sigdelset(&rest, TK_SAMPLE_SIGNAL);
    return next(how, &rest, old);
}

static bool is_smaller(const stack_t *stack, size_t size) {
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size < size;
}

static stack_t as_host_sees(const struct tk_space *space, stack_t real) {
    if (!space || real.ss_sp != space->signal_stack.ss_sp)
        return real;
    stack_t seen = space->hosts_signal_stack;
    seen.ss_flags |= seen.ss_flags & SS_DISABLE ? 0 : real.ss_flags & SS_ONSTACK;
    return seen;
}

/* Where the host sets no stack, or one with no room for a sample inside its own handler, ours
 * stands in. */
static void note_stack(tk_stack_function *next, struct tk_space *space, const stack_t *wanted,
                       bool replacing) {
    bool cramped = is_smaller(wanted, 2 * frame_size() + HANDLER_STACK_USE + HOSTS_STACK_USE);
    if (space)
        space->hosts_signal_stack = cramped ? *wanted : (stack_t){.ss_flags = SS_DISABLE};
    if (space && replacing && (cramped || wanted->ss_flags & SS_DISABLE))
        next(&space->signal_stack, NULL);
    else if (is_smaller(wanted, frame_size() + HANDLER_STACK_USE))
        __atomic_store_n(&small_stack, true, __ATOMIC_RELAXED);
}

int tk_signal_set_stack(tk_stack_function *next, const stack_t *stack, stack_t *old) {
    stack_hook_reached = true;
    bool replacing = load(&tk_handler_settings.own_stacks);
    struct tk_space *space = replacing && stack ? tk_space() : tk_own_space;
    const stack_t wanted = stack ? *stack : (stack_t){0};
    /* No sample may come between the host's stack being set and ours replacing it. */
    uint64_t ours = UINT64_C(1) << (TK_SAMPLE_SIGNAL - 1), mask;
    syscall(SYS_rt_sigprocmask, (long)SIG_BLOCK, &ours, &mask, sizeof mask);
    stack_t before;
    int result = next(stack, &before);
    if (result == 0 && old)
        *old = as_host_sees(space, before);
    if (result == 0 && stack)
        note_stack(next, space, &wanted, replacing);
    syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, &mask, NULL, sizeof mask);
    return result;
}
