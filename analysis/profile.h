/* An open profile: the store, and what queries have built on it. */
#ifndef TK_ANALYSIS_PROFILE_H
#define TK_ANALYSIS_PROFILE_H

#include "analysis/labels.h"

#include <pthread.h>

struct tk_digests {
    pthread_mutex_t lock;
    struct tk_map entries, builders; /* the second, those that a query has considered */
    struct tk_digest_entry *oldest, *newest;
    size_t bytes;
};

struct tracekit_profile {
    /* Queries share it, also recursively, which glibc's default kind allows. A refresh owns it. */
    pthread_rwlock_t lock;
    /* A refresh holds it while it waits, so that a stream of new queries cannot keep it out. */
    pthread_mutex_t turnstile;
    struct tk_store *store;
    uint64_t refreshes;
    uint64_t names;    /* one more than the frames that had names at the last refresh */
    uint32_t sections; /* that any chunk has had */
    /* How far any chunk's records reach before its beginning, and after its end. */
    uint64_t lead_ns, lag_ns;
    uint64_t settled_ns; /* the chunks up to here have been counted in the three above */

    pthread_mutex_t spare_lock; /* guards the next four, and is never held while waiting */
    struct tk_interner texts;
    struct tk_worker_scratch *spare_scratch;
    size_t spare_count;
    struct tk_cache_entry *cache;

    pthread_mutex_t functions_lock;
    struct tk_labels functions[2]; /* by whether inlines are folded */

    struct tk_digests digests;
};

/* Holds off refreshes. Holds may nest. */
void tk_profile_hold(tracekit_profile *profile);
void tk_profile_let_go(tracekit_profile *profile);
/* For a thread whose whole life lies within another's hold, so that its own count as nested. */
void tk_profile_share_hold(void);

/* A copy that lasts as long as the profile. When memory is short, a stand-in. */
const char *tk_profile_text(tracekit_profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
