/* The growable array. A zeroed one is empty. Growth can fail, and then leaves the array whole. */
#ifndef TK_BASE_ARRAY_H
#define TK_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define TK_ARRAY(...)           \
    struct {                    \
        __VA_ARGS__ *items;     \
        size_t count, capacity; \
    }

/* Room for `wanted` items in all. False when memory is short. */
#define tk_reserve(array, wanted)                                                \
    ((wanted) <= (array)->capacity ||                                            \
     ((array)->items = (__typeof__((array)->items))tk_array_grow(                \
          (array)->items, &(array)->capacity, (wanted), sizeof *(array)->items), \
      (wanted) <= (array)->capacity))

/* Appends a value. False when memory is short. */
#define tk_push(array, ...)                     \
    (tk_reserve((array), (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* Lengthens the array to at least `wanted` items; the new ones are zero. */
#define tk_extend(array, wanted)       \
    ((wanted) <= (array)->count ||     \
     (tk_reserve((array), (wanted)) && \
      tk_array_zero((array)->items, &(array)->count, (wanted), sizeof *(array)->items)))

#define tk_last(array) ((array)->items[(array)->count - 1])

#define tk_sort(array, compare)                                                                    \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, (compare)) \
                        : (void)0)

#define tk_array_free(array) \
    (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Walks a pointer over the items. The array must not grow meanwhile. */
#define TK_EACH(item, array)                                   \
    for (__typeof__ (&*(array)->items)(item) = (array)->items; \
         (item) && (item) < (array)->items + (array)->count; (item)++)

#define TK_LENGTH(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))
#define TK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TK_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TK_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void *tk_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
bool tk_array_zero(void *items, size_t *count, size_t wanted, size_t item_size);

#endif
