#include "runtime/gate.h"

#include "base/log.h"
#include "base/map.h"
#include "base/os.h"

#include <string.h>
#include <tracekit/inline.h>

enum { NO_GROUP = 1, STARTED = 63 };

/* Every copy of the library has one, which AddressSanitizer allows only in a named section. */
__attribute__((section("tracekit_data"))) uint64_t tracekit_gate;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static enum tk_gate_state state;
static uint64_t disabled, group_hashes[STARTED];
static unsigned group_count = NO_GROUP + 1;
static struct tk_gate_link *links;

void tk_gate_lock(void) {
    pthread_mutex_lock(&lock);
}

void tk_gate_unlock(void) {
    pthread_mutex_unlock(&lock);
}

/* Release: a thread that finds the gate open and takes a slow path sees the recording set up. */
static void publish_and_unlock(void) {
    uint64_t gate = state == TK_GATE_OPEN     ? ~(disabled | 1)
                    : state == TK_GATE_PAUSED ? UINT64_C(1) << STARTED
                                              : 0;
    __atomic_store_n(&tracekit_gate, gate, __ATOMIC_RELEASE);
    for (const struct tk_gate_link *link = links; link; link = link->next)
        __atomic_store_n(link->gate, gate, __ATOMIC_RELEASE);
    tk_gate_unlock();
}

void tk_gate_set(enum tk_gate_state next) {
    tk_gate_lock();
    state = next;
    publish_and_unlock();
}

unsigned tk_gate_group(const char *name) {
    static bool warned;
    if (!name || !*name)
        return NO_GROUP;
    uint64_t hash = tk_hash(name, strlen(name), 0);
    tk_gate_lock();
    unsigned group = NO_GROUP + 1;
    while (group < group_count && group_hashes[group] != hash)
        group++;
    if (group == group_count && group < STARTED)
        group_hashes[group_count++] = hash;
    tk_gate_unlock();
    if (group < STARTED)
        return group;
    if (!__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        tk_log("only %d groups can be switched; \"%s\" and later ones stay on",
               STARTED - NO_GROUP - 1, name);
    return NO_GROUP;
}

void tk_gate_enable_group(const char *name, bool on) {
    unsigned group = tk_gate_group(name);
    if (group == NO_GROUP)
        return;
    tk_gate_lock();
    disabled = (disabled & ~(UINT64_C(1) << group)) | (uint64_t)!on << group;
    publish_and_unlock();
}

void tk_gate_link(struct tk_gate_link *link, bool add) {
    tk_gate_lock();
    struct tk_gate_link **at = &links;
    while (*at && *at != link)
        at = &(*at)->next;
    if (add || *at)
        *at = add ? link : link->next;
    publish_and_unlock();
}
