#include "sampler/handler/space.h"

#include "sampler/handler/snapshot.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { GUARD = 64 << 10, CANDIDATES = 4, SLOW_WALKS_BEFORE_ASKING = 16 };

__thread struct tk_space *tk_own_space;
struct tk_space *tk_spaces;
struct tk_stack_range tk_first_stack;

/* The search goes round the list from its last find. Where threads have been ending it goes all the
 * way, so that churn adds no spaces; where they have only been starting it tries a few, so that
 * each is quick. */
static struct tk_space *take_over(pid_t self) {
    static struct tk_space *resume_at;
    static bool found_last_time;
    struct tk_space *head = __atomic_load_n(&tk_spaces, __ATOMIC_ACQUIRE);
    struct tk_space *space = __atomic_load_n(&resume_at, __ATOMIC_ACQUIRE), *found = NULL;
    space = space ? space : head;
    long process = syscall(SYS_getpid);
    int candidates = __atomic_load_n(&found_last_time, __ATOMIC_RELAXED) ? INT_MAX : CANDIDATES;
    for (int ends = 0; space && candidates-- && ends < 2;) {
        pid_t owner = __atomic_load_n(&space->owner, __ATOMIC_RELAXED);
        if (syscall(SYS_tgkill, process, (long)owner, 0L) != 0 && errno == ESRCH &&
            __atomic_compare_exchange_n(&space->owner, &owner, self, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED)) {
            found = space;
            break;
        }
        ends += !space->next;
        space = space->next ? space->next : head;
    }
    __atomic_store_n(&resume_at, space, __ATOMIC_RELEASE);
    __atomic_store_n(&found_last_time, found != NULL, __ATOMIC_RELAXED);
    return found;
}

static struct tk_space *add(pid_t self) {
    char *pages = tk_raw_pages(GUARD + TK_SIGNAL_STACK_SIZE + sizeof(struct tk_space));
    if (!pages)
        return NULL;
    syscall(SYS_mprotect, pages, (long)GUARD, (long)PROT_NONE);
    struct tk_space *space = (struct tk_space *)(pages + GUARD + TK_SIGNAL_STACK_SIZE);
    space->owner = self;
    space->signal_stack = (stack_t){.ss_sp = pages + GUARD, .ss_size = TK_SIGNAL_STACK_SIZE};
    space->next = __atomic_load_n(&tk_spaces, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&tk_spaces, &space->next, space, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED)) {
    }
    return space;
}

struct tk_space *tk_space_claim(void) {
    pid_t self = (pid_t)syscall(SYS_gettid);
    struct tk_space *space = take_over(self);
    if (!space && !(space = add(self)))
        return NULL;
    space->slow_walks = 0;
    space->hosts_signal_stack = (stack_t){.ss_flags = SS_DISABLE};
    /* glibc keeps a thread's descriptor at the top of its stack. */
    __atomic_store_n(&space->anchor, (uint64_t)pthread_self(), __ATOMIC_SEQ_CST);
    __atomic_store_n(&space->range_anchor, 0, __ATOMIC_SEQ_CST);
    return tk_own_space = space;
}

struct tk_stack_range tk_space_find_stack(struct tk_space *space) {
    /* Finding it means reading the process's mappings, which a short thread does not repay. */
    if (space->slow_walks < SLOW_WALKS_BEFORE_ASKING &&
        ++space->slow_walks == SLOW_WALKS_BEFORE_ASKING) {
        __atomic_store_n(&space->wants_range, true, __ATOMIC_RELEASE);
        __atomic_store_n(&tk_mailbox.ranges_wanted, true, __ATOMIC_RELEASE);
        tk_wake_worker();
    }
    return (struct tk_stack_range){0};
}
