/* Recording allocations and frees: all of them, or a sample by bytes. */
#include "base/log.h"
#include "base/os.h"
#include "format/memory_records.h"
#include "runtime/emit.h"
#include "runtime/memory_blocks.h"
#include "runtime/memory_heap.h"
#include "runtime/sanitizers.h"

#include <errno.h>
#include <sys/mman.h>
#include <tracekit/memory.h>
#include <tracekit/parse.h>

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)

/* A program that turns sampling on from main has made some allocations by then. Up to this many
 * are remembered like samples, so that the frees of the rest can still be left out. */
enum { MAX_UNSAMPLED_BLOCKS = 4096 };

/* One for the process, since a block may be freed through another copy of the library. */
struct tracking {
    uint64_t interval; /* the mean bytes between samples, or 0 */
    bool ever_sampled; /* so a free with no allocation is no fault */
    bool overflowed;   /* `blocks` lacks some, so every free is recorded */
    uint32_t unsampled_blocks;
    struct tk_blocks blocks;
};

static struct tracking *tracking;

static __thread struct {
    uint64_t interval; /* that `bytes_left` was drawn for */
    uint64_t bytes_left, random;
} countdown;

static void set_interval(struct tracking *state, uint64_t bytes) {
    if (bytes)
        STORE(state->ever_sampled, true);
    STORE(state->interval, TK_MIN(bytes, TK_MAX_SAMPLE_BYTES));
}

static void read_variable(struct tracking *state) {
    const char *text = secure_getenv("TRACEKIT_MEMORY_SAMPLE");
    uint64_t bytes = 0;
    bool on = false;
    if (!text || !*text)
        return;
    if (tracekit_parse_switch(text, &on))
        set_interval(state, on ? 512 << 10 : 0);
    else if (tracekit_parse_size(text, &bytes) && bytes <= TK_MAX_SAMPLE_BYTES)
        set_interval(state, bytes);
    else
        tk_log("TRACEKIT_MEMORY_SAMPLE=\"%s\" is not a size up to 1G; use one such as 512K. Every "
               "allocation is recorded.",
               text);
}

static void after_fork_in_child(void) {
    tk_blocks_abandon(&tracking->blocks);
    countdown.interval = countdown.random = 0;
}

