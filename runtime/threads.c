#include "runtime/threads.h"

#include "base/log.h"
#include "runtime/clock.h"
#include "runtime/pool.h"
#include "runtime/sanitizers.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { NAMES_PER_REVIEW = 16, YOUNG_NS = 300000000 };

/* The kernel zeroes this in a forked child, so the child's macros find every lane full and can
 * never write into the parent's blocks. */
static struct registry {
    bool valid;
    uint32_t count; /* of slots that have ever been used */
    uint32_t next_named;
    struct tk_thread threads[TK_MAX_THREADS];
} * registry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t tk_spawn_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_key;
static bool has_exit_key;
static uint32_t last_id, last_stream, recording;
static uint64_t recording_start;
static void (*exit_hook)(void);
static __thread struct tk_thread *self;

#define EACH_THREAD(thread)                               \
    for (struct tk_thread * (thread) = registry->threads; \
         (thread) < registry->threads + registry->count; (thread)++)

bool tk_is_raw_fork(void) {
    const struct registry *known = __atomic_load_n(&registry, __ATOMIC_ACQUIRE);
    return known && !known->valid;
}

static bool is_own(const struct tk_thread *thread) {
    return !thread->lane.thread;
}

static bool is_unused(pid_t tid) {
    return tgkill(getpid(), tid, 0) != 0 && errno == ESRCH;
}

static bool has_gone(struct tk_thread *thread) {
    bool gone = is_unused(thread->tid);
    /* The kernel orders this after the thread's last writes; on_thread_exit has the release. */
    if (gone)
        tk_order_acquire(thread);
    return gone;
}

/* The pool's cap has room for each live thread. One that ends gives that up at once, or a host that
 * makes threads faster than the collector reaps them would know no bound. It gets the room back if
 * it lingers, since others would wait for its blocks in vain. */
static void set_room(struct tk_thread *thread, bool has_room) {
    tk_pool_count_thread(has_room - thread->has_room);
    thread->has_room = has_room;
}

static void release_slot(struct tk_thread *thread) {
    set_room(thread, false);

    memset(thread, 0, sizeof *thread);
}

static bool open_registry(void) {
    struct registry *mapped = registry ? NULL : tk_map_pages(sizeof *registry);
    if (mapped) {
        madvise(mapped, sizeof *mapped, MADV_WIPEONFORK);
        mapped->valid = true;
        __atomic_store_n(&registry, mapped, __ATOMIC_RELEASE);
    }
    return registry;
}

/* A thread that was only ever named leaves nothing for a collector to do, and may never meet one.
 */
static bool is_abandoned(struct tk_thread *thread) {
    return thread->state == TK_THREAD_EXITING && !thread->described && !thread->holds &&
           !tracekit_gate_() && has_gone(thread) && !thread->lane.sequence;
}

static struct tk_thread *free_slot(void) {
    EACH_THREAD(thread) {
        if (is_abandoned(thread))
            release_slot(thread);
        if (thread->state == TK_THREAD_FREE)
            return thread;
    }
    return registry->count < TK_MAX_THREADS ? &registry->threads[registry->count++] : NULL;
}

static struct tk_thread *add_thread(struct tk_thread *thread, pid_t tid, bool own) {
    if (!thread)
        return NULL;
    thread->state = TK_THREAD_LIVE;
    thread->tid = tid;
    thread->begin = tk_monotonic_ns();
    thread->lane.thread = thread->handler_lane.thread = own ? 0 : ++last_id;
    thread->lane.stream = ++last_stream;
    thread->handler_lane.stream = ++last_stream;
    set_room(thread, true);
    return thread;
}

/* An exiting thread is found too, unless its tid has passed to another. */
static struct tk_thread *find_thread(pid_t tid, bool exiting_too) {
    EACH_THREAD(thread)
    if (thread->tid == tid &&
        (thread->state == TK_THREAD_LIVE || (exiting_too && thread->state == TK_THREAD_EXITING)))
        return thread;
    return NULL;
}

static uint64_t since_start(uint64_t time) {
    return time - TK_MIN(time, recording_start);
}

struct description {
    struct tk_thread_info info;
    char name[TK_MAX_THREAD_NAME];
};

/* Under the lock. The definition is emitted after it is released, since emitting may wait. */
static void describe(struct tk_thread *thread, struct description *out) {
    if (is_own(thread) || !tracekit_gate_())
        return;
    thread->described = recording;
    memcpy(out->name, thread->name, sizeof out->name);
    out->info = (struct tk_thread_info){.id = thread->lane.thread,
                                        .tid = (uint32_t)thread->tid,
                                        .begin = since_start(thread->begin),
                                        .end = thread->end ? since_start(thread->end) + 1 : 0,
                                        .name = out->name,
                                        .revision = ++thread->revision};
}

