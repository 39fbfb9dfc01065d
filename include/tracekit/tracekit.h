/* tracekit's macros. They are safe on any thread at any time, before start and after stop too, but
 * not in a signal handler. Their arguments are evaluated only while recording; under
 * -DTRACEKIT_DISABLE they leave no code and need no library.
 *
 * A name is any C string. A literal is looked up once; anything else is looked up at each use, and
 * each distinct name is stored once. tracekit copies every string that it is given. */
#ifndef TRACEKIT_H
#define TRACEKIT_H

#include "control.h"
#include "events.h"
#include "inline.h"
#include "memory.h"
#include "waits.h"

/* Times the rest of the block, under a name or under the function's own. */
#define TRACEKIT_SCOPE(name) TRACEKIT_BLOCK_(name, "", 0)
#define TRACEKIT_FUNCTION() TRACEKIT_BLOCK_("", "", 0)

/* Times a stretch that is not a block. NEXT ends one and begins another with one clock read. */
#define TRACEKIT_BEGIN(name) TRACEKIT_BEGIN_IN("", name, 0)
#define TRACEKIT_NEXT(name) TRACEKIT_NEXT_IN("", name, 0)
#define TRACEKIT_END() TRACEKIT_EDGE_(TRACEKIT_OP_END_, TRACEKIT_OP_END_, "", "", 0)

/* The same in a group, for tracekit_enable_group(), and with a colour: 0xRRGGBB, or 0 for any. Both
 * must be constants. */
#define TRACEKIT_SCOPE_IN(group, name, color) TRACEKIT_BLOCK_(name, group, color)
#define TRACEKIT_FUNCTION_IN(group, color) TRACEKIT_BLOCK_("", group, color)
#define TRACEKIT_BEGIN_IN(group, name, color) \
    TRACEKIT_EDGE_(TRACEKIT_OP_BEGIN_, TRACEKIT_OP_HIDDEN_BEGIN_, name, group, color)
#define TRACEKIT_NEXT_IN(group, name, color) \
    TRACEKIT_EDGE_(TRACEKIT_OP_NEXT_, TRACEKIT_OP_HIDDEN_NEXT_, name, group, color)

/* Attaches a number or text to the innermost scope that is being recorded, this time round. */
#define TRACEKIT_VALUE(number) \
    TRACEKIT_USING_(number,    \
                    TRACEKIT_IF_RECORDING_(tracekit_attach_value(TRACEKIT_CAST_(double, number))))
#define TRACEKIT_TEXT(text) TRACEKIT_TEXT_SIZED(text, SIZE_MAX)
#define TRACEKIT_TEXT_SIZED(text, size)           \
    TRACEKIT_USING_(text, TRACEKIT_UNUSED_(size); \
                    TRACEKIT_IF_RECORDING_(tracekit_attach_text(text, size)))

/* One frame ends and the next begins: in the main set, or in another, such as a server's ticks. */
#define TRACEKIT_FRAME() TRACEKIT_FRAME_NAMED("frame")
#define TRACEKIT_FRAME_NAMED(name) TRACEKIT_WITH_SITE_(name, tracekit_mark_frame(tracekit_id_))

/* A value over time. COUNTER takes an integer or a real; BYTES is shown as a size. */
#define TRACEKIT_COUNTER(name, value)                                                           \
    TRACEKIT_USING_(                                                                            \
        value, TRACEKIT_WITH_SITE_(                                                             \
                   name, __builtin_classify_type((value) + 0) == __builtin_classify_type(0.0)   \
                             ? tracekit_count_real(tracekit_id_, TRACEKIT_CAST_(double, value)) \
                             : tracekit_count(tracekit_id_, TRACEKIT_CAST_(int64_t, value))))
#define TRACEKIT_COUNTER_BYTES(name, bytes) \
    TRACEKIT_USING_(bytes,                  \
                    TRACEKIT_WITH_SITE_(    \
                        name, tracekit_count_bytes(tracekit_id_, TRACEKIT_CAST_(int64_t, bytes))))

/* A line of text on the timeline. */
#define TRACEKIT_MESSAGE(text) TRACEKIT_MESSAGE_SIZED(text, SIZE_MAX)
#define TRACEKIT_MESSAGE_SIZED(text, size)        \
    TRACEKIT_USING_(text, TRACEKIT_UNUSED_(size); \
                    TRACEKIT_IF_RECORDING_(tracekit_message(text, size)))

/* Says that this thread now runs a fiber, or its own code again. A fiber's scopes follow it from
 * thread to thread. ENTER alone switches straight from one fiber to another. `id` is a uint64_t. */
#define TRACEKIT_FIBER_ENTER(id, name)          \
    TRACEKIT_USING_(id, TRACEKIT_UNUSED_(name); \
                    TRACEKIT_IF_STARTED_(tracekit_fiber_enter(id, name)))
#define TRACEKIT_FIBER_LEAVE() TRACEKIT_IF_STARTED_(tracekit_fiber_leave())

#if TRACEKIT_ENABLED

/* Names the calling thread, in place of its OS name. It also counts before recording starts. */
#define TRACEKIT_THREAD_NAME(name) tracekit_name_thread(name)

#define TRACEKIT_IF_STARTED_(call) (tracekit_gate_() ? (call) : (void)0)

/* What the macros call. Text ends at a zero byte or after `size` bytes. */
TRACEKIT_API void tracekit_attach_value(double number);
TRACEKIT_API void tracekit_attach_text(const char *text, size_t size);
TRACEKIT_API void tracekit_mark_frame(uint32_t site);
TRACEKIT_API void tracekit_count(uint32_t site, int64_t value);
TRACEKIT_API void tracekit_count_real(uint32_t site, double value);
TRACEKIT_API void tracekit_count_bytes(uint32_t site, int64_t bytes);
TRACEKIT_API void tracekit_message(const char *text, size_t size);
TRACEKIT_API void tracekit_fiber_enter(uint64_t id, const char *name);
TRACEKIT_API void tracekit_fiber_leave(void);
TRACEKIT_API void tracekit_name_thread(const char *name);

#else

#define TRACEKIT_THREAD_NAME(name) TRACEKIT_UNUSED_(name)
#define TRACEKIT_IF_STARTED_(call) ((void)0)

#endif
#endif
