/* Tracy's C++ macros, recording with tracekit. docs/from-tracy.md has the differences. */
#ifndef TRACEKIT_COMPAT_TRACY_HPP
#define TRACEKIT_COMPAT_TRACY_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"
#include "TracyC.h"

#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif

namespace tracy {
enum class PlotFormatType { Number, Memory, Percentage };
enum class MessageSeverity { Trace, Debug, Info, Warning, Error, Fatal };
} // namespace tracy

#if TRACEKIT_TRACY_

class tracekit_tracy_zone {
  public:
    explicit tracekit_tracy_zone(TracyCZoneCtx zone) : zone_(zone) {
    }
    tracekit_tracy_zone(const tracekit_tracy_zone &) = delete;
    tracekit_tracy_zone &operator=(const tracekit_tracy_zone &) = delete;
    ~tracekit_tracy_zone() {
        TracyCZoneEnd(zone_);
    }

    bool IsActive() const {
        return zone_ != 0;
    }
    void Text(const char *text, size_t size) const {
        TracyCZoneText(zone_, text, size);
    }
    void Name(const char *text, size_t size) const {
        Text(text, size);
    }
    void Value(uint64_t value) const {
        TracyCZoneValue(zone_, value);
    }
    void Color(uint32_t) const {
    }

  private:
    TracyCZoneCtx zone_;
};

/* ZoneText and its kin act on the variable of this name. ZoneScoped declares none, so that nested
 * zones shadow nothing; the name is then this function's, and stands for the innermost scope. */
inline void ___tracy_scoped_zone() {
}
inline bool tracekit_tracy_is_active_(void (*)()) {
    return tracekit_gate_() & 2;
}
inline bool tracekit_tracy_is_active_(const tracekit_tracy_zone &zone) {
    return zone.IsActive();
}

inline void tracekit_tracy_log_(size_t size, const char *text) {
    TracyCMessage(text, size);
}
inline void tracekit_tracy_log_(const char *text) {
    TracyCMessageL(text);
}

#define ZoneNamedNC(zone, name, color, active) \
    tracekit_tracy_zone zone(TRACEKIT_TRACY_BEGIN_(name, color, active))
#define TracyLockableN(type, variable, name) \
    tracekit_lockable<type> variable {       \
        name                                 \
    }
#define LockableBase(type) tracekit_lockable<type>

#else

#define ZoneNamedNC(zone, name, color, active) ((void)0)
#define TracyLockableN(type, variable, name) type variable
#define LockableBase(type) type

#endif

/* Zones */

#define ZoneScopedNC(name, color) TRACEKIT_TRACY_DO_(TRACEKIT_SCOPE_IN("", name, color))
#define ZoneScoped ZoneScopedNC("", 0)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC("", color)
#define ZoneNamed(zone, active) ZoneNamedNC(zone, "", 0, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, "", color, active)
#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientN(zone, name, active) ZoneNamedN(zone, name, active)
#define ZoneTransientNC(zone, name, color, active) ZoneNamedNC(zone, name, color, active)

#define ZoneIsActiveV(zone) TRACEKIT_TRACY_TEST_(tracekit_tracy_is_active_(zone))
#define ZoneTextV(zone, text, size) TracyCZoneText(ZoneIsActiveV(zone), text, size)
#define ZoneTextVF(zone, ...) TracyCZoneTextF(ZoneIsActiveV(zone), __VA_ARGS__)
#define ZoneNameV(zone, text, size) ZoneTextV(zone, text, size)
#define ZoneNameVF(zone, ...) ZoneTextVF(zone, __VA_ARGS__)
#define ZoneValueV(zone, value) TracyCZoneValue(ZoneIsActiveV(zone), value)
#define ZoneColorV(zone, color) TracyCZoneColor(zone, color)

#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(text, size) ZoneText(text, size)
#define ZoneNameF(...) ZoneTextF(__VA_ARGS__)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)

/* Frames, plots, messages and fibers */

#define FrameMark TracyCFrameMark
#define FrameMarkNamed TracyCFrameMarkNamed
#define FrameMarkStart TracyCFrameMarkStart
#define FrameMarkEnd TracyCFrameMarkEnd
#define FrameImage TracyCFrameImage

#define TracyPlot TracyCPlot
#define TracyPlotConfig TracyCPlotConfig

#define TracyMessage TracyCMessage
#define TracyMessageL TracyCMessageL
#define TracyMessageC TracyCMessageC
#define TracyMessageLC TracyCMessageLC
#define TracyAppInfo TracyCAppInfo
#define TracyLogString(severity, color, depth, ...) \
    TRACEKIT_TRACY_DO_(tracekit_tracy_log_(__VA_ARGS__))

#define TracyFiberEnter TracyCFiberEnter
#define TracyFiberEnterHint(fiber, hint) TracyCFiberEnter(fiber)
#define TracyFiberLeave TracyCFiberLeave

#define TracyIsConnected TracyCIsConnected
#define TracySetProgramName(name) TRACEKIT_TRACY_IGNORE_(name)
#define TracyNoop ((void)0)

/* Memory and locks */

#define TracyAlloc TracyCAlloc
#define TracyFree TracyCFree
#define TracyAllocN TracyCAllocN
#define TracyFreeN TracyCFreeN
#define TracyMemoryDiscard TracyCMemoryDiscard

#define TracyLockable(type, variable) TracyLockableN(type, variable, #variable)
#define TracySharedLockable TracyLockable
#define TracySharedLockableN TracyLockableN
#define SharedLockableBase LockableBase
#define LockMark(variable) TRACEKIT_TRACY_IGNORE_(variable)
#define LockableName(variable, name, size) TRACEKIT_TRACY_IGNORE_(name)

/* The forms with a stack depth, which is not needed: samples and allocations have whole stacks. */

#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScopedC(color)
#define ZoneScopedNCS(name, color, depth) ZoneScopedNC(name, color)
#define ZoneNamedS(zone, depth, active) ZoneNamed(zone, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedN(zone, name, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedC(zone, color, active)
#define ZoneNamedNCS(zone, name, color, depth, active) ZoneNamedNC(zone, name, color, active)
#define ZoneTransientS ZoneNamedS
#define ZoneTransientNS ZoneNamedNS
#define TracyMessageS TracyCMessageS
#define TracyMessageLS TracyCMessageLS
#define TracyMessageCS TracyCMessageCS
#define TracyMessageLCS TracyCMessageLCS
#define TracyAllocS TracyCAllocS
#define TracyFreeS TracyCFreeS
#define TracyAllocNS TracyCAllocNS
#define TracyFreeNS TracyCFreeNS

#endif
