/* The demo's command line. */
#ifndef DEMO_OPTIONS_H
#define DEMO_OPTIONS_H

#include "gpu_backend.h"

struct options {
    unsigned frames, bodies, workers;
    bool no_streaming, overlay, gpu_hang;
    const char *screenshot;        /* or NULL */
    const struct gpu_backend *gpu; /* or NULL */
};

/* Exits after --help, and with status 2 after a mistake. */
struct options options_parse(int argc, char **argv);

#endif
