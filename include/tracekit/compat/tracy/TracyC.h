/* Tracy's C macros, recording with tracekit. docs/from-tracy.md has the differences. */
#ifndef TRACEKIT_COMPAT_TRACYC_H
#define TRACEKIT_COMPAT_TRACYC_H

#include "../mapping.h"

/* Zones */

typedef uint32_t TracyCZoneCtx;

#define TracyCZoneNC(zone, name, color, active) \
    TracyCZoneCtx zone = TRACEKIT_TRACY_BEGIN_(name, color, active)
#define TracyCZone(zone, active) TracyCZoneNC(zone, "", 0, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNC(zone, "", color, active)

#if TRACEKIT_TRACY_
TRACEKIT_INLINE_ void TracyCZoneEnd(TracyCZoneCtx zone) {
    tracekit_block_end_(&zone);
}
#else
#define TracyCZoneEnd(zone) TRACEKIT_UNUSED_(zone)
#endif

#define TracyCZoneText(zone, text, size) TRACEKIT_TRACY_IF_(zone, TRACEKIT_TEXT_SIZED(text, size))
#define TracyCZoneTextF(zone, ...) TRACEKIT_TRACY_IF_(zone, TRACEKIT_TRACY_PRINT_(__VA_ARGS__))
#define TracyCZoneName(zone, text, size) TracyCZoneText(zone, text, size)
#define TracyCZoneNameF(zone, ...) TracyCZoneTextF(zone, __VA_ARGS__)
#define TracyCZoneValue(zone, value) TRACEKIT_TRACY_IF_(zone, TRACEKIT_VALUE(value))
#define TracyCZoneColor(zone, color) TRACEKIT_TRACY_IGNORE_(color)

/* Frames, plots, messages, threads and fibers */

#define TracyCFrameMark TRACEKIT_TRACY_DO_(TRACEKIT_FRAME())
#define TracyCFrameMarkNamed(name) TRACEKIT_TRACY_DO_(TRACEKIT_FRAME_NAMED(name))
#define TracyCFrameMarkStart(name) TracyCFrameMarkNamed(name)
#define TracyCFrameMarkEnd(name) TRACEKIT_TRACY_IGNORE_(name)
#define TracyCFrameImage(image, width, height, offset, flip) TRACEKIT_TRACY_IGNORE_(image)

#define TracyCPlot(name, value) TRACEKIT_TRACY_DO_(TRACEKIT_COUNTER(name, value))
#define TracyCPlotF(name, value) TracyCPlot(name, value)
#define TracyCPlotI(name, value) TracyCPlot(name, value)
#define TracyCPlotConfig(name, format, step, fill, color) TRACEKIT_TRACY_IGNORE_(name)

#define TracyCMessage(text, size) TRACEKIT_TRACY_DO_(TRACEKIT_MESSAGE_SIZED(text, size))
#define TracyCMessageL(text) TRACEKIT_TRACY_DO_(TRACEKIT_MESSAGE(text))
#define TracyCMessageC(text, size, color) TracyCMessage(text, size)
#define TracyCMessageLC(text, color) TracyCMessageL(text)
#define TracyCAppInfo(text, size) TracyCMessage(text, size)

#define TracyCSetThreadName(name) TRACEKIT_TRACY_DO_(TRACEKIT_THREAD_NAME(name))
#define TracyCFiberEnter(fiber) TRACEKIT_TRACY_FIBER_(fiber)
#define TracyCFiberLeave TRACEKIT_TRACY_DO_(TRACEKIT_FIBER_LEAVE())
#define TracyCIsConnected TRACEKIT_TRACY_TEST_(tracekit_is_recording())

/* Memory */

#define TracyCAlloc(pointer, size) TRACEKIT_TRACY_DO_(TRACEKIT_ALLOC(pointer, size))
#define TracyCFree(pointer) TRACEKIT_TRACY_DO_(TRACEKIT_FREE(pointer))
#define TracyCAllocN(pointer, size, pool) TRACEKIT_TRACY_DO_(TRACEKIT_ALLOC_IN(pool, pointer, size))
#define TracyCFreeN(pointer, pool) TRACEKIT_TRACY_DO_(TRACEKIT_FREE_IN(pool, pointer))
#define TracyCMemoryDiscard(pool) TRACEKIT_TRACY_DO_(TRACEKIT_POOL_RESET(pool))

/* The forms with a stack depth, which is not needed: samples and allocations have whole stacks. */

#define TracyCZoneS(zone, depth, active) TracyCZone(zone, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneN(zone, name, active)
#define TracyCZoneCS(zone, color, depth, active) TracyCZoneC(zone, color, active)
#define TracyCZoneNCS(zone, name, color, depth, active) TracyCZoneNC(zone, name, color, active)
#define TracyCMessageS(text, size, depth) TracyCMessage(text, size)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageCS(text, size, color, depth) TracyCMessage(text, size)
#define TracyCMessageLCS(text, color, depth) TracyCMessageL(text)
#define TracyCAllocS(pointer, size, depth) TracyCAlloc(pointer, size)
#define TracyCFreeS(pointer, depth) TracyCFree(pointer)
#define TracyCAllocNS(pointer, size, depth, pool) TracyCAllocN(pointer, size, pool)
#define TracyCFreeNS(pointer, depth, pool) TracyCFreeN(pointer, pool)

#endif
