/* Who may talk to the viewer: a browser on this machine that was given the viewer's own address. */
#ifndef TK_VIEWER_GUARD_H
#define TK_VIEWER_GUARD_H

#include <stdbool.h>
#include <tracekit/error.h>

enum { TK_SECRET_LENGTH = 32 };

struct tk_secret {
    char text[TK_SECRET_LENGTH + 1];
};

bool tk_secret_make(struct tk_secret *secret, tracekit_error *error);

/* What follows "/SECRET" in a path, or NULL when the path does not begin so. */
const char *tk_secret_strip(const struct tk_secret *secret, const char *path);

/* Whether a Host header names this machine, and not a name that someone has pointed at it. Any port
 * will do, since a tunnel may change it. */
bool tk_host_is_local(const char *host);

#endif
