/* What the runtime offers a source of samples, which lives in the copy of the library that records.
 */
#ifndef TK_RUNTIME_SOURCE_H
#define TK_RUNTIME_SOURCE_H

#include "format/record.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A host's thread. It is freed some time after the thread has gone and every hold is released. */
struct tk_thread;

/* Finds or adds a thread of this process, and holds it. NULL for tracekit's own threads, for one
 * that has gone unseen, past the limit on threads, or when nothing is being recorded. Any thread;
 * not a signal handler. */
struct tk_thread *tk_thread_hold(pid_t tid);
void tk_thread_release(struct tk_thread *thread);
uint32_t tk_thread_id_of(const struct tk_thread *thread);

/* Adds a record to the thread's second buffer, which is its signal handler's: one writer at a time.
 * Safe in a signal handler. It never waits: false means that there was no room. */
bool tk_emit_from_handler(struct tk_thread *thread, const struct tk_record *record);

/* Any may be NULL. */
struct tk_source_hooks {
    /* The next three run on the collector, which must keep up: slow work belongs on another thread.
     */

    /* Before each pass, so at least every 100 ms. It may call tk_emit. */
    void (*before_pass)(void);
    /* For a record marked TK_STACK_UNFINISHED, before it is packed. `record->frames` is `frames`,
     * which has room for TK_MAX_STACK_FRAMES, and `fields` likewise. It may change the record, and
     * call tk_emit. Where the process died first, a reader takes the stack as it stands, as cut,
     * and drops the last of TK_MAX_FIELDS fields, which is for the hook's own use. */
    void (*finish_stack)(struct tk_record *record, uint64_t *fields, uint64_t *frames);
    /* The distinct frames of a chunk that is about to be written. */
    void (*frames_seen)(const uint64_t *frames, size_t count);

    /* On a thread that is held or has recorded, as it exits (if it has ever called into tracekit).
     */
    void (*thread_exit)(void);
    /* On the thread that marks a frame. */
    void (*frame_marked)(void);
    /* Fills in the stack for tk_emit_with_stack, and emits the record. */
    void (*emit_with_stack)(struct tk_record *record, const void *return_address);
};

#endif
