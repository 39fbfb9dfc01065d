#include "format/stacks.h"

enum { FRAMES, PARENTS, FRAME_INDEXES, COLUMNS };
enum { MAX_NODES = 1 << 22 };

static uint32_t child_node(struct tk_stacks_writer *writer, uint32_t parent, uint64_t frame) {
    struct tk_stacks *stacks = &writer->stacks;
    uint64_t number = tk_map_get(&writer->frame_indexes, frame);
    if (!number) {
        if (!tk_push(&stacks->frames, frame) ||
            !tk_map_put(&writer->frame_indexes, frame, stacks->frames.count))
            return 0;
        number = stacks->frames.count;
    }
    uint64_t key = (uint64_t)parent << 32 | number, node = tk_map_get(&writer->children, key);
    if (node)
        return (uint32_t)node;
    node = stacks->nodes.count;
    bool added = tk_push(&stacks->nodes,
                         (struct tk_stack_node){.parent = parent, .frame = (uint32_t)number - 1}) &&
                 tk_map_put(&writer->children, key, node);
    return added ? (uint32_t)node : 0;
}

static uint32_t add_new_stack(struct tk_stacks_writer *writer, const uint64_t *frames,
                              uint32_t count) {
    struct tk_stacks *stacks = &writer->stacks;
    if (!tk_extend(&stacks->nodes, 1) || !tk_reserve(&writer->last_path, count))
        return 0;
    uint32_t *path = writer->last_path.items, depth = 0;
    while (depth < TK_MIN(count, writer->last_path.count) &&
           stacks->frames.items[stacks->nodes.items[path[depth]].frame] ==
               frames[count - 1 - depth])
        depth++;
    for (; depth < count; depth++) {
        writer->last_path.count = depth;
        if (!(path[depth] =
                  child_node(writer, depth ? path[depth - 1] : 0, frames[count - 1 - depth])))
            return 0;
    }
    writer->last_path.count = count;
    return path[count - 1];
}

uint32_t tk_stacks_add(struct tk_stacks_writer *writer, const uint64_t *frames, uint32_t count) {
    if (!count)
        return 0;
    /* Among one chunk's stacks, two with the same 64-bit hash are too unlikely to check for. */
    uint64_t hash = tk_hash(frames, count * sizeof *frames, 0);
    uint32_t node = (uint32_t)tk_map_get(&writer->whole_stacks, hash);
    if (!node) {
        node = add_new_stack(writer, frames, count);
        writer->failed |= !node || !tk_map_put(&writer->whole_stacks, hash, node);
    }
    return node;
}

void tk_stacks_encode(struct tk_stacks_writer *writer, struct tk_chunk_writer *chunk) {
    struct tk_stacks *stacks = &writer->stacks;
    struct tk_buffer buffers[1 + COLUMNS] = {0}, *columns = buffers + 1;
    columns[FRAMES].failed = writer->failed;
    /* Frames are numbered by first use, so a node that brings a new one needs no index. */
    uint64_t last_frame = 0;
    for (size_t i = 1, known = 0; i < stacks->nodes.count; i++) {
        const struct tk_stack_node *node = &stacks->nodes.items[i];
        tk_put_varint(&columns[PARENTS], i - node->parent);
        tk_put_varint(&columns[FRAME_INDEXES], node->frame == known ? 0 : node->frame + 1);
        if (node->frame == known) {
            uint64_t frame = stacks->frames.items[known++];
            tk_put_signed(&columns[FRAMES], frame - last_frame);
            last_frame = frame;
        }
    }
    tk_chunk_add_columns(chunk, TK_SECTION_STACKS, buffers, COLUMNS);
    for (size_t i = 0; i < TK_LENGTH(buffers); i++)
        tk_array_free(&buffers[i]);
    stacks->frames.count = stacks->nodes.count = writer->last_path.count = 0;
    tk_map_clear(&writer->frame_indexes);
    tk_map_clear(&writer->children);
    tk_map_clear(&writer->whole_stacks);
    writer->failed = false;
}

void tk_stacks_writer_free(struct tk_stacks_writer *writer) {
    tk_stacks_free(&writer->stacks);
    tk_array_free(&writer->last_path);
    tk_map_free(&writer->frame_indexes);
    tk_map_free(&writer->children);
    tk_map_free(&writer->whole_stacks);
}

bool tk_stacks_decode(const struct tk_buffer *section, struct tk_stacks *stacks) {
    struct tk_cursor columns[COLUMNS];
    stacks->frames.count = stacks->nodes.count = 0;
    if (!tk_extend(&stacks->nodes, 1) || !tk_split_columns(section, columns, COLUMNS))
        return false;
    for (uint64_t frame = 0; tk_cursor_left(&columns[PARENTS]);) {
        size_t index = stacks->nodes.count, back = tk_get_bounded(&columns[PARENTS], index);
        size_t number = tk_get_bounded(&columns[FRAME_INDEXES], stacks->frames.count);
        if (!number) {
            frame += tk_get_signed(&columns[FRAMES]);
            if (!tk_push(&stacks->frames, frame))
                return false;
            number = stacks->frames.count;
        }
        if (!back || index == MAX_NODES || columns[FRAME_INDEXES].failed || columns[FRAMES].failed)
            return false;
        struct tk_stack_node node = {(uint32_t)(index - back), (uint32_t)number - 1,
                                     stacks->nodes.items[index - back].depth + 1};
        if (node.depth > TK_MAX_STACK_FRAMES || !tk_push(&stacks->nodes, node))
            return false;
    }
    return true;
}

void tk_stacks_free(struct tk_stacks *stacks) {
    tk_array_free(&stacks->frames);
    tk_array_free(&stacks->nodes);
}
