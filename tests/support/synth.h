/* Writes a profile with planted events at exact times, through the real packer. Times are
 * nanoseconds since the start, and must not go back within a thread. Any failure aborts. */
#ifndef TK_TESTS_SYNTH_H
#define TK_TESTS_SYNTH_H

#include "format/definitions.h"

/* The profile's `start_monotonic`, for fields that hold CLOCK_MONOTONIC times. */
#define SYNTH_START_MONOTONIC UINT64_C(1000000000000)

struct synth;

struct synth *synth_open(const char *path);
/* Each returns a new id, from 1. */
uint32_t synth_thread(struct synth *synth, const char *name);
uint32_t synth_site(struct synth *synth, const char *name, const char *group);
/* A new frame in a made-up module, with this name. */
uint64_t synth_function(struct synth *synth, const char *name);
void synth_define(struct synth *synth, const struct tk_record *definition);

void synth_begin(struct synth *synth, uint32_t thread, uint64_t time, uint32_t site);
void synth_end(struct synth *synth, uint32_t thread, uint64_t time);
/* Any of the edges in tracekit/inline.h. */
void synth_edge(struct synth *synth, uint32_t thread, uint64_t time, unsigned op, uint32_t site);
void synth_fiber_enter(struct synth *synth, uint32_t thread, uint64_t time, uint64_t fiber,
                       const char *name);
void synth_fiber_leave(struct synth *synth, uint32_t thread, uint64_t time);
/* As tk_emit would at that time. Samples go to the thread's second buffer, as a handler's do. */
void synth_record(struct synth *synth, uint32_t thread, uint64_t time,
                  const struct tk_record *record);

/* Writes a chunk of the events before `time`; later ones wait. No earlier event may follow. */
void synth_cut(struct synth *synth, uint64_t time);
/* Cuts at `time`, which must be after every event, ends the profile and frees the writer. */
void synth_close(struct synth *synth, uint64_t time);

#endif
