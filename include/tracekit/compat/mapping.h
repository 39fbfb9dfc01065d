/* What tracy/Tracy.hpp and tracy/TracyC.h are built from. Nothing here is for direct use. */
#ifndef TRACEKIT_COMPAT_MAPPING_H
#define TRACEKIT_COMPAT_MAPPING_H

#include "../tracekit.h"
#include "../waits.h"

/* As in Tracy, the macros vanish, arguments and all, unless TRACY_ENABLE is defined. */
#if defined(TRACY_ENABLE) && TRACEKIT_ENABLED

#include <stdio.h>

#define TRACEKIT_TRACY_ 1
#define TRACEKIT_TRACY_DO_(...) __VA_ARGS__
#define TRACEKIT_TRACY_TEST_(condition) (condition)

/* Begins a scope if `active`. Its value is the event that will end the scope, or 0. */
#define TRACEKIT_TRACY_BEGIN_(name, color, active)                                       \
    (__extension__({                                                                     \
        const uint64_t tracekit_gate_now_ = (active) ? tracekit_gate_() : 0;             \
        tracekit_gate_now_                                                               \
            ? tracekit_block_begin_(tracekit_gate_now_,                                  \
                                    TRACEKIT_SITE_(tracekit_gate_now_, name, "", color)) \
            : 0;                                                                         \
    }))

#define TRACEKIT_TRACY_IF_(active, ...) \
    do {                                \
        if (active)                     \
            __VA_ARGS__;                \
    } while (0)

#define TRACEKIT_TRACY_PRINT_(...)                                            \
    do {                                                                      \
        char tracekit_text_[1024];                                            \
        if (snprintf(tracekit_text_, sizeof tracekit_text_, __VA_ARGS__) > 0) \
            TRACEKIT_TEXT(tracekit_text_);                                    \
    } while (0)

#else

#define TRACEKIT_TRACY_ 0
#define TRACEKIT_TRACY_DO_(...) ((void)0)
#define TRACEKIT_TRACY_TEST_(condition) false
#define TRACEKIT_TRACY_BEGIN_(name, color, active) 0
#define TRACEKIT_TRACY_IF_(active, ...) ((void)0)

#endif

#define TRACEKIT_TRACY_IGNORE_(value) TRACEKIT_TRACY_DO_(TRACEKIT_UNUSED_(value))

/* A fiber's name has one address, which serves as its id. */
#define TRACEKIT_TRACY_FIBER_(fiber)                                            \
    TRACEKIT_TRACY_DO_(do {                                                     \
        const char *const tracekit_fiber_ = (fiber);                            \
        TRACEKIT_FIBER_ENTER(TRACEKIT_WORD_(tracekit_fiber_), tracekit_fiber_); \
    } while (0))

#endif
