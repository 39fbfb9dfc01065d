/* Writing records from the host's threads. Any thread; not a signal handler; errno is kept.
 *
 * A process may hold several copies of the library (an executable and its plugins, each linked
 * statically). These functions reach the one copy that records, so code that keeps its process-wide
 * state through them alone works in any copy. */
#ifndef TK_RUNTIME_EMIT_H
#define TK_RUNTIME_EMIT_H

#include "format/definitions.h"
#include "format/events.h"

#include <pthread.h>
#include <tracekit/inline.h>

/* True while recording and not paused. */
static inline bool tk_recording(void) {
    return tracekit_gate_() & 2;
}

/* Call it before recording that this thread has taken over a fiber, a block of memory or a job. The
 * processor may otherwise read the clock while the load that hands it over is still waiting, and
 * the record would sort before the last ones of the thread that had it. */
static inline void tk_after_handover(void) {
    tracekit_finish_loads_();
}

void tk_emit_slowly(const struct tk_record *fitted);

/* Adds a record to the calling thread's buffer, paused or not; does nothing when stopped. It never
 * calls malloc, and takes no lock except at a thread's first event or when the pool must grow. Text
 * and stack are cut to their limits. Once it returns, the record survives the death of the process.
 */
__attribute__((always_inline)) static inline void tk_emit(const struct tk_record *record) {
    const struct tk_record fitted = tk_event_fit(record);
    size_t words = tk_event_words(&fitted);
    tracekit_lane *lane = tracekit_lane_();
    uint64_t *at = lane->cursor;
    if (TRACEKIT_LIKELY_((uintptr_t)at + words * sizeof *at <= (uintptr_t)lane->limit)) {
        tk_event_write(at, tracekit_ticks_(), &fitted);
        lane->cursor = at + words;
    } else {
        const struct tk_record copy = fitted; /* so that the fast path builds nothing in memory */
        tk_emit_slowly(&copy);
    }
}

/* As tk_emit, for a record that has only fields and a whole stack, which recurs. `*copy`, at first
 * NULL, remembers where those frames were last written. If that is in the thread's current block,
 * the record points there, and far fewer cache lines go to the collector and back. */
static inline void tk_emit_recurring(const struct tk_record *record, const uint64_t **copy) {
    tracekit_lane *lane = tracekit_lane_();
    uint64_t *at = lane->cursor;
    const uint64_t *frames = *copy;
    size_t count = record->frame_count;
    bool shares =
        (uintptr_t)at + (2u + record->field_count) * sizeof *at <= (uintptr_t)lane->limit &&
        (uintptr_t)lane->limit - (uintptr_t)frames <= TK_BLOCK_WORDS * sizeof *at &&
        (uintptr_t)frames + count * sizeof *at <= (uintptr_t)at;
    /* The block may have been recycled since. */
    uint64_t difference = 0;
    for (size_t i = 0; shares && i < count; i++)
        difference |= frames[i] ^ record->frames[i];
    if (shares && !difference) {
        lane->cursor = tk_event_write_sharing(at, tracekit_ticks_(), record, frames);
    } else {
        tk_emit(record);
        *copy = (const uint64_t *)((uintptr_t)tracekit_lane_()->cursor - count * sizeof *at);
    }
}

/* As tk_emit, for a definition that this and every later recording needs, a forked child's too. It
 * works while stopped. An identical one is kept once. */
void tk_define(const struct tk_record *record);

/* States a fact about this recording. */
void tk_set_property(const char *key, const char *value);

/* The id of a site with this name and no place, for names made at run time; 0 if there can be none.
 */
uint32_t tk_name_id(const char *name);

/* A site's name, which lasts as long as the process. */
const char *tk_site_name_of(uint32_t id);

/* A pointer that all copies share, for the allocation tracker's state. */
void **tk_memory_slot(void);

/* The fiber that the calling thread is running, if any. */
bool tk_current_fiber(uint64_t *id);

/* A reading of the clock that stamps events, and how to turn a recent one into CLOCK_MONOTONIC
 * time. */
uint64_t tk_ticks(void);
struct tk_tick_scale {
    uint64_t ticks, ns;
    double ns_per_tick;
};
struct tk_tick_scale tk_tick_scale(void);

/* A number that nothing else in this process has been given, from 1. */
uint64_t tk_unique_id(void);

/* The calling thread's id in profiles, or 0 when nothing is being recorded. */
uint32_t tk_thread_id(void);

/* Counts recordings, so that cached state can tell that a new one has begun. */
uint32_t tk_recording_number(void);

/* Adds a record with the caller's stack. Frames inside that of `return_address`, which is the
 * public function's __builtin_return_address(0), are left out. It needs no sampling clock. */
void tk_emit_with_stack(struct tk_record *record, const void *return_address);

/* True on tracekit's own threads, and while a host's thread is inside one of tracekit's slow paths.
 * Hooks on malloc or pthread_create pass such calls straight on. */
bool tk_is_busy(void);
/* Marks the calling thread so; calls nest. */
void tk_busy_begin(void);
void tk_busy_end(void);

/* Starts one of tracekit's own threads: named, busy for life, with every signal blocked. It is
 * never sampled and has no place in the profile, but it may call tk_emit. */
bool tk_spawn_own(pthread_t *thread, const char *name, void (*run)(void *), void *argument);

/* The same, for one that nobody joins. */
void tk_spawn_detached(void (*run)(void *));

#endif
