/* Reading a counter's record. */
#ifndef TK_ANALYSIS_COUNTERS_H
#define TK_ANALYSIS_COUNTERS_H

#include "format/record.h"

#include <math.h>
#include <string.h>
#include <tracekit/analysis/notes.h>

/* False for a record of another kind, or a value that is not finite. The site is its first field.
 */
static inline bool tk_counter_value(const struct tk_record *record, double *value,
                                    tracekit_counter_type *type) {
    *type = record->kind == TK_RECORD_COUNTER_REAL    ? TRACEKIT_VALUES_REAL
            : record->kind == TK_RECORD_COUNTER_BYTES ? TRACEKIT_VALUES_BYTES
                                                      : TRACEKIT_VALUES_INTEGER;
    if (*type == TRACEKIT_VALUES_REAL)
        memcpy(value, &record->fields[1], sizeof *value);
    else
        *value = (double)(int64_t)record->fields[1];
    return (*type != TRACEKIT_VALUES_INTEGER || record->kind == TK_RECORD_COUNTER) &&
           isfinite(*value);
}

#endif
