/* Starts `tracekit view`, and talks to it without a browser. */
#ifndef TK_TESTS_VIEWER_CLIENT_H
#define TK_TESTS_VIEWER_CLIENT_H

#include "testing.h"

#include <jansson.h>
#include <sys/types.h>

#define PLANT BUILD_DIR "/tests/viewer_plant"

struct viewer {
    pid_t pid;
    unsigned port;
    char token[64];
};

/* Both are for the shell: assignments to go before "tracekit view", and the words after it. */
struct viewer start_viewer_with(const char *variables, const char *words);
struct viewer start_viewer(const char *words);
/* Interrupts it, and checks that it ends well. */
void stop_viewer(const struct viewer *viewer);

/* Its strings last until the next request. */
struct response {
    int status;
    const char *headers, *body;
};

/* A connected socket, or -1. */
int connect_to(const char *address, unsigned port);
/* Sends a request line and headers, each with its CRLF, exactly as they are given. */
struct response send_request(const struct viewer *viewer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* As a browser asks for a path under the token. */
struct response get(const struct viewer *viewer, const char *path);
/* The answer to "api/QUESTION", which must succeed. It lasts until the next. */
json_t *ask(const struct viewer *viewer, const char *question);

#endif
