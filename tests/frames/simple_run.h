/* A profile of one thread whose frames each have one scope, and a counter of bytes. */
#ifndef TK_TESTS_SIMPLE_RUN_H
#define TK_TESTS_SIMPLE_RUN_H

#include <stdbool.h>
#include <stddef.h>

struct simple_run {
    const char *scope; /* by default "work" */
    size_t frames;
    double (*length_ms)(size_t frame); /* numbered from 1; by default `usual_ms` */
    double usual_ms;
    double wait_ms; /* the last part of each frame is in "wait", and the rest in the scope */
    bool unmarked;  /* leave out the frame marks */
};

void write_simple_run(const char *path, const struct simple_run *plan);

#endif
