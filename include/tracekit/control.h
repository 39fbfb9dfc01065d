/* Starting and stopping from code. Any thread; not a signal handler. Where the macros are disabled,
 * these do nothing and need no library. */
#ifndef TRACEKIT_CONTROL_H
#define TRACEKIT_CONTROL_H

#include "api.h"
#include "error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum tracekit_sample_clock {
    TRACEKIT_CLOCK_AUTO, /* the first of the next two that works */
    TRACEKIT_CLOCK_PERF,
    TRACEKIT_CLOCK_TIMER,
    TRACEKIT_CLOCK_WALL /* blocked threads too */
} tracekit_sample_clock;

/* Zero is each field's default. Set `size` to sizeof(tracekit_options). */
typedef struct tracekit_options {
    size_t size;
    const char *path;   /* TRACEKIT_OUT; by default the program's name and ".tracekit" */
    uint32_t sample_hz; /* TRACEKIT_SAMPLE_HZ: up to 10000 */
    tracekit_sample_clock sample_clock; /* TRACEKIT_SAMPLE_CLOCK */
    uint64_t ring_bytes;                /* TRACEKIT_RING: keep the newest data within this size */
    uint64_t hitch_ns;                  /* TRACEKIT_HITCH: and the worst frames over this length */
    bool drop_when_full; /* TRACEKIT_DROP: lose events rather than wait for a buffer */
} tracekit_options;

#if TRACEKIT_ENABLED

/* Reads the variables, once. The library does so as it loads; call this only to record even
 * earlier. */
TRACEKIT_API void tracekit_start_from_environment(void);

/* Starts a recording; `options` may be NULL. It fails if one is running. */
TRACEKIT_API bool tracekit_start(const tracekit_options *options, tracekit_error *error);
/* Finishes the profile, as happens at exit. Another recording may follow. */
TRACEKIT_API void tracekit_stop(void);
TRACEKIT_API bool tracekit_is_recording(void);

/* While paused, no scope begins and nothing is sampled. Open scopes still end. */
TRACEKIT_API void tracekit_pause(void);
TRACEKIT_API void tracekit_resume(void);

/* Writes everything recorded so far to another file. Other threads go on recording meanwhile. */
TRACEKIT_API bool tracekit_save(const char *path, tracekit_error *error);

/* Switches a group of scopes on or off, at any time. All are on at first. */
TRACEKIT_API void tracekit_enable_group(const char *group, bool on);

/* Sends the library's messages to a function, from any thread; NULL sends them to standard error.
 * It must not call the functions above.
 */
TRACEKIT_API void tracekit_set_log(void (*log)(const char *message));

#else

#define tracekit_start(options, error) (TRACEKIT_UNUSED_(options), tracekit_disabled_(error))
#define tracekit_start_from_environment() ((void)0)
#define tracekit_stop() ((void)0)
#define tracekit_is_recording() tracekit_disabled_(TRACEKIT_NULL_)
#define tracekit_pause() ((void)0)
#define tracekit_resume() ((void)0)
#define tracekit_save(path, error) (TRACEKIT_UNUSED_(path), tracekit_disabled_(error))
#define tracekit_enable_group(group, on) (TRACEKIT_UNUSED_(group), TRACEKIT_UNUSED_(on))
#define tracekit_set_log(log) TRACEKIT_UNUSED_(log)

static inline bool tracekit_disabled_(tracekit_error *error) {
    const tracekit_error reason = {"tracekit is compiled out of this build"};
    if (error)
        *error = reason;
    return false;
}

#endif
#endif
