/* The host's threads: finding them, giving them clocks, and letting them go. */
#ifndef TK_SAMPLER_CLOCKS_THREADS_H
#define TK_SAMPLER_CLOCKS_THREADS_H

#include <stdbool.h>
#include <stdint.h>

void tk_watch_begin(void);
/* Gives the calling thread a timer at once; the worker adds the rest if the thread lasts. False on
 * one of tracekit's own. */
bool tk_watch_caller(bool newborn);
/* The hook for a thread's exit. */
void tk_watch_caller_exits(void);
void tk_watch_pause(bool paused);

/* The worker's. Does what is due, and returns when to call again. */
uint64_t tk_watch_work(uint64_t now);
/* The worker's. No handler writes a sample after it. */
void tk_watch_end(void);

void tk_watch_before_fork(void);
void tk_watch_after_fork(bool in_child);

#endif
