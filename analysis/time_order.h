/* A stable sort by time, which is quick on what a chunk holds: a few runs that are each in order.
 */
#ifndef TK_ANALYSIS_TIME_ORDER_H
#define TK_ANALYSIS_TIME_ORDER_H

#include "base/array.h"

#include <stdint.h>

struct tk_timed {
    uint64_t time, value;
};

struct tk_timed_list {
    struct tk_timed *items;
    size_t count, capacity;
};

/* `spare` is working space, to be reused. False when memory is short. */
bool tk_sort_by_time(struct tk_timed_list *list, struct tk_timed_list *spare);

#endif
