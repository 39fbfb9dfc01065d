/* Recording locks. Who held one is worked out by the reader, so threads share nothing here. */
#include "format/wait_records.h"
#include "runtime/emit.h"

#include <tracekit/waits.h>

__attribute__((noinline)) void tracekit_lock_wait(uint32_t site, uint64_t lock) {
    tk_emit_with_stack(&(struct tk_record){.kind = TK_RECORD_LOCK_WAIT, TK_FIELDS(lock, site)},
                       __builtin_return_address(0));
}

void tracekit_lock_acquired(uint32_t site, uint64_t lock) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_LOCK_ACQUIRED, TK_FIELDS(lock, site)});
}

void tracekit_lock_release(uint64_t lock) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_LOCK_RELEASE, TK_FIELDS(lock)});
}

void tracekit_lock_gave_up(uint64_t lock) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_LOCK_GAVE_UP, TK_FIELDS(lock)});
}
