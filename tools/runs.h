/* For commands that read several profiles. */
#ifndef TK_TOOLS_RUNS_H
#define TK_TOOLS_RUNS_H

#include "tools/command.h"

struct runs {
    tracekit_run *items;
    size_t count, capacity;
};

/* Opens each path, with the query options applied. It says why when it fails. */
bool open_runs(const struct words *paths, struct runs *runs);
/* Also after a failure. */
void close_runs(struct runs *runs);

#endif
