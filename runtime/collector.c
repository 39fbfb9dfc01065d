#include "runtime/collector.h"

#include "base/log.h"
#include "runtime/clock.h"
#include "runtime/core.h"
#include "runtime/pool.h"
#include "runtime/sanitizers.h"
#include "runtime/sites.h"
#include "runtime/steward.h"
#include "store/store.h"

#include <errno.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

#define PASS_NS UINT64_C(100000000)
/* With nothing recorded, chunks are still written now and then: they keep the clocks matched. */
#define IDLE_NS UINT64_C(10000000000)

enum { POOL_BLOCKS = (32 << 20) / TK_BLOCK_SIZE, CHUNK_BLOCKS = 128 };

/* Outlives a recording, as the threads' lanes do. */
static struct tk_packer packer;

static struct collector {
    pthread_t thread, sweeper;
    sem_t settled, stopped;
    bool has_own_descriptors, sweeping;
    struct tk_output output;
    const struct tk_source_hooks *hooks;
    void (*on_failure)(void);
    bool sealing, stopping, failed;
    bool sealed;                          /* the last chunk of data has been written */
    uint32_t flushes_asked, flushes_done; /* the second is a futex */
} collector;

static struct tk_instant read_clocks(void) {
    struct tk_tick_scale now = tk_clock_read();
    struct tk_segment_header *header = tk_pool_header();
    header->alive_ticks = now.ticks;
    header->ns_per_tick = now.ns_per_tick;
    if (packer.unit_ns == 1 && !packer.sequence)
        packer.unit_ns = tk_clock_step_ns(now.ns_per_tick);
    return (struct tk_instant){now.ticks, now.ns - packer.start_monotonic};
}

/* Packs everything up to now. The time is read before the blocks are gathered, so that whatever
 * happened before it, such as a fiber leaving another thread, is in them. */
static bool pass(bool forced, tracekit_error *error) {
    struct tk_instant now = read_clocks();
    for (bool done = false; !done;) {
        tk_pool_gather(&packer);
        if (!forced && now.ns - packer.begin.ns < IDLE_NS && !tk_packer_has_events(&packer))
            break;
        done = tk_pack(&packer, now, false);
        if (packer.failed)
            return tk_fail(error, "out of memory while writing %s", collector.output.file.path);
        if (collector.sealed)
            packer.data.count = 0;
        if (!tk_output_write(&collector.output, &packer, error))
            return false;
        tk_pool_commit(&packer);
        forced = true;
    }
    tk_threads_reap(&packer);
    return true;
}

static void *exit_process(void *unused) {
    (void)unused;
    exit(0);
}

static void start_exit(void) {
    pthread_t thread;
    tk_spawn(&thread, exit_process, NULL);
}

/* A process ends when its last thread does, and ours must not count. */
static void exit_with_host(void) {
    static bool exiting;
    if (!exiting && (exiting = tk_threads_host_has_gone()))
        tk_steward_run(start_exit);
}

static bool collect_until_stopped(tracekit_error *error) {
    for (uint64_t due = tk_monotonic_ns() + PASS_NS;;) {
        uint32_t bell = __atomic_load_n(&tk_collector_bell, __ATOMIC_ACQUIRE);
        uint32_t asked = __atomic_load_n(&collector.flushes_asked, __ATOMIC_ACQUIRE);
        bool stopping = __atomic_load_n(&collector.stopping, __ATOMIC_ACQUIRE),
             flushing = asked != collector.flushes_done;
        uint64_t now = tk_monotonic_ns();
        tk_pool_top_up();
        if (!stopping && !flushing && now < due && !tk_pool_wants_pass()) {
            tk_futex_wait(&tk_collector_bell, bell, due - now);
            continue;
        }
        if (collector.hooks->before_pass)
            collector.hooks->before_pass();
        tk_threads_review(flushing     ? TK_REVIEW_ALL_NAMES
                          : now >= due ? TK_REVIEW_SOME_NAMES
                                       : TK_REVIEW_EXITS);
        if (now >= due) {
            exit_with_host();
            due = now + PASS_NS;
        }
        packer.ending = flushing && TK_LOAD(collector.sealing);
        if (!pass(packer.ending, error))
            return false;
        collector.sealed |= packer.ending;
        if (stopping)
            return tk_output_end(&collector.output, error);
        if (flushing)
            tk_futex_signal(&collector.flushes_done);
    }
}

