/* Values whose unit is known only at run time. */
#ifndef TK_TOOLS_OUTPUT_QUANTITIES_H
#define TK_TOOLS_OUTPUT_QUANTITIES_H

#include "tools/table.h"

/* "ns", "number" or "bytes". */
const char *unit_name(tracekit_series_unit unit);
struct tk_short_text quantity_text(double value, tracekit_series_unit unit);
void table_quantity(struct table *table, double value, tracekit_series_unit unit);

#endif
