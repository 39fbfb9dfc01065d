/* The viewer: what `tracekit view` serves. */
#ifndef TK_VIEWER_VIEWER_H
#define TK_VIEWER_VIEWER_H

#include "tools/viewer/http.h"
#include "tools/viewer/source.h"

#include <tracekit/analysis.h>

enum { TK_VIEWER_MAX_PROFILES = 2 };

struct tk_viewer {
    tracekit_profile *profiles[TK_VIEWER_MAX_PROFILES];
    const char *paths[TK_VIEWER_MAX_PROFILES];
    size_t profile_count;
    struct tk_source_folders source_folders;
};

/* Its context is a tk_viewer. */
tk_http_handler tk_viewer_answer;

#endif
