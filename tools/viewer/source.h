/* Source files, from the folders that the user allows and from nowhere else. */
#ifndef TK_VIEWER_SOURCE_H
#define TK_VIEWER_SOURCE_H

#include "base/bytes.h"

#include <limits.h>
#include <time.h>
#include <tracekit/error.h>

/* A zeroed one allows nothing. */
struct tk_source_folders {
    TK_ARRAY(char *) paths; /* absolute, without links */
};

bool tk_source_allow(struct tk_source_folders *folders, const char *path, tracekit_error *error);
void tk_source_folders_free(struct tk_source_folders *folders);

struct tk_source_file {
    char path[PATH_MAX]; /* where it was found */
    time_t modified;
    struct tk_buffer text; /* with a zero byte after it; the caller frees it */
};

/* Reads the file that a profile names. One that was built elsewhere is looked for in each folder,
 * by the longest end of its path that is there. */
bool tk_source_read(const struct tk_source_folders *folders, const char *name,
                    struct tk_source_file *file, tracekit_error *error);

#endif