static void publish(const struct description *description) {
    uint64_t fields[TK_THREAD_FIELDS];
    if (description->info.id) {
        struct tk_record record = tk_thread_record(&description->info, fields);
        tk_emit(&record);
    }
}

static void read_own_name(struct tk_thread *thread) {
    if (!thread->named)
        prctl(PR_GET_NAME, thread->name);
}

/* Returns whether the name changed. */
static bool read_name(struct tk_thread *thread) {
    char path[64], name[TK_MAX_THREAD_NAME];
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread->tid);
    size_t length = thread->named ? 0 : tk_read_small_file(path, name, sizeof name);
    if (!length)
        return false;
    name[length - 1] = '\0';
    bool changed = strcmp(name, thread->name) != 0;
    memcpy(thread->name, name, length);
    return changed;
}

static void on_thread_exit(void *value) {
    struct tk_thread *thread = value;
    if (tk_is_raw_fork() || thread->state != TK_THREAD_LIVE)
        return;
    void (*hook)(void) = TK_LOAD(exit_hook);
    if (hook && !is_own(thread))
        hook();
    if (thread->lane.sequence)
        tk_emit(&(struct tk_record){.kind = TK_RECORD_THREAD_EXIT});
    struct description description = {0};
    pthread_mutex_lock(&lock);
    read_own_name(thread);
    thread->state = TK_THREAD_EXITING;
    set_room(thread, false);
    thread->end = tk_monotonic_ns();
    if (thread->lane.sequence)
        describe(thread, &description);
    else
        thread->described = 0;
    pthread_mutex_unlock(&lock);
    publish(&description);
    tk_order_release(thread);
}

void tk_threads_init(void) {
    /* Early, so that the key is one of the first 32, which glibc stores without malloc. */
    has_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
}

void tk_threads_unload(void) {
    if (has_exit_key)
        pthread_key_delete(exit_key);
    has_exit_key = false;
}