__attribute__((cold)) static struct tracking *find_tracking(void) {
    int host_errno = errno;
    tk_busy_begin();
    void **slot = tk_memory_slot();
    /* Acquire: pairs with the exchange below, in any copy. */
    void *shared = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    void *made = shared ? MAP_FAILED
                        : mmap(NULL, sizeof *tracking, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (made != MAP_FAILED) {
        read_variable(made);
        if (__atomic_compare_exchange_n(slot, &shared, made, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
            shared = made;
            tk_show_to_leak_checker(made, sizeof *tracking);
        } else {
            munmap(made, sizeof *tracking);
        }
    }
    /* Release: pairs with the load in the next function. */
    if (shared && !__atomic_exchange_n(&tracking, shared, __ATOMIC_RELEASE))
        pthread_atfork(NULL, NULL, after_fork_in_child);
    tk_busy_end();
    errno = host_errno;
    return shared;
}

/* NULL when memory is short; everything is then recorded. */
static inline struct tracking *get_tracking(void) {
    struct tracking *state = __atomic_load_n(&tracking, __ATOMIC_ACQUIRE);
    return state ? state : find_tracking();
}

/* Gaps are exponential, so every byte is as likely to be picked as any other, whatever pattern the
 * program allocates in. */
static uint64_t draw_gap(uint64_t interval) {
    uint64_t seed = countdown.random ? countdown.random : tk_monotonic_ns();
    countdown.random = tk_hash(&seed, sizeof seed, (uintptr_t)&countdown);
    double uniform = (double)((countdown.random >> 11) + 1) * 0x1p-53;
    return (uint64_t)(-log(uniform) * (double)interval);
}

static inline bool is_picked(uint64_t size, uint64_t interval) {
    if (countdown.interval != interval) {
        countdown.interval = interval;
        countdown.bytes_left = draw_gap(interval);
    }
    size += !size;
    if (size <= countdown.bytes_left) {
        countdown.bytes_left -= size;
        return false;
    }
    countdown.bytes_left = draw_gap(interval);
    return true;
}

static void remember(struct tracking *state, uint32_t site, uint64_t address, bool sampled) {
    bool fits = sampled || __atomic_add_fetch(&state->unsampled_blocks, 1, __ATOMIC_RELAXED) <=
                               MAX_UNSAMPLED_BLOCKS;
    if (!fits || !tk_blocks_add(&state->blocks, site, address))
        STORE(state->overflowed, true);
}

static inline void record_alloc(uint32_t site, uint64_t address, uint64_t size,
                                const void *caller) {
    if (!address || size > TK_MAX_ALLOCATION || tk_is_busy())
        return;
    struct tracking *state = get_tracking();
    uint64_t interval = state ? LOAD(state->interval) : 0;
    if (interval && !is_picked(size, interval))
        return;
    if (state && !LOAD(state->overflowed))
        remember(state, site, address, interval);
    struct tk_record record = {.kind = TK_RECORD_ALLOC, TK_FIELDS(site, address, size, interval)};
    record.field_count -= !interval;
    tk_after_handover();
    tk_emit_with_stack(&record, caller);
}

static inline bool record_free(uint32_t site, uint64_t address, bool expected) {
    if (!address || tk_is_busy())
        return false;
    struct tracking *state = get_tracking();
    if (state) {
        bool known = LOAD(state->overflowed) || (tk_blocks_may_hold(&state->blocks, address) &&
                                                 tk_blocks_remove(&state->blocks, site, address));
        bool sampled = LOAD(state->ever_sampled);
        if (sampled && !known)
            return false;
        expected &= !sampled;
    }
    tk_after_handover();
    tk_emit(&(struct tk_record){.kind = expected ? TK_RECORD_FREE : TK_RECORD_FREE_IF_KNOWN,
                                TK_FIELDS(site, address)});
    return true;
}

void tracekit_sample_memory(uint64_t bytes) {
    struct tracking *state = get_tracking();
    if (state)
        set_interval(state, bytes);
}

__attribute__((noinline)) void tracekit_record_alloc(uint32_t site, uint64_t address,
                                                     uint64_t size) {
    record_alloc(site, address, size, __builtin_return_address(0));
}

void tracekit_record_free(uint32_t site, uint64_t address) {
    record_free(site, address, true);
}

void tracekit_record_reset(uint32_t site) {
    if (tk_is_busy())
        return;
    struct tracking *state = get_tracking();
    if (state && !LOAD(state->overflowed))
        tk_blocks_remove_pool(&state->blocks, site);
    tk_after_handover();
    tk_emit(&(struct tk_record){.kind = TK_RECORD_POOL_RESET, TK_FIELDS(site)});
}

void tracekit_heap_alloc(uint64_t address, uint64_t size, const void *caller) {
    record_alloc(0, address, size, caller);
}

bool tracekit_heap_free(uint64_t address, bool expected) {
    return record_free(0, address, expected);
}

void tracekit_heap_undo_free(uint64_t address) {
    struct tracking *state = get_tracking();
    if (state && !LOAD(state->overflowed))
        remember(state, 0, address, true);
    tk_emit(&(struct tk_record){.kind = TK_RECORD_FREE_UNDONE, TK_FIELDS(0, address)});
}

void tracekit_heap_unreachable(void) {
    static const char reason[] =
        "The program has a malloc of its own, which --memory cannot see; put TRACEKIT_ALLOC and "
        "TRACEKIT_FREE in it, or link the allocator as a shared library.";
    if (!tracekit_gate_())
        return;
    tk_log("%s", reason);
    tk_set_property(TK_LIMIT_HEAP, reason);
}
