/* Results: one block for the caller, which owns whatever it points to. */
#ifndef TK_ANALYSIS_RESULT_H
#define TK_ANALYSIS_RESULT_H

#include "base/arena.h"

#include <stdbool.h>

/* Zeroed, for tracekit_release(). NULL when memory is short. */
void *tk_result_new(size_t size);
/* An arena that is freed with the result. */
struct tk_arena *tk_result_arena(void *result);
/* A zeroed array in that arena. NULL when memory is short. */
void *tk_result_array(void *result, size_t count, size_t item_size);
/* Gives the result a block from malloc, such as a TK_ARRAY's items, or another result. NULL is
 * allowed. On failure it is freed at once. */
bool tk_result_adopt(void *result, void *block);
bool tk_result_adopt_result(void *result, const void *other);

#endif
