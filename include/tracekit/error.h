/* How tracekit's functions say what went wrong. */
#ifndef TRACEKIT_ERROR_H
#define TRACEKIT_ERROR_H

/* A function that takes one of these fills it when it fails, and only then. It may be NULL. */
typedef struct tracekit_error {
    char message[512]; /* the thing, the cause and the cure, in one line */
} tracekit_error;

#endif
