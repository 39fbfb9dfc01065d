/* libmicrohttpd, loaded when the viewer starts: linking it would make every other command load
 * GnuTLS and its libraries too. */
#ifndef TK_VIEWER_MHD_H
#define TK_VIEWER_MHD_H

#include <microhttpd.h>
#include <stdbool.h>
#include <tracekit/error.h>

#define TK_MHD_FUNCTIONS(X)    \
    X(start_daemon)            \
    X(stop_daemon)             \
    X(lookup_connection_value) \
    X(get_connection_info)     \
    X(create_response_from_buffer) X(add_response_header) X(queue_response) X(destroy_response)

#define TK_MHD_POINTER(name) __typeof__(MHD_##name) *(name);

extern struct tk_mhd { TK_MHD_FUNCTIONS(TK_MHD_POINTER) } tk_mhd;

bool tk_mhd_load(tracekit_error *error);

#endif
