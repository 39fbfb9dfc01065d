#include "analysis/time_order.h"

#include <string.h>

static const struct tk_timed *end_of_run(const struct tk_timed *at, const struct tk_timed *end) {
    while (at < end && ++at < end && at[-1].time <= at->time)
        continue;
    return at;
}

static void merge(const struct tk_timed *left, const struct tk_timed *middle,
                  const struct tk_timed *end, struct tk_timed *out) {
    const struct tk_timed *right = middle;
    while (left < middle && right < end) {
        bool from_right = right->time < left->time;
        *out++ = *(from_right ? right : left);
        right += from_right;
        left += !from_right;
    }
    memcpy(out, left, (size_t)(middle - left) * sizeof *out);
    memcpy(out + (middle - left), right, (size_t)(end - right) * sizeof *out);
}

bool tk_sort_by_time(struct tk_timed_list *list, struct tk_timed_list *spare) {
    while (list->count > 1) {
        const struct tk_timed *end = list->items + list->count;
        const struct tk_timed *middle = end_of_run(list->items, end);
        if (middle == end)
            break;
        if (!tk_reserve(spare, list->count))
            return false;
        for (const struct tk_timed *left = list->items; left < end;) {
            const struct tk_timed *next = end_of_run(middle, end);
            merge(left, middle, next, spare->items + (left - list->items));
            left = next;
            middle = end_of_run(left, end);
        }
        struct tk_timed_list merged = {spare->items, list->count, spare->capacity};
        *spare = *list;
        *list = merged;
    }
    return true;
}
