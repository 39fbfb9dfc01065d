/* Recording the moments in a job's life. */
#include "format/wait_records.h"
#include "runtime/emit.h"

#include <tracekit/waits.h>

static void record_flow(uint8_t kind, uint64_t id, uint32_t site) {
    uint64_t fiber = 0;
    bool on_fiber = tk_current_fiber(&fiber);
    struct tk_record record = {.kind = kind, TK_FIELDS(id, site, on_fiber, fiber)};
    if (!on_fiber)
        record.field_count = site ? 2 : 1;
    tk_emit(&record);
}

void tracekit_flow_submit(uint32_t site, uint64_t id) {
    record_flow(TK_RECORD_FLOW_SUBMIT, id, site);
}

void tracekit_flow_begin(uint64_t id) {
    tk_after_handover();
    record_flow(TK_RECORD_FLOW_BEGIN, id, 0);
}

void tracekit_flow_end(uint64_t id) {
    record_flow(TK_RECORD_FLOW_END, id, 0);
}

void tracekit_flow_wait_begin(uint64_t id) {
    record_flow(TK_RECORD_FLOW_WAIT_BEGIN, id, 0);
}

void tracekit_flow_wait_end(uint64_t id) {
    tk_after_handover();
    record_flow(TK_RECORD_FLOW_WAIT_END, id, 0);
}
