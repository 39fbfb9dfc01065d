/* What lasts from one recording to the next: sites, their groups, and other standing definitions.
 * Nothing here calls malloc, since a host's allocator may itself be instrumented. */
#ifndef TK_RUNTIME_SITES_H
#define TK_RUNTIME_SITES_H

#include "runtime/emit.h"

/* A macro's place in the source. With `copied`, the name may differ at each use. */
struct tk_place {
    tracekit_slot *slot;
    const char *name, *function, *file, *group;
    uint32_t line, color;
    bool copied;
};

/* A slot's value (tracekit/inline.h). The first takes no lock, and gives 0 for a site that is new.
 */
uint32_t tk_sites_find(const struct tk_place *place);
uint32_t tk_sites_register(const struct tk_place *place);
const char *tk_sites_name(uint32_t id);
void tk_sites_define(const struct tk_record *record);
/* Turns a frame mark's site into its set's, and returns the frame's number. */
uint64_t tk_sites_next_frame(uint32_t *id);

/* Emits every definition for a new recording, whose gate is open but paused. */
void tk_sites_replay(void);

void tk_sites_lock(void);
void tk_sites_unlock(void);

#endif
