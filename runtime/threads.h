/* The process's threads: their lanes, their names, and when they came and went. */
#ifndef TK_RUNTIME_THREADS_H
#define TK_RUNTIME_THREADS_H

#include "format/packer.h"
#include "runtime/lane.h"
#include "runtime/source.h"

enum { TK_MAX_THREADS = 8192, TK_MAX_THREAD_NAME = 64 };

struct tk_thread {
    _Alignas(128) struct tk_lane lane;
    struct tk_lane handler_lane;
    bool in_fiber;
    uint64_t fiber;

    /* Under the registry's lock. */
    enum {
        TK_THREAD_FREE,
        TK_THREAD_RESERVED,
        TK_THREAD_LIVE,
        TK_THREAD_EXITING,
        TK_THREAD_GONE
    } state;
    pid_t tid;
    uint32_t holds;
    uint32_t described;            /* the recording that has its definition */
    bool attached;                 /* it has called into tracekit, so it will say when it exits */
    bool has_room;                 /* in the pool, beyond its cap */
    bool named;                    /* by the host */
    uint64_t begin, end, revision; /* CLOCK_MONOTONIC */
    char name[TK_MAX_THREAD_NAME];
};

/* The calling thread, added if need be. NULL past the limit, and in a child of a raw fork. */
struct tk_thread *tk_thread_attach(void);
/* The calling thread if it has been added. */
struct tk_thread *tk_thread_self(void);
void tk_thread_set_name(const char *name);
/* Makes the calling thread one of tracekit's own, until it exits. */
bool tk_thread_make_own(void);

/* True in a child that was made without the fork handlers: it has the parent's state and must not
 * use it. */
bool tk_is_raw_fork(void);

void tk_threads_init(void);
void tk_threads_unload(void);
void tk_threads_before_fork(void);
void tk_threads_after_fork(bool in_child);

/* Held while one of tracekit's threads starts, so that nobody takes it for the host's. */
extern pthread_mutex_t tk_spawn_lock;

/* The rest is for the collector. */

void tk_threads_begin_recording(uint32_t number, uint64_t start_monotonic, void (*on_exit)(void));
/* Finds the threads that have gone, and defines those that are new or changed. */
enum tk_review { TK_REVIEW_EXITS, TK_REVIEW_SOME_NAMES, TK_REVIEW_ALL_NAMES };
void tk_threads_review(enum tk_review extent);
/* After a pass that reached the present: frees the threads that the review before it found gone. */
void tk_threads_reap(struct tk_packer *packer);
/* Whether every thread that is left is tracekit's own. */
bool tk_threads_host_has_gone(void);

#endif
