/* The steps of `tracekit run`. Each says why when it fails. */
#ifndef TK_TOOLS_LAUNCH_LAUNCH_H
#define TK_TOOLS_LAUNCH_LAUNCH_H

#include "tools/command.h"

#include <limits.h>

/* Finds a program as a shell would, and checks that it can be profiled. */
bool find_program(const char *name, char path[PATH_MAX]);

/* Sets the variables that load the library, and the allocator's hooks too, into programs. */
bool arrange_preload(bool with_memory);

/* Runs a program to its end, passing signals on. `status` is as waitpid gives it. */
bool supervise(const char *path, const char *const *words, int *status);
/* Returns the program's exit status, or dies of the signal that it died of. */
int end_like_program(int status);

/* Finishes and lists the profiles at and beside `path` that began after this moment. Returns how
 * many there are. */
struct moment {
    uint64_t unix_ns, monotonic_ns;
};
struct moment present_moment(void);
size_t gather_profiles(const char *path, struct moment began);

#endif
