/* The web server: the page's files and the answers to its questions, behind the guards. */
#ifndef TK_VIEWER_HTTP_H
#define TK_VIEWER_HTTP_H

#include "base/bytes.h"

#include <tracekit/error.h>

struct tk_http;
struct tk_http_request;

/* Answers "api/NAME" with JSON in `body`, and returns the status. Called on many threads at once.
 */
typedef unsigned tk_http_handler(void *context, const char *name, struct tk_http_request *request,
                                 struct tk_buffer *body);

/* Listens on loopback. Port 0 is any free one. */
struct tk_http *tk_http_start(uint16_t port, tk_http_handler *handler, void *context,
                              tracekit_error *error);
void tk_http_stop(struct tk_http *http);

/* The page's address, with its token. */
const char *tk_http_address(const struct tk_http *http);
/* An address that leads there once. It is the one to put on a browser's command line, which every
 * user of the machine can read. */
const char *tk_http_ticket_address(const struct tk_http *http);

/* A value from the query string. NULL when it is absent. */
const char *tk_http_argument(struct tk_http_request *request, const char *name);
/* Whether the browser has stopped waiting for the answer. Any thread. */
bool tk_http_abandoned(struct tk_http_request *request);

#endif
