/* The C library functions that tracekit stands in front of (docs/sampling.md). They are weak, so a
 * host's or a sanitizer's own definitions win, and the sampler works without any of them. */
#include "runtime/emit.h"
#include "runtime/sanitizers.h"
#include "sampler/clocks/threads.h"
#include "sampler/signal.h"
#include "sampler/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define HOOK __attribute__((weak, visibility("default")))

typedef int create_function(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
typedef int close_function(void *);

/* A program linked with -static has no loader to ask, but has these. Naming thrd_create and dlopen
 * makes the linker bring them in. */
extern create_function __pthread_create __attribute__((weak));
extern close_function __dlclose __attribute__((weak));
__attribute__((used)) static void (*const linked_in[])(void) = {(void (*)(void))thrd_create,
                                                                (void (*)(void))dlopen};

static int mask_by_system_call(int how, const sigset_t *set, sigset_t *old) {
    int error = errno;
    int result = syscall(SYS_rt_sigprocmask, (long)how, set, old, sizeof(uint64_t)) ? errno : 0;
    errno = error;
    return result;
}

static int stack_by_system_call(const stack_t *stack, stack_t *old) {
    return (int)syscall(SYS_sigaltstack, stack, old);
}

static void *next_create, *next_close;
/* These two may be called from a signal handler, where the loader may not. */
static void *next_mask = mask_by_system_call, *next_stack = stack_by_system_call;

static void *load(void *const *next) {
    return __atomic_load_n(next, __ATOMIC_RELAXED);
}

static void *find(void **next, const char *name, void *otherwise) {
    void *found = dlsym(RTLD_NEXT, name);
    if (!found)
        dlerror(); /* the host must not find our error */
    /* When the C library comes first in the search order, no call but our own gets here. */
    if (!found && !otherwise) {
        void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
        otherwise = library ? dlsym(library, name) : NULL;
    }
    __atomic_store_n(next, found ? found : otherwise, __ATOMIC_RELAXED);
    return load(next);
}

__attribute__((constructor(101))) static void find_signal_functions(void) {
    find(&next_mask, "pthread_sigmask", mask_by_system_call);
    find(&next_stack, "sigaltstack", stack_by_system_call);
}

struct launch {
    void *(*routine)(void *);
    void *argument;
};

static __attribute__((noinline)) struct launch begin_thread(struct launch *request) {
    struct launch launch = *request;
    tk_busy_begin();
    free(request);
    tk_signal_prepare_thread();
    tk_watch_caller(true);
    tk_busy_end();
    errno = 0;
    return launch;
}

/* It ends in a tail call, so that it is in no stack. */
static void *launch_thread(void *request) {
    struct launch launch = begin_thread(request);
    return launch.routine(launch.argument);
}

HOOK int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*routine)(void *), void *argument) {
    create_function *next = load(&next_create);
    if (!next && !(next = find(&next_create, "pthread_create", __pthread_create)))
        return EAGAIN;
    /* Our code would run on the new thread before ThreadSanitizer was ready for it. */
    if (!tk_worker_samples() || tk_is_busy() || tk_has_thread_sanitizer())
        return next(thread, attributes, routine, argument);
    tk_busy_begin();
    struct launch *request = malloc(sizeof *request);
    tk_busy_end();
    if (!request)
        return next(thread, attributes, routine, argument);
    *request = (struct launch){routine, argument};
    int result = next(thread, attributes, launch_thread, request);
    if (result) {
        tk_busy_begin();
        free(request);
        tk_busy_end();
    }
    return result;
}

HOOK int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    return tk_signal_set_mask(load(&next_mask), how, set, old);
}

HOOK int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    int result = tk_signal_set_mask(load(&next_mask), how, set, old);
    if (result)
        errno = result;
    return result ? -1 : 0;
}

HOOK int sigaltstack(const stack_t *stack, stack_t *old) {
    return tk_signal_set_stack(load(&next_stack), stack, old);
}

static void catch_up(void) {
    if (!tracekit_gate_() || tk_is_busy())
        return;
    int error = errno;
    tk_busy_begin();
    tk_worker_catch_up();
    tk_busy_end();
    errno = error;
}

HOOK int dlclose(void *handle) {
    close_function *next = load(&next_close);
    if (!next && !(next = find(&next_close, "dlclose", __dlclose)))
        return -1;
    catch_up();
    int result = next(handle);
    catch_up();
    return result;
}
