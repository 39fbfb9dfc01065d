/* The entry points of the one copy of the library that records. A process holds several copies when
 * an executable or a plugin links it statically; the others reach this one through `tk_core`. */
#ifndef TK_RUNTIME_CORE_H
#define TK_RUNTIME_CORE_H

#include "runtime/gate.h"
#include "runtime/sites.h"
#include "runtime/threads.h"

struct tk_core {
    /* Both return the lane that the thread's macros should use from now on, or NULL. */
    tracekit_lane *(*write_edge)(uint32_t code);
    tracekit_lane *(*write_record)(const struct tk_record *fitted);
    uint32_t (*register_site)(const struct tk_place *place);
    void (*emit_with_stack)(struct tk_record *record, const void *return_address);
    struct tk_thread *(*thread)(void); /* NULL when nothing is being recorded */
    void (*name_thread)(const char *name);
    const char *(*site_name)(uint32_t id);
    uint64_t (*next_frame)(uint32_t *site);
    void (*define)(const struct tk_record *record);
    struct tk_tick_scale (*read_clock)(void);
    unsigned *(*busy_depth)(void);
    bool (*spawn)(pthread_t *thread, const char *name, void (*run)(void *), void *argument);
    void (*link_gate)(struct tk_gate_link *link, bool add);
    struct tk_shared *shared;
};

struct tk_shared {
    uint64_t last_unique_id;
    uint32_t recording_number;
    void *memory_slot;
    const bool *ticks_are_ns;
    const struct tk_source_hooks *hooks;
    /* Set in a forked child, whose own recording begins with its first event. */
    void (*start_on_demand)(void);
};

extern const struct tk_core tk_own_core;
extern const struct tk_core *tk_core;

#endif
