/* Tracy's functions that name a thread. */
#ifndef TRACEKIT_COMPAT_TRACYSYSTEM_HPP
#define TRACEKIT_COMPAT_TRACYSYSTEM_HPP

#include "../tracy/TracyC.h"

namespace tracy {

static inline void SetThreadName(const char *name) {
    (void)name;
    TracyCSetThreadName(name);
}

static inline void SetThreadNameWithHint(const char *name, int32_t) {
    SetThreadName(name);
}

} // namespace tracy

#endif
