/* Several copies of the library in one process agree on the one that records: the first to load.
 * They find each other through an ELF note, since a static copy's symbols are not visible to the
 * others. */
#ifndef TK_CONTROL_COPIES_H
#define TK_CONTROL_COPIES_H

#include "runtime/core.h"

#include <tracekit/control.h>

struct tk_copy {
    char version[16]; /* the rest is private to one version */
    bool records;
    const struct tk_core *core;
    bool (*start)(const tracekit_options *options, tracekit_error *error);
    void (*stop)(void);
    void (*pause)(bool paused);
    char *(*path)(bool in_file, tracekit_error *error);
    void (*enable_group)(const char *group, bool on);
    void (*set_log)(void (*log)(const char *message));
};

extern struct tk_copy tk_own_copy;

/* The copy that records: another one, which is then pinned, or else this one. NULL if it is of
 * another version. */
const struct tk_copy *tk_copies_elect(void);
/* Keeps dlclose from unloading this copy. */
void tk_copies_pin_self(void);

#endif