static struct tk_thread *attach(bool own) {
    static bool warned;
    if (tk_is_raw_fork())
        return NULL;
    struct description description = {0};
    pthread_mutex_lock(&lock);
    struct tk_thread *thread = open_registry() ? find_thread(gettid(), false) : NULL;
    if (!thread && registry)
        thread = add_thread(self ? self : free_slot(), gettid(), own);
    if (thread) {
        thread->attached = true;
        read_own_name(thread);
        describe(thread, &description);
    }
    pthread_mutex_unlock(&lock);
    self = thread;
    if (thread && has_exit_key)
        pthread_setspecific(exit_key, thread);
    if (!thread && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        tk_log("more than %d threads are alive; the others are not recorded", TK_MAX_THREADS);
    publish(&description);
    return thread;
}

struct tk_thread *tk_thread_self(void) {
    return self && self->lane.stream ? self : NULL;
}

struct tk_thread *tk_thread_attach(void) {
    return tk_thread_self() ? self : attach(false);
}

bool tk_thread_make_own(void) {
    return attach(true);
}

void tk_thread_set_name(const char *name) {
    struct tk_thread *thread = tk_thread_attach();
    struct description description = {0};
    if (!thread || !name ||
        (thread->named && strncmp(thread->name, name, sizeof thread->name - 1) == 0))
        return;
    pthread_mutex_lock(&lock);
    thread->named = true;
    *(char *)mempcpy(thread->name, name, strnlen(name, sizeof thread->name - 1)) = '\0';
    describe(thread, &description);
    pthread_mutex_unlock(&lock);
    publish(&description);
}

struct tk_thread *tk_thread_hold(pid_t tid) {
    if (!tracekit_gate_() || tk_is_raw_fork())
        return NULL;
    struct description description = {0};
    bool is_self = tid == gettid();
    if (is_self)
        tk_thread_attach();
    else
        pthread_mutex_lock(&tk_spawn_lock);
    pthread_mutex_lock(&lock);
    struct tk_thread *thread = is_self           ? tk_thread_self()
                               : open_registry() ? find_thread(tid, true)
                                                 : NULL;
    /* It may have gone, and been forgotten, since the caller learnt of it. */
    if (!thread && !is_self && registry && !is_unused(tid) &&
        (thread = add_thread(free_slot(), tid, false))) {
        read_name(thread);
        describe(thread, &description);
    }
    if (thread && is_own(thread))
        thread = NULL;
    if (thread)
        thread->holds++;
    pthread_mutex_unlock(&lock);
    if (!is_self)
        pthread_mutex_unlock(&tk_spawn_lock);
    publish(&description);
    return thread;
}

void tk_thread_release(struct tk_thread *thread) {
    pthread_mutex_lock(&lock);
    thread->holds -= thread->holds > 0;
    pthread_mutex_unlock(&lock);
}

uint32_t tk_thread_id_of(const struct tk_thread *thread) {
    return thread->lane.thread;
}

bool tk_emit_from_handler(struct tk_thread *thread, const struct tk_record *record) {
    const struct tk_record fitted = tk_event_fit(record);
    return tracekit_gate_() && thread->handler_lane.stream &&
           tk_lane_try_record(&thread->handler_lane, &fitted);
}

void tk_threads_before_fork(void) {
    pthread_mutex_lock(&tk_spawn_lock);
    pthread_mutex_lock(&lock);
}

/* Every copy of the library still points at the forking thread's slot, so it stays that thread's.
 */
void tk_threads_after_fork(bool in_child) {
    if (in_child && registry) {
        if (registry->valid) /* under an emulator that wipes nothing */
            memset(registry->threads, 0, registry->count * sizeof *registry->threads);
        registry->valid = true;
        registry->count = self ? (uint32_t)(self - registry->threads) + 1 : 0;
        if (self)
            self->state = TK_THREAD_RESERVED;
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&tk_spawn_lock);
}

void tk_threads_begin_recording(uint32_t number, uint64_t start_monotonic, void (*on_exit)(void)) {
    pthread_mutex_lock(&lock);
    recording = number;
    recording_start = start_monotonic;
    TK_STORE(exit_hook, on_exit);
    pthread_mutex_unlock(&lock);
}

/* Returns whether its definition is out of date. */
static bool review(struct tk_thread *thread, bool check_name, uint64_t now) {
    bool changed =
        thread->described != recording && (!thread->end || thread->end >= recording_start);
    bool may_be_gone =
        thread->state == TK_THREAD_EXITING || (!thread->attached && !thread->holds) || check_name;
    if (thread->state == TK_THREAD_GONE || !may_be_gone || !has_gone(thread)) {
        set_room(thread, true);
        return (check_name && thread->state != TK_THREAD_GONE && !is_own(thread) &&
                read_name(thread)) ||
               changed;
    }
    thread->state = TK_THREAD_GONE;
    if (thread->end)
        return changed;
    thread->end = now;
    return true;
}

void tk_threads_review(enum tk_review extent) {
    uint64_t now = tk_monotonic_ns();
    pthread_mutex_lock(&lock);
    uint32_t first_named = registry->next_named < registry->count ? registry->next_named : 0;
    if (extent == TK_REVIEW_SOME_NAMES)
        registry->next_named = first_named + NAMES_PER_REVIEW;
    for (uint32_t i = 0; i < registry->count; i++) {
        struct tk_thread *thread = &registry->threads[i];
        bool in_turn =
            i - first_named < NAMES_PER_REVIEW || now - TK_MIN(now, thread->begin) < YOUNG_NS;
        bool check_name =
            extent == TK_REVIEW_ALL_NAMES || (extent == TK_REVIEW_SOME_NAMES && in_turn);
        struct description description = {0};
        if (thread->state >= TK_THREAD_LIVE && review(thread, check_name, now))
            describe(thread, &description);
        /* Released at each step, so that a new thread of the host never waits long. */
        pthread_mutex_unlock(&lock);
        publish(&description);
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
}

/* Blocks go before streams, so that no checkpoint leaves a block that looks unread. */
static void reap_lane(struct tk_packer *packer, const struct tk_lane *lane) {
    if (lane->end)
        tk_pool_free_block(lane->end - TK_BLOCK_WORDS);
    tk_packer_remove_stream(packer, lane->stream);
}

static bool is_drained(const struct tk_packer *packer, const struct tk_lane *lane) {
    return !lane->end || tk_packer_next_sequence(packer, lane->stream) + 1 == lane->sequence;
}

void tk_threads_reap(struct tk_packer *packer) {
    pthread_mutex_lock(&lock);
    EACH_THREAD(thread) {
        if (thread->state == TK_THREAD_GONE && !thread->holds &&
            is_drained(packer, &thread->lane) && is_drained(packer, &thread->handler_lane)) {
            reap_lane(packer, &thread->lane);
            reap_lane(packer, &thread->handler_lane);
            release_slot(thread);
        }
    }
    pthread_mutex_unlock(&lock);
}

bool tk_threads_host_has_gone(void) {
    enum { FIELDS_BEFORE_THREAD_COUNT = 18 };
    char status[512];
    tk_read_small_file("/proc/self/stat", status, sizeof status);
    const char *at = strrchr(status, ')');
    if (!at || strncmp(at, ") Z", 3) != 0)
        return false;
    for (int i = 0; at && i < FIELDS_BEFORE_THREAD_COUNT; i++)
        at = strchr(at + 1, ' ');
    long own = 0;
    pthread_mutex_lock(&lock);
    EACH_THREAD(thread)
    own += thread->state == TK_THREAD_LIVE && is_own(thread);
    pthread_mutex_unlock(&lock);
    return at && strtol(at, NULL, 10) == own + 1;
}
