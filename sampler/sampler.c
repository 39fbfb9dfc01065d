#include "sampler/sampler.h"

#include "base/log.h"
#include "sampler/clocks/plan.h"
#include "sampler/clocks/threads.h"
#include "sampler/clocks/watch.h"
#include "sampler/handler/space.h"
#include "sampler/signal.h"
#include "sampler/stacks/calls.h"
#include "sampler/stacks/libraries.h"
#include "sampler/stacks/modules.h"
#include "sampler/stacks/names.h"
#include "sampler/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

/* The kernel keeps at least this much below the first stack free of other mappings. */
enum { STACK_GAP = 128 << 20 };

extern void *__libc_stack_end;

static bool holds_loader_use;

const struct tk_source_hooks tk_sampler_hooks = {
    .finish_stack = tk_calls_complete,
    .frames_seen = tk_names_frames_seen,
    .thread_exit = tk_watch_caller_exits,
    .frame_marked = tk_switches_frame_marked,
    .emit_with_stack = tk_calls_emit,
};

static void learn_of_process(void) {
    static bool known;
    if (known)
        return;
    known = true;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    uint64_t high = ((uintptr_t)__libc_stack_end | (TK_SMALLEST_PAGE - 1)) + 1;
    tk_first_stack = (struct tk_stack_range){high - TK_MIN(limit.rlim_cur, STACK_GAP), high};
    void *find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
    if (!find_object)
        dlerror(); /* the host must not find our error */
    tk_shared_code.find_object = (int (*)(uint64_t, struct tk_found_object *))find_object;
}

void tk_sampler_start(const tracekit_options *options) {
    learn_of_process();
    tk_plan_make(options);
    if (tk_plan.sampling) {
        /* Here and not on the worker, which a caller that holds the loader's lock would block. */
        tk_libraries_load();
        tk_signal_install();
    }
    if (!tk_worker_start()) {
        tk_log("cannot start the sampler's threads: %s. Sampling is off.", strerror(errno));
        tk_signal_remove();
    } else if (tk_watch_caller(false) && tk_plan.sampling) {
        tk_signal_prepare_thread();
    }
}

void tk_sampler_pause(bool paused) {
    tk_watch_pause(paused);
}

void tk_sampler_stop_clocks(void) {
    tk_worker_stop_clocks();
    tk_signal_remove();
}

void tk_sampler_finish(void) {
    tk_worker_finish();
}

void tk_sampler_before_fork(void) {
    /* The worker may be waiting for a loader's lock that the forking thread holds. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    holds_loader_use = pthread_mutex_timedlock(&tk_loader_use, &deadline) == 0;
    tk_watch_before_fork();
}

void tk_sampler_after_fork(bool in_child) {
    tk_watch_after_fork(in_child);
    if (holds_loader_use)
        pthread_mutex_unlock(&tk_loader_use);
    if (in_child)
        tk_worker_forget();
}
