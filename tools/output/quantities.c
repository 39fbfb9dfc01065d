#include "tools/output/quantities.h"

const char *unit_name(tracekit_series_unit unit) {
    return unit == TRACEKIT_UNIT_NS ? "ns" : unit == TRACEKIT_UNIT_BYTES ? "bytes" : "number";
}

struct tk_short_text quantity_text(double value, tracekit_series_unit unit) {
    if (unit == TRACEKIT_UNIT_NUMBER)
        return tk_real_text(value);
    return unit == TRACEKIT_UNIT_NS ? tk_duration_text(value) : tk_size_text(value);
}

void table_quantity(struct table *table, double value, tracekit_series_unit unit) {
    if (unit == TRACEKIT_UNIT_NS)
        table_duration(table, value);
    else if (unit == TRACEKIT_UNIT_BYTES)
        table_size(table, value);
    else
        table_real(table, value);
}