static void collect(void *unused) {
    (void)unused;
    tracekit_error error;
    struct tk_thread *self = tk_thread_self();
    self->lane.frees_blocks = true;
    collector.has_own_descriptors = tk_leave_host_descriptors(collector.output.file.fd);
    sem_post(&collector.settled);
    bool whole = collect_until_stopped(&error);
    tk_output_unlock(&collector.output);
    if (whole)
        return;
    tk_gate_set(TK_GATE_CLOSED);
    __atomic_store_n(&collector.failed, true, __ATOMIC_RELEASE);
    tk_futex_signal(&collector.flushes_done);
    tk_log("%s. Recording has ended; what was written is kept.", error.message);
    if (!TK_LOAD(collector.stopping))
        tk_steward_run(collector.on_failure);
}

static void sweep(void *unused) {
    (void)unused;
    tk_leave_host_descriptors(-1);
    tk_store_sweep();
    /* At an _exit, ThreadSanitizer calls a thread that has ended, and is not yet joined, a leak. */
    while (tk_has_thread_sanitizer() && sem_wait(&collector.stopped) != 0)
        ;
}

static bool start_threads(void) {
    int fd = collector.output.file.fd;
    sem_init(&collector.settled, 0, 0);
    sem_init(&collector.stopped, 0, 0);
    if (!tk_steward_start())
        return false;
    if (!tk_spawn_own(&collector.thread, "tracekit", collect, NULL)) {
        tk_steward_stop();
        return false;
    }
    while (sem_wait(&collector.settled) != 0)
        ;
    if (collector.has_own_descriptors)
        close(fd);
    collector.sweeping = tk_spawn_own(&collector.sweeper, "tracekit-sweep", sweep, NULL);
    return true;
}

/* Skips what threads wrote after the last recording ended, such as the ends of open scopes. */
static void restart_packer(uint64_t start_ticks) {
    packer.unit_ns = 1;
    packer.finish_stack = NULL;
    packer.frames_seen = NULL;
    packer.chunk_blocks = TK_MAX_BLOCKS;
    packer.ending = false;
    tk_pool_gather(&packer);
    packer.spent.count = 0;
    if (packer.blocks.count)
        tk_pack(&packer, (struct tk_instant){start_ticks, packer.begin.ns + 1}, true);
    tk_packer_restart(&packer, start_ticks);
}

static bool open_output(const tracekit_options *options, enum tk_role role, uint64_t file_bytes,
                        struct tk_tick_scale start, tracekit_error *error) {
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    collector.output.header = (struct tk_file_header){
        .recording = tk_random(),
        .start_monotonic = start.ns,
        .start_realtime = (uint64_t)date.tv_sec * 1000000000 + (uint64_t)date.tv_nsec,
        .segment = tk_pool_segment(),
        .pid = (uint32_t)getpid()};
    return tk_output_open(&collector.output, options->path, role, file_bytes, options->hitch_ns,
                          error);
}

/* From here on, a reader of the file finds the segment. */
static void tie_segment_to_file(void) {
    struct tk_segment_header *header = tk_pool_header();
    header->profile_inode = collector.output.file.inode;
    strncpy(header->profile_path, collector.output.file.path, sizeof header->profile_path - 1);
    header->alive_ticks = packer.begin.ticks;
    tk_pool_commit(&packer);
    __atomic_store_n(&header->recording, tk_pool_is_shared() ? packer.recording : 0,
                     __ATOMIC_RELEASE);
}

