#include "control/recording.h"

#include "base/log.h"
#include "base/os.h"
#include "control/copies.h"
#include "control/environment.h"
#include "control/finish.h"
#include "control/signal_exit.h"
#include "runtime/collector.h"
#include "runtime/core.h"
#include "runtime/pool.h"
#include "runtime/sanitizers.h"
#include "runtime/sites.h"
#include "sampler/sampler.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>
#include <urcu/urcu-bp.h>

/* A child that is going to call exec has done so before it has run this much, or lived this long,
 * and never starts a recording. */
enum { CHILD_CPU_NS = 5000000, CHILD_POLL_NS = 5000000, CHILD_POLLS = 200 };

int __cxa_atexit(void (*run)(void *), void *argument, void *module);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    enum { STOPPED, RUNNING, FORKED } state; /* FORKED: it will start at the child's first event */
    bool sampler_on, paused, exiting;
    pid_t owner;              /* the process that has recorded, if any has */
    tracekit_options options; /* its path is ours, and is the profile's */
    char *export_path;
    enum tk_role role;

} now;

static __thread int saved_cancellation, saved_errno;

static void enter(void) {
    int error = errno;
    tk_busy_begin();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_cancellation);
    pthread_mutex_lock(&lock);
    saved_errno = error;
}

static void leave(void) {
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(saved_cancellation, NULL);
    tk_busy_end();
    errno = saved_errno;
}

static void stop_after_failure(void *unused) {
    (void)unused;
    enter();
    bool failed = now.state == RUNNING && !tracekit_gate_();
    leave();
    if (failed)
        tk_recording_stop();
}

static void on_failure(void) {
    tk_spawn_detached(stop_after_failure);
}

static bool start(enum tk_role role, const char *how, tracekit_error *error) {
    TK_STORE(now.state, STOPPED);
    now.owner = getpid();
    now.role = role;
    tk_copies_pin_self();
    tk_own_core.shared->hooks = &tk_sampler_hooks;
    if (!tk_collector_start(&now.options, role, &tk_sampler_hooks, on_failure, error))
        return false;
    TK_STORE(now.state, RUNNING);
    tk_describe_run(&now.options, how);
    tk_gate_set(now.paused ? TK_GATE_PAUSED : TK_GATE_OPEN);

    tk_sampler_start(&now.options);
    now.sampler_on = true;
    if (now.paused)
        tk_sampler_pause(true);
    return true;
}

/* The gate stays shut meanwhile, so other threads record nothing until there is somewhere for it.
 */
static void start_in_child(void) {
    tracekit_error error;
    if (now.state != FORKED)
        return;
    tk_gate_set(TK_GATE_CLOSED);
    __atomic_store_n(&tk_own_core.shared->start_on_demand, NULL, __ATOMIC_RELEASE);
    if (!start(TK_ROLE_CHILD, "fork", &error))
        tk_log("%s. This process is not recorded.", error.message);
}

static void start_on_demand(void) {
    enter();
    start_in_child();
    leave();
}

static void cancel_start_on_demand(void) {
    if (now.state != FORKED)
        return;
    tk_gate_set(TK_GATE_CLOSED);
    __atomic_store_n(&tk_own_core.shared->start_on_demand, NULL, __ATOMIC_RELEASE);
    TK_STORE(now.state, STOPPED);
}

bool tk_recording_start(const tracekit_options *options, enum tk_role role, const char *how,
                        tracekit_error *error) {
    if (tk_is_raw_fork())
        return tk_fail(error, "cannot record in a process that was made without fork()");
    enter();
    cancel_start_on_demand();
    bool started = false;
    if (now.state == RUNNING) {
        tk_fail(error, "already recording to %s", tk_collector_path());
    } else if (now.exiting) {
        tk_fail(error, "cannot start recording while the process exits");
    } else {
        free((void *)now.options.path);
        free(now.export_path);
        now.options = *options;
        now.options.path = tk_profile_path(options->path, &now.export_path);
        now.paused = false;
        started = now.options.path
                      ? start(role, how, error)
                      : tk_fail(error, "cannot write %s: %s",
                                options->path ? options->path : "a profile", strerror(errno));
    }
    leave();
    return started;
}

static void stop_clocks(void) {
    if (now.sampler_on)
        tk_sampler_stop_clocks();
    now.sampler_on = false;
}

