/* The profile's file: claiming its path, and writing chunks to it, in a row or in a ring. */
#ifndef TK_RUNTIME_OUTPUT_H
#define TK_RUNTIME_OUTPUT_H

#include "base/descriptor.h"
#include "format/packer.h"

struct tk_output {
    struct tk_descriptor file;
    struct tk_file_header header;
    uint64_t size;
    struct tk_ring *ring;
};

/* Who this process is in its run, which decides what happens to a file that is already at the path.
 */
enum tk_role {
    TK_ROLE_FIRST,     /* the file is an earlier run's, and becomes ".old" */
    TK_ROLE_SUCCESSOR, /* it is that of the program which called exec, and moves aside */
    TK_ROLE_CHILD,     /* it is another process's: this one writes beside it */
};

/* `header` must be set. `ring_bytes` bounds the file, unless it is 0. */
bool tk_output_open(struct tk_output *output, const char *path, enum tk_role role,
                    uint64_t ring_bytes, uint64_t hitch_ns, tracekit_error *error);
/* Writes what the packer has just made. */
bool tk_output_write(struct tk_output *output, const struct tk_packer *packer,
                     tracekit_error *error);
/* Marks the profile complete. */
bool tk_output_end(struct tk_output *output, tracekit_error *error);
/* Shows that nobody writes it any more. Closing may not: a thread's descriptors outlast its join.
 */
void tk_output_unlock(struct tk_output *output);
void tk_output_close(struct tk_output *output);

#endif
