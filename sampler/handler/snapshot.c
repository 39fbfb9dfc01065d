#include "sampler/handler/snapshot.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct tk_mailbox tk_mailbox;

uint64_t tk_read_clock(clockid_t clock) {
    struct timespec now;
    if (syscall(SYS_clock_gettime, (long)clock, &now) != 0)
        return 0;
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void tk_wake_worker(void) {
    __atomic_add_fetch(&tk_mailbox.bell, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &tk_mailbox.bell, (long)FUTEX_WAKE_PRIVATE, 1L);
}

/* The lowest free one, so that few of them ever take up memory. */
static struct tk_snapshot *claim(void) {
    for (size_t i = 0; i < TK_SNAPSHOTS; i++) {
        struct tk_snapshot *snapshot = &tk_mailbox.snapshots[i];
        uint32_t state = __atomic_load_n(&snapshot->state, __ATOMIC_RELAXED);
        /* Acquire: pairs with the store with which the worker frees it. */
        if (state == TK_SNAPSHOT_FREE &&
            __atomic_compare_exchange_n(&snapshot->state, &state, TK_SNAPSHOT_FILLING, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return snapshot;
    }
    return NULL;
}

static size_t bytes_above(uint64_t sp, struct tk_stack_range own) {
    if (sp >= own.low && sp < own.high)
        return TK_MIN(own.high - sp, TK_SNAPSHOT_BYTES - TK_RED_ZONE);
    uint64_t below_anchor = tk_own_space ? tk_own_space->anchor - sp : UINT64_MAX;
    return below_anchor < TK_SNAPSHOT_BYTES - TK_RED_ZONE ? below_anchor : TK_USUAL_SNAPSHOT_BYTES;
}

struct tk_snapshot *tk_snapshot_take(const struct tk_registers *registers,
                                     struct tk_stack_range own_stack, uint64_t stuck_at) {
    struct tk_snapshot *snapshot = claim();
    if (!snapshot)
        return NULL;
    if (!snapshot->bytes)
        snapshot->bytes = tk_raw_pages(TK_SNAPSHOT_BYTES);
    for (unsigned i = 0; i < TK_REGISTER_COUNT; i++)
        snapshot->registers.values[i] = ((const volatile uint64_t *)registers->values)[i];
    uint64_t sp = registers->values[TK_REGISTER_SP];
    size_t size = snapshot->bytes ? bytes_above(sp, own_stack) + TK_RED_ZONE : 0;
    snapshot->address = sp - TK_RED_ZONE;
    snapshot->size = tk_peek(snapshot->bytes, snapshot->address, size);
    /* A stack that has only just grown to this page has nothing mapped below it. */
    uint64_t page = sp & -(uint64_t)TK_SMALLEST_PAGE;
    if (!snapshot->size && size && snapshot->address < page) {
        snapshot->size = tk_peek(snapshot->bytes, page, size - (page - snapshot->address));
        snapshot->address = page;
    }

    struct tk_found_object object;
    bool in_module = tk_shared_code.find_object && !tk_shared_code.find_object(stuck_at, &object);
    snapshot->moment.header_hash = in_module ? tk_header_hash(object.image) : 0;
    snapshot->moment.time = tk_read_clock(CLOCK_MONOTONIC);
    snapshot->recording = __atomic_load_n(&tk_mailbox.recording, __ATOMIC_RELAXED);
    snapshot->ticket = snapshot->return_address = 0;
    return snapshot;
}

void tk_snapshot_post(struct tk_snapshot *snapshot) {
    __atomic_store_n(&snapshot->state, TK_SNAPSHOT_READY, __ATOMIC_RELEASE);
    tk_wake_worker();
}
