/* Telling people things: errors for a caller, and messages for the host's user. */
#ifndef TK_BASE_LOG_H
#define TK_BASE_LOG_H

#include <stdbool.h>
#include <tracekit/error.h>

/* Fills `error`, which may be NULL. Returns false, for `return tk_fail(...)`. */
bool tk_fail(tracekit_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One line, without "tracekit: " or a newline, to standard error or the host's callback. Keeps
 * errno, and cannot raise SIGPIPE. Any thread; not a signal handler. */
void tk_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

void tk_log_redirect(void (*callback)(const char *message));
/* The same for the calling thread alone. */
void tk_log_relay(void (*callback)(const char *message));

#endif
