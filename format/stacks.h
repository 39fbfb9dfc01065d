/* A chunk's stacks, as one tree that its records point into. */
#ifndef TK_FORMAT_STACKS_H
#define TK_FORMAT_STACKS_H

#include "base/map.h"
#include "format/chunk.h"

struct tk_stack_node {
    uint32_t parent; /* the caller's node, below this one; 0 at the outermost frame */
    uint32_t frame;  /* an index into `frames` */
    uint32_t depth;  /* 1 at the outermost frame; at most TK_MAX_STACK_FRAMES */
};

/* Zero it once, and reuse it for speed. */
struct tk_stacks {
    TK_ARRAY(uint64_t) frames;            /* distinct; see tk_frame() */
    TK_ARRAY(struct tk_stack_node) nodes; /* node 0 is the empty stack */
};

/* Replaces the table. False when the section is malformed or memory ran short. */
bool tk_stacks_decode(const struct tk_buffer *section, struct tk_stacks *stacks);
void tk_stacks_free(struct tk_stacks *stacks);

struct tk_stacks_writer {
    struct tk_stacks stacks;
    struct tk_map frame_indexes, children, whole_stacks;
    TK_ARRAY(uint32_t) last_path; /* the nodes of the last new stack, outermost first */
    bool failed;
};

/* Returns the node of a stack that is given innermost frame first. */
uint32_t tk_stacks_add(struct tk_stacks_writer *writer, const uint64_t *frames, uint32_t count);
/* Adds the section to the chunk and empties the writer. */
void tk_stacks_encode(struct tk_stacks_writer *writer, struct tk_chunk_writer *chunk);
void tk_stacks_writer_free(struct tk_stacks_writer *writer);

#endif
