/* What libtracekit-memory.so calls for the C and C++ heap. Exported, but not for other use. */
#ifndef TK_RUNTIME_MEMORY_HEAP_H
#define TK_RUNTIME_MEMORY_HEAP_H

#include <stdbool.h>
#include <stdint.h>
#include <tracekit/api.h>

/* The stack begins at `caller`, a return address. */
TRACEKIT_API void tracekit_heap_alloc(uint64_t address, uint64_t size, const void *caller);
/* Returns whether it was recorded. `expected` is false where the block may be tracekit's own. */
TRACEKIT_API bool tracekit_heap_free(uint64_t address, bool expected);
/* Takes back a free that was recorded. */
TRACEKIT_API void tracekit_heap_undo_free(uint64_t address);
/* Says in the log and the profile that the program's malloc is out of the hooks' reach. */
TRACEKIT_API void tracekit_heap_unreachable(void);

#endif
