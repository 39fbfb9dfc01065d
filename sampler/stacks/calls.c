#include "sampler/stacks/calls.h"

#include "base/map.h"
#include "base/os.h"
#include "runtime/emit.h"
#include "runtime/sanitizers.h"
#include "sampler/handler/snapshot.h"

#include <errno.h>

enum { TICKET_FIELD = TK_MAX_FIELDS - 1, PATIENCE_NS = 500 * 1000 * 1000 };

static struct desk {
    pthread_mutex_t lock;
    struct tk_map stacks; /* by ticket */
    bool open;
    uint32_t batches;    /* that the worker has finished */
    uint32_t stalled_at; /* one more than `batches` was when a wait last ran out */
} desk = {.lock = PTHREAD_MUTEX_INITIALIZER};
static uint64_t last_ticket;

/* The worker may itself be waiting for a lock that this thread holds, so the wait is bounded, and
 * is not repeated until the worker has moved. */
static bool await_batch(uint32_t seen) {
    uint64_t deadline = tk_monotonic_ns() + PATIENCE_NS;
    while (__atomic_load_n(&desk.batches, __ATOMIC_ACQUIRE) == seen) {
        uint64_t now = tk_monotonic_ns();
        if (now >= deadline)
            __atomic_store_n(&desk.stalled_at, seen + 1, __ATOMIC_RELAXED);
        if (__atomic_load_n(&desk.stalled_at, __ATOMIC_RELAXED) == seen + 1 ||
            !__atomic_load_n(&desk.open, __ATOMIC_RELAXED))
            return false;
        tk_futex_wait(&desk.batches, seen, deadline - now);
    }
    return true;
}

static void emit_walked(struct tk_record *record, const struct tk_walked *walked) {
    record->frames = walked->frames;
    record->frame_count = walked->count;
    record->stack_flags |= walked->end == TK_STEP_END ? 0 : TK_STACK_CUT;
    tk_emit(record);
}

/* False when it had to wait for the worker, after which a new walk may well get further. */
static __attribute__((noinline)) bool emit_unfinished(const struct tk_record *record,
                                                      const struct tk_walked *walked,
                                                      const struct tk_registers *registers,
                                                      struct tk_space *space,
                                                      const void *return_address) {
    uint32_t seen = __atomic_load_n(&desk.batches, __ATOMIC_ACQUIRE);
    struct tk_snapshot *snapshot = NULL;
    if (record->field_count <= TICKET_FIELD && __atomic_load_n(&desk.open, __ATOMIC_RELAXED)) {
        snapshot =
            tk_snapshot_take(registers, tk_space_stack(space, registers->values[TK_REGISTER_SP]),
                             space->for_calls.stuck_at);
        if (!snapshot && await_batch(seen))
            return false;
    }
    uint64_t fields[TK_MAX_FIELDS] = {0};
    struct tk_record marked = *record;
    if (snapshot) {
        for (unsigned i = 0; i < record->field_count; i++)
            fields[i] = record->fields[i];
        tk_order_acquire(snapshot);
        snapshot->ticket = fields[TICKET_FIELD] =
            __atomic_add_fetch(&last_ticket, 1, __ATOMIC_RELAXED) << 4 | record->field_count;
        snapshot->return_address = (uintptr_t)return_address;
        tk_order_release(snapshot);
        tk_snapshot_post(snapshot);
        marked.fields = fields;
        marked.field_count = TK_MAX_FIELDS;
        marked.stack_flags = TK_STACK_UNFINISHED;
    }
    emit_walked(&marked, walked);
    return true;
}

static bool emit_recent(struct tk_record *record, struct tk_space *space,
                        const struct tk_recent_key *key) {
    struct tk_recent_stack *known = tk_recent_find(&space->recent_calls, key);
    if (!known)
        return false;
    record->frames = tk_recent_frames(known);
    record->frame_count = known->frame_count;
    if (record->text_size || record->time || record->thread || record->stack_flags)
        emit_walked(record,
                    &(struct tk_walked){tk_recent_frames(known), known->frame_count, TK_STEP_END});
    else
        tk_emit_recurring(record, &known->copy);
    return true;
}

void tk_calls_emit(struct tk_record *record, const void *return_address) {
    int error = errno;
    struct tk_space *space = tk_space();
    struct tk_registers registers;
    registers.values[TK_REGISTER_SP] =
        0; /* for the analyser, which cannot see the next line set it */
    tk_registers_here(registers.values);
    struct tk_position start = tk_position_of(&registers);
    start.interrupted = false;
    struct tk_walked walked = {.end = TK_STEP_CUT};
    do {
        if (space) {
            const struct tk_recent_key key = {start.sp, start.fp, (uintptr_t)return_address,
                                              tk_space_stack(space, start.sp)};
            if (emit_recent(record, space, &key))
                break;
            walked = tk_walker_walk(&space->for_calls, &start, key.own_stack);
            tk_walker_skip_to(&space->for_calls, &walked, key.return_address);
            tk_recent_offer(&space->recent_calls, &key, &space->for_calls, &walked);
        }
        if (walked.end <= TK_STEP_CUT) {
            emit_walked(record, &walked);
            break;
        }
    } while (!emit_unfinished(record, &walked, &registers, space, return_address));
    errno = error;
}

static size_t size_of(const struct tk_stack *stack) {
    return offsetof(struct tk_stack, frames) + stack->count * sizeof *stack->frames;
}

void tk_calls_deliver(uint64_t ticket, const struct tk_stack *stack) {
    void *copy = malloc(size_of(stack));
    if (!copy)
        return;
    memcpy(copy, stack, size_of(stack));
    pthread_mutex_lock(&desk.lock);
    if (!tk_map_put(&desk.stacks, ticket, (uintptr_t)copy))
        free(copy);
    pthread_mutex_unlock(&desk.lock);
}

void tk_calls_announce(void) {
    tk_futex_signal(&desk.batches);
}

void tk_calls_complete(struct tk_record *record, uint64_t *fields, uint64_t *frames) {
    uint64_t ticket = fields[TICKET_FIELD];
    struct tk_stack *stack;
    uint32_t seen;
    do {
        seen = __atomic_load_n(&desk.batches, __ATOMIC_ACQUIRE);
        pthread_mutex_lock(&desk.lock);
        stack = (struct tk_stack *)tk_map_remove(&desk.stacks, ticket);
        pthread_mutex_unlock(&desk.lock);
    } while (!stack && await_batch(seen));
    /* A ticket's low bits are the number of fields that the record had. */
    record->field_count = ticket & 15;
    fields[TICKET_FIELD] = 0;
    record->stack_flags = stack && !stack->cut ? 0 : TK_STACK_CUT;
    if (stack) {
        record->frame_count = stack->count;
        memcpy(frames, stack->frames, stack->count * sizeof *frames);
        free(stack);
    }
}

void tk_calls_open(bool open) {
    __atomic_store_n(&desk.open, open, __ATOMIC_RELAXED);
    tk_calls_announce();
}

void tk_calls_free(void) {
    pthread_mutex_lock(&desk.lock);
    for (size_t i = 0; i < desk.stacks.capacity; i++)
        free((void *)desk.stacks.slots[i].value);
    tk_map_free(&desk.stacks);
    pthread_mutex_unlock(&desk.lock);
}

void tk_calls_abandon(void) {
    desk = (struct desk){.lock = PTHREAD_MUTEX_INITIALIZER};
}
