/* Each copy's way into the copy that records. */
#include "runtime/emit.h"

#include "base/os.h"
#include "runtime/core.h"

/* Full for ever, so a thread's first event takes the slow path. */
static tracekit_lane no_lane;

__thread tracekit_lane *tracekit_thread_lane = &no_lane;

static void adopt(tracekit_lane *lane) {
    if (lane)
        tracekit_thread_lane = lane;
}

void tracekit_write_event(uint32_t code) {
    if (tracekit_gate_())
        adopt(tk_core->write_edge(code));
}

void tk_emit_slowly(const struct tk_record *fitted) {
    if (tracekit_gate_())
        adopt(tk_core->write_record(fitted));
}

uint32_t tracekit_literal_site(tracekit_slot *slot, const char *name, const char *function,
                               const char *file, const char *group, uint64_t color_and_line) {
    return tk_core->register_site(&(struct tk_place){slot, name, function, file, group,
                                                     (uint32_t)color_and_line,
                                                     (uint32_t)(color_and_line >> 32), false});
}

uint32_t tracekit_copied_site(tracekit_slot *slot, const char *name, const char *function,
                              const char *file, const char *group, uint64_t color_and_line) {
    return tk_core->register_site(&(struct tk_place){slot, name, function, file, group,
                                                     (uint32_t)color_and_line,
                                                     (uint32_t)(color_and_line >> 32), true});
}

void tk_define(const struct tk_record *record) {
    tk_core->define(record);
}

void tk_set_property(const char *key, const char *value) {
    struct tk_definition definition;
    tk_emit(tk_encode_property(&definition, key, value));
}

uint32_t tk_name_id(const char *name) {
    return tracekit_copied_site(NULL, name, NULL, NULL, NULL, 0) >>
           (TRACEKIT_GROUP_BITS_ + TRACEKIT_OP_BITS_);
}

const char *tk_site_name_of(uint32_t id) {
    return tk_core->site_name(id);
}

void **tk_memory_slot(void) {
    return &tk_core->shared->memory_slot;
}

bool tk_current_fiber(uint64_t *id) {
    const struct tk_thread *thread = tk_core->thread();
    if (thread && thread->in_fiber)
        *id = thread->fiber;
    return thread && thread->in_fiber;
}

uint64_t tk_ticks(void) {
    return *tk_core->shared->ticks_are_ns ? tk_monotonic_ns() : tracekit_ticks_();
}

struct tk_tick_scale tk_tick_scale(void) {
    return tk_core->read_clock();
}

uint64_t tk_unique_id(void) {
    return __atomic_add_fetch(&tk_core->shared->last_unique_id, 1, __ATOMIC_RELAXED);
}

uint32_t tk_thread_id(void) {
    const struct tk_thread *thread = tk_core->thread();
    return thread ? thread->lane.thread : 0;
}

uint32_t tk_recording_number(void) {
    return __atomic_load_n(&tk_core->shared->recording_number, __ATOMIC_ACQUIRE);
}

void tk_emit_with_stack(struct tk_record *record, const void *return_address) {
    tk_core->emit_with_stack(record, return_address);
}

bool tk_is_busy(void) {
    return *tk_core->busy_depth();
}

void tk_busy_begin(void) {
    ++*tk_core->busy_depth();
}

void tk_busy_end(void) {
    --*tk_core->busy_depth();
}

bool tk_spawn_own(pthread_t *thread, const char *name, void (*run)(void *), void *argument) {
    return tk_core->spawn(thread, name, run, argument);
}

void tk_spawn_detached(void (*run)(void *)) {
    pthread_t thread;
    if (tk_spawn_own(&thread, "tracekit", run, NULL))
        pthread_detach(thread);
}