bool tk_collector_start(const tracekit_options *options, enum tk_role role,
                        const struct tk_source_hooks *hooks, void (*on_failure)(void),
                        tracekit_error *error) {
    tk_clock_choose();
    if (packer.failed || !tk_pool_open())
        return tk_fail(error, "out of memory for the recording's buffers");
    /* A ring gives a quarter of its size to the buffers, and a chunk is a small part of what is
     * left. */
    uint64_t ring = options->ring_bytes;
    uint32_t blocks = ring ? (uint32_t)TK_MIN(ring / 4 / TK_BLOCK_SIZE, POOL_BLOCKS) : POOL_BLOCKS;
    uint32_t chunk_blocks = TK_MAX(TK_MIN(blocks / 4, CHUNK_BLOCKS), 2);
    struct tk_tick_scale start = tk_clock_read();
    collector = (struct collector){.hooks = hooks, .on_failure = on_failure};
    if (!open_output(options, role, ring ? ring - (uint64_t)blocks * TK_BLOCK_SIZE : 0, start,
                     error))
        return false;

    restart_packer(start.ticks);
    packer.recording = collector.output.header.recording;
    packer.start_monotonic = start.ns;
    packer.chunk_blocks = chunk_blocks;
    packer.finish_stack = hooks->finish_stack;
    packer.frames_seen = hooks->frames_seen;
    tk_pool_limit(blocks, chunk_blocks);
    TK_STORE(tk_drop_when_full, options->drop_when_full);
    tie_segment_to_file();

    struct tk_shared *shared = tk_own_core.shared;
    tk_threads_begin_recording(__atomic_add_fetch(&shared->recording_number, 1, __ATOMIC_RELEASE),
                               start.ns, hooks->thread_exit);
    if (!start_threads()) {
        tk_fail(error, "cannot start a thread: %s", strerror(errno));
        tk_pool_header()->recording = 0;
        unlink(collector.output.file.path);
        tk_output_close(&collector.output);
        return false;
    }
    tk_gate_set(TK_GATE_PAUSED);
    tk_sites_replay();
    return true;
}

const char *tk_collector_path(void) {
    return collector.output.file.path;
}

void tk_collector_flush(void) {
    uint32_t done = __atomic_load_n(&collector.flushes_done, __ATOMIC_ACQUIRE);
    __atomic_store_n(&collector.flushes_asked, done + 1, __ATOMIC_RELEASE);
    tk_futex_signal(&tk_collector_bell);
    while (__atomic_load_n(&collector.flushes_done, __ATOMIC_ACQUIRE) == done &&
           !__atomic_load_n(&collector.failed, __ATOMIC_ACQUIRE))
        tk_futex_wait(&collector.flushes_done, done, PASS_NS);
}

void tk_collector_seal(void) {
    if (tracekit_gate_())
        tk_gate_set(TK_GATE_PAUSED);
    TK_STORE(collector.sealing, true);
    tk_collector_flush();
}

bool tk_collector_stop(void) {
    tk_gate_set(TK_GATE_CLOSED);
    __atomic_store_n(&collector.stopping, true, __ATOMIC_RELEASE);
    tk_futex_signal(&tk_collector_bell);
    pthread_join(collector.thread, NULL);
    sem_post(&collector.stopped);
    if (collector.sweeping)
        pthread_join(collector.sweeper, NULL);
    tk_steward_stop();
    tk_pool_header()->recording = 0;
    tk_output_close(&collector.output);
    return !collector.failed;
}

/* The packer may have been in mid-change, so its memory is left where it is. */
void tk_collector_forget(void) {
    tk_descriptor_close(&collector.output.file);
    tk_abandon(&collector, sizeof collector);
    tk_abandon(&packer, sizeof packer);
    tk_pool_forget();
    tk_steward_forget();
}
