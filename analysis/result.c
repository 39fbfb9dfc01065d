#include "analysis/result.h"

#include "base/array.h"

#include <tracekit/analysis/profile.h>

struct header {
    struct tk_arena arena;
    TK_ARRAY(void *) blocks;
    struct header *adopted, *next; /* other results that it owns, as a list */
    max_align_t result[];
};

static struct header *header_of(const void *result) {
    return (struct header *)((char *)result - offsetof(struct header, result));
}

void *tk_result_new(size_t size) {
    struct header *header = calloc(1, sizeof *header + size);
    return header ? header->result : NULL;
}

struct tk_arena *tk_result_arena(void *result) {
    return &header_of(result)->arena;
}

void *tk_result_array(void *result, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        return NULL;
    return tk_arena_alloc(tk_result_arena(result), size);
}

bool tk_result_adopt(void *result, void *block) {
    if (!block || tk_push(&header_of(result)->blocks, block))
        return true;
    free(block);
    return false;
}

bool tk_result_adopt_result(void *result, const void *other) {
    if (other) {
        header_of(other)->next = header_of(result)->adopted;
        header_of(result)->adopted = header_of(other);
    }
    return true;
}

void tracekit_release(const void *result) {
    if (!result)
        return;
    struct header *header = header_of(result);
    while (header->adopted) {
        struct header *adopted = header->adopted;
        header->adopted = adopted->next;
        tracekit_release(adopted->result);
    }
    TK_EACH (block, &header->blocks)
        free(*block);
    tk_array_free(&header->blocks);
    tk_arena_free(&header->arena);
    free(header);
}
