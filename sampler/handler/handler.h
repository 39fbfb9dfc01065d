/* The signal handler. */
#ifndef TK_SAMPLER_HANDLER_HANDLER_H
#define TK_SAMPLER_HANDLER_HANDLER_H

#include <signal.h>
#include <stdbool.h>

/* By default it is ignored, so one that comes after a stop or across an exec does no harm. Hosts
 * and their profilers keep SIGPROF. */
enum { TK_SAMPLE_SIGNAL = SIGURG };

extern struct tk_handler_settings {
    void (*hosts_handler)(int, siginfo_t *, void *); /* for signals that are not ours; or NULL */
    bool own_stacks;    /* give a signal stack to each thread that has none */
    bool snapshot_only; /* call nothing that ThreadSanitizer intercepts or has compiled */
} tk_handler_settings;

void tk_handle_signal(int signal, siginfo_t *info, void *context);

#endif
