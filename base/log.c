#include "base/log.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void (*redirection)(const char *message);
static __thread void (*relay)(const char *message);

bool tk_fail(tracekit_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (error)
        vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

/* A closed pipe or a file-size limit on standard error must not kill the host. */
static void write_harmlessly(const char *line, size_t size) {
    sigset_t fatal, previous;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &previous);
    if (write(STDERR_FILENO, line, size) < 0 && (errno == EPIPE || errno == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void tk_log(const char *format, ...) {
    int saved_errno = errno;
    char line[2048] = "tracekit: ";
    char *message = line + strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof line - strlen(line) - 1, format, arguments);
    va_end(arguments);
    for (char *at = message; *at; at++) /* paths and variables must not drive the terminal */
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';

    void (*callback)(const char *) =
        relay ? relay : __atomic_load_n(&redirection, __ATOMIC_ACQUIRE);
    if (callback) {
        callback(message);
    } else {
        size_t size = strlen(line);
        line[size] = '\n';
        write_harmlessly(line, size + 1);
    }
    errno = saved_errno;
}

void tk_log_redirect(void (*callback)(const char *message)) {
    __atomic_store_n(&redirection, callback, __ATOMIC_RELEASE);
}

void tk_log_relay(void (*callback)(const char *message)) {
    relay = callback;
}
