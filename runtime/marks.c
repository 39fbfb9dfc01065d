/* What the macros in tracekit.h call, apart from scopes. */
#include "runtime/core.h"

#include <tracekit/tracekit.h>

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static uint32_t text_size(const char *text, size_t size) {
    return text ? (uint32_t)strnlen(text, TK_MIN(size, TK_MAX_TEXT)) : 0;
}

/* A lane that has a block is the start of its thread's record. */
static struct tk_thread *this_thread(void) {
    tracekit_lane *lane = tracekit_lane_();
    return lane->cursor ? (struct tk_thread *)lane : tk_core->thread();
}

void tracekit_attach_value(double number) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_SCOPE_VALUE, TK_FIELDS(bits_of(number))});
}

void tracekit_attach_text(const char *text, size_t size) {
    tk_emit(&(struct tk_record){
        .kind = TK_RECORD_SCOPE_TEXT, .text = text, .text_size = text_size(text, size)});
}

void tracekit_message(const char *text, size_t size) {
    tk_emit(&(struct tk_record){
        .kind = TK_RECORD_MESSAGE, .text = text, .text_size = text_size(text, size)});
}

void tracekit_mark_frame(uint32_t site) {
    /* The thread first: a forked child's recording starts there, and numbers its frames afresh. */
    if (!this_thread())
        return;
    uint64_t number = tk_core->next_frame(&site);
    tk_emit(&(struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(site, number)});
    if (tk_core->shared->hooks->frame_marked)
        tk_core->shared->hooks->frame_marked();
}

void tracekit_count(uint32_t site, int64_t value) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_COUNTER, TK_FIELDS(site, (uint64_t)value)});
}

void tracekit_count_real(uint32_t site, double value) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_COUNTER_REAL, TK_FIELDS(site, bits_of(value))});
}

void tracekit_count_bytes(uint32_t site, int64_t bytes) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_COUNTER_BYTES, TK_FIELDS(site, (uint64_t)bytes)});
}

static void set_fiber(bool in_fiber, uint64_t id) {
    struct tk_thread *thread = this_thread();
    if (thread) {
        thread->in_fiber = in_fiber;
        thread->fiber = id;
    }
}

void tracekit_fiber_enter(uint64_t id, const char *name) {
    tk_after_handover();
    tk_emit(&(struct tk_record){.kind = TK_RECORD_FIBER_ENTER,
                                TK_FIELDS(id),
                                .text = name,
                                .text_size = text_size(name, TK_MAX_FIBER_NAME - 1)});
    set_fiber(true, id);
}

void tracekit_fiber_leave(void) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_FIBER_LEAVE});
    set_fiber(false, 0);
}

void tracekit_name_thread(const char *name) {
    tk_core->name_thread(name);
}
