/* The page's files, which embed.cmake builds into the command. */
#ifndef TK_VIEWER_ASSETS_H
#define TK_VIEWER_ASSETS_H

#include <stddef.h>

struct tk_asset {
    const char *path; /* from "/" */
    const char *type;
    const unsigned char *bytes;
    size_t size;
};

/* The last has no path. */
extern const struct tk_asset tk_assets[];

#endif
