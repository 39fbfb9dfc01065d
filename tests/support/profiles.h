/* Short questions about a profile, through the public API. Each fails the test on an error, and
 * what it returns lasts until the test ends. */
#ifndef TK_TESTS_PROFILES_H
#define TK_TESTS_PROFILES_H

#include "testing.h"

#include <tracekit/analysis.h>

struct facts {
    tracekit_profile *profile;
    const tracekit_info *info;
    const tracekit_totals *totals;
    const tracekit_scopes *scopes;
    const tracekit_open_scopes *open;
};

const struct facts *read_facts(const char *path);
/* For a test that reads many profiles. */
void forget_facts(void);

/* An empty row where there is no such scope. */
const tracekit_scope_row *scope_named(const struct facts *facts, const char *name);
uint64_t calls_of(const struct facts *facts, const char *name);
/* NULL where there is none. */
const tracekit_thread *thread_named(const struct facts *facts, const char *name);
const tracekit_open_scope *open_scope_named(const struct facts *facts, const char *name);

#endif
