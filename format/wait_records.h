/* Locks and flows (docs/format/waits.md). */
#ifndef TK_FORMAT_WAIT_RECORDS_H
#define TK_FORMAT_WAIT_RECORDS_H

#include "format/record.h"

/* A lock is known by its address. The site gives its name, and the place where it was taken. */
enum {
    /* Address; site. A stack. The thread is about to wait for the lock. */
    TK_RECORD_LOCK_WAIT = TK_KIND(TK_TOPIC_LOCKS, 0),
    /* Address; site. Written once the lock is held; it ends the thread's wait, if there was one. */
    TK_RECORD_LOCK_ACQUIRED,
    /* Address. Written while the lock is still held. */
    TK_RECORD_LOCK_RELEASE,
    /* Address. The wait ended without the lock. */
    TK_RECORD_LOCK_GAVE_UP,
};

/* Each has the same fields: the job's id; the site that names it, in SUBMIT alone; and, on a fiber,
 * 1 and the fiber's id. */
enum {
    TK_RECORD_FLOW_SUBMIT = TK_KIND(TK_TOPIC_FLOWS, 0),
    TK_RECORD_FLOW_BEGIN,
    TK_RECORD_FLOW_END,
    /* A wait for the jobs that have this id. Id 0 is a wait for any. */
    TK_RECORD_FLOW_WAIT_BEGIN,
    TK_RECORD_FLOW_WAIT_END,
};

#endif