void tk_recording_stop(void) {
    if (tk_is_raw_fork())
        return;
    enter();
    cancel_start_on_demand();
    if (now.state == RUNNING) {
        TK_STORE(now.state, STOPPED);
        stop_clocks();
        tk_collector_seal();
        tk_sampler_finish();
        char *path = strdup(tk_collector_path());
        if (tk_collector_stop() && path)
            tk_announce_profile(path, now.role != TK_ROLE_CHILD ? now.export_path : NULL);
        free(path);
    }
    leave();
}

void tk_recording_pause(bool paused) {
    if (tk_is_raw_fork())
        return;
    enter();
    start_in_child();
    if (now.state == RUNNING && now.paused != paused && tracekit_gate_()) {
        now.paused = paused;
        /* The two records enclose all the time for which the gate was shut. */
        if (!paused)
            tk_gate_set(TK_GATE_OPEN);
        tk_emit(&(struct tk_record){.kind = TK_RECORD_PAUSE, TK_FIELDS(paused)});
        if (paused)
            tk_gate_set(TK_GATE_PAUSED);
        if (now.sampler_on)
            tk_sampler_pause(paused);
    }
    leave();
}

char *tk_recording_path(bool in_file, tracekit_error *error) {
    char *path = NULL;
    bool recording = false;
    if (!tk_is_raw_fork()) {
        enter();
        start_in_child();
        recording = now.state == RUNNING;
        if (recording && (in_file || !tk_pool_is_shared()))
            tk_collector_flush();
        path = recording ? strdup(tk_collector_path()) : NULL;
        leave();
    }
    if (!path)
        tk_fail(error,
                recording ? "out of memory"
                          : "nothing is being recorded; set TRACEKIT_OUT or call tracekit_start()");
    return path;
}

static void before_fork(void) {
    enter();
    tk_sampler_before_fork();
    urcu_bp_before_fork();
    tk_sites_lock();
    tk_threads_before_fork();
    tk_gate_lock();
}

static void after_fork(bool in_child) {
    tk_gate_unlock();
    tk_threads_after_fork(in_child);
    tk_sites_unlock();
    if (in_child) {
        urcu_bp_after_fork_child();
        tk_gate_set(TK_GATE_CLOSED);
        tk_collector_forget();
    } else {
        urcu_bp_after_fork_parent();
    }
    tk_sampler_after_fork(in_child);
}

static void after_fork_in_parent(void) {
    after_fork(false);
    leave();
}

/* A child with no macros has no first event, so where sampling is on, a thread starts its
 * recording. */
static void start_after_delay(void *unused) {
    (void)unused;
    struct timespec used = {0};
    for (int polls = 0; polls < CHILD_POLLS && !used.tv_sec && used.tv_nsec < CHILD_CPU_NS;
         polls++) {
        nanosleep(&(struct timespec){.tv_nsec = CHILD_POLL_NS}, NULL);
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    }
    start_on_demand();
}

static void after_fork_in_child(void) {
    /* ThreadSanitizer ends a forked child that starts a thread. */
    bool inherits =
        now.state != STOPPED && tracekit_gate_() && !now.exiting && !tk_has_thread_sanitizer();
    after_fork(true);
    TK_STORE(now.state, inherits ? FORKED : STOPPED);
    now.sampler_on = false;
    now.owner = 0;
    if (inherits) {
        tk_own_core.shared->start_on_demand = start_on_demand;
        tk_gate_set(now.paused ? TK_GATE_PAUSED : TK_GATE_OPEN);
        if (now.options.sample_hz)
            tk_spawn_detached(start_after_delay);
    }
    leave();
}

void tk_recording_load(void) {
    tk_threads_init();
    /* An allocator registers its fork handlers at its first use, and ours must run inside them. */
    void *volatile block = malloc(1);
    free(block);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void finish_at_exit(void *unused) {
    (void)unused;
    tk_recording_stop();
    tk_pool_unlink();
}

/* A copy that has recorded is pinned, so for it this is the process's exit. The clocks stop here;
 * the rest waits until every library's destructors have run. An exit from a signal handler that
 * interrupted tracekit leaves the profile as any other death does. */
void tk_recording_unload(void) {
    if (tk_is_raw_fork() || tk_is_busy())
        return;
    if (TK_LOAD(now.state) == RUNNING && tk_is_in_signal_handler()) {
        tk_finish_elsewhere(finish_at_exit);
        return;
    }
    enter();
    now.exiting = true;
    cancel_start_on_demand();
    bool has_recorded = now.owner == getpid();
    if (has_recorded)
        stop_clocks();
    else
        tk_threads_unload();
    leave();
    if (has_recorded && __cxa_atexit(finish_at_exit, NULL, NULL) != 0)
        finish_at_exit(NULL);
}
