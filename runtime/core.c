#include "runtime/core.h"

#include "runtime/clock.h"
#include "runtime/sanitizers.h"
#include "runtime/sites.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/prctl.h>

static struct tk_shared shared = {.ticks_are_ns = &tk_ticks_are_ns};
static __thread unsigned busy;

/* A host's allocator or log callback may use the macros while a slow path is calling it. */
static __thread bool in_slow_path;

struct saved {
    int error, cancellation;
    bool was_slow;
};

/* Nothing that the host can see changes: errno is kept, and no call in here is a cancellation
 * point. */
static struct saved enter(void) {
    struct saved saved = {.error = errno, .was_slow = in_slow_path};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancellation);
    busy++;
    tk_hide_accesses(true);
    return saved;
}

static void leave(struct saved saved) {
    tk_hide_accesses(false);
    in_slow_path = saved.was_slow;
    busy--;
    pthread_setcancelstate(saved.cancellation, NULL);
    errno = saved.error;
}

static bool is_recording(void) {
    if (!__atomic_load_n(&tracekit_gate, __ATOMIC_ACQUIRE) || tk_is_raw_fork())
        return false;
    void (*start)(void) = __atomic_load_n(&shared.start_on_demand, __ATOMIC_ACQUIRE);
    if (start && busy > 1)
        return false;
    if (start)
        start();
    return tracekit_gate_();
}

static struct tk_lane *writable_lane(void) {
    struct tk_thread *thread = !in_slow_path && is_recording() ? tk_thread_attach() : NULL;
    in_slow_path = true;
    return thread ? &thread->lane : NULL;
}

static tracekit_lane *write_edge(uint32_t code) {
    struct saved saved = enter();
    struct tk_lane *lane = writable_lane();
    if (lane)
        tk_lane_write_edge(lane, code);
    leave(saved);
    return lane ? &lane->fast : NULL;
}

static tracekit_lane *write_record(const struct tk_record *fitted) {
    struct saved saved = enter();
    struct tk_lane *lane = writable_lane();
    if (lane)
        tk_lane_write_record(lane, fitted);
    leave(saved);
    return lane ? &lane->fast : NULL;
}

static uint32_t register_site(const struct tk_place *place) {
    static __thread bool registering;
    uint32_t slot = place->copied ? tk_sites_find(place) : 0;
    if (slot || registering || in_slow_path || tk_is_raw_fork())
        return slot;
    struct saved saved = enter();
    is_recording();
    registering = true;
    slot = tk_sites_register(place);
    registering = false;
    leave(saved);
    return slot;
}

static struct tk_thread *current_thread(void) {
    struct tk_thread *thread = tk_thread_self();
    if (thread || in_slow_path)
        return tracekit_gate_() ? thread : NULL;
    struct saved saved = enter();
    thread = is_recording() ? tk_thread_attach() : NULL;
    leave(saved);
    return thread;
}

static void emit_with_stack(struct tk_record *record, const void *return_address) {
    if (!current_thread())
        return;
    if (shared.hooks->emit_with_stack)
        shared.hooks->emit_with_stack(record, return_address);
    else
        tk_emit(record);
}

static void name_thread(const char *name) {
    struct saved saved = enter();
    is_recording();
    tk_thread_set_name(name);
    leave(saved);
}

static void define(const struct tk_record *record) {
    struct saved saved = enter();
    is_recording();
    if (!tk_is_raw_fork())
        tk_sites_define(record);
    leave(saved);
}

static unsigned *busy_depth(void) {
    return &busy;
}

struct launch {
    const char *name;
    void (*run)(void *);
    void *argument;
    sem_t registered;
    bool succeeded;
};

static void *run_own_thread(void *argument) {
    struct launch *launch = argument;
    void (*run)(void *) = launch->run;
    argument = launch->argument;
    busy++;
    tk_hide_accesses(true);
    prctl(PR_SET_NAME, launch->name);
    bool registered = launch->succeeded = tk_thread_make_own();
    sem_post(&launch->registered);
    if (registered)
        run(argument);
    tk_hide_accesses(false);
    return NULL;
}

static bool spawn(pthread_t *thread, const char *name, void (*run)(void *), void *argument) {
    struct launch launch = {.name = name, .run = run, .argument = argument};
    sem_init(&launch.registered, 0, 0);
    busy++;
    pthread_mutex_lock(&tk_spawn_lock);
    bool spawned = tk_spawn(thread, run_own_thread, &launch);
    while (spawned && sem_wait(&launch.registered) != 0)
        ;
    pthread_mutex_unlock(&tk_spawn_lock);
    busy--;
    if (spawned && !launch.succeeded) {
        pthread_join(*thread, NULL);
        errno = ENOMEM;
    }
    return launch.succeeded;
}

const struct tk_core tk_own_core = {
    .write_edge = write_edge,
    .write_record = write_record,
    .register_site = register_site,
    .emit_with_stack = emit_with_stack,
    .thread = current_thread,
    .name_thread = name_thread,
    .site_name = tk_sites_name,
    .next_frame = tk_sites_next_frame,
    .define = define,
    .read_clock = tk_clock_read,
    .busy_depth = busy_depth,
    .spawn = spawn,
    .link_gate = tk_gate_link,
    .shared = &shared,
};

const struct tk_core *tk_core = &tk_own_core;
