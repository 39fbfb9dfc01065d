/* What a packer remembers between chunks: its streams and fibers, and their checkpoint. */
#include "format/nesting.h"

static size_t stream_position(const struct tk_packer *packer, uint32_t id) {
    size_t low = 0;
    for (size_t high = packer->streams.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (packer->streams.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct tk_stream *stream_at(const struct tk_packer *packer, size_t position, uint32_t id) {
    return position < packer->streams.count && packer->streams.items[position]->id == id
               ? packer->streams.items[position]
               : NULL;
}

struct tk_stream *tk_packer_stream(struct tk_packer *packer, uint32_t id, uint32_t thread) {
    size_t position = stream_position(packer, id);
    struct tk_stream *stream = stream_at(packer, position, id);
    if (stream)
        return stream;
    if (!tk_reserve(&packer->streams, packer->streams.count + 1) ||
        !(stream = calloc(1, sizeof *stream))) {
        packer->failed = true;
        return NULL;
    }
    stream->id = id;
    stream->thread = thread;
    struct tk_stream **at = packer->streams.items + position;
    memmove(at + 1, at, (packer->streams.count++ - position) * sizeof *at);
    return *at = stream;
}

uint32_t tk_packer_next_sequence(const struct tk_packer *packer, uint32_t id) {
    const struct tk_stream *stream = stream_at(packer, stream_position(packer, id), id);
    return stream ? stream->sequence : 0;
}

static void free_stream(struct tk_stream *stream) {
    tk_array_free(&stream->open);
    tk_track_writer_free(&stream->track);
    tk_outliner_free(&stream->outliner);
    free(stream);
}

void tk_packer_remove_stream(struct tk_packer *packer, uint32_t id) {
    size_t position = stream_position(packer, id);
    if (!stream_at(packer, position, id))
        return;
    struct tk_stream **at = packer->streams.items + position;
    free_stream(*at);
    memmove(at, at + 1, (--packer->streams.count - position) * sizeof *at);
}

static void free_fibers(struct tk_packer *packer) {
    for (size_t i = 0; i < packer->fibers.capacity; i++)
        free((void *)(uintptr_t)packer->fibers.slots[i].value);
    tk_map_free(&packer->fibers);
}

void tk_packer_restart(struct tk_packer *packer, uint64_t ticks) {
    TK_EACH (entry, &packer->streams) {
        struct tk_stream *stream = *entry;
        stream->open.count = stream->too_deep = stream->floor = 0;
        stream->in_fiber = stream->ran_fiber = false;
    }
    free_fibers(packer);
    packer->begin = (struct tk_instant){.ticks = ticks};
    packer->sequence = 0;
}

void tk_packer_free(struct tk_packer *packer) {
    TK_EACH (stream, &packer->streams)
        free_stream(*stream);
    free_fibers(packer);
    for (size_t i = 0; i < TK_LENGTH(packer->topics); i++)
        tk_record_writer_free(&packer->topics[i]);
    tk_array_free(&packer->blocks);
    tk_array_free(&packer->definitions);
    tk_array_free(&packer->data);
    tk_array_free(&packer->spent);
    tk_array_free(&packer->marks);
    tk_array_free(&packer->streams);
    tk_array_free(&packer->switching);
    tk_array_free(&packer->fine);
    tk_stacks_writer_free(&packer->stacks);
    tk_scope_section_free(&packer->scopes);
    tk_outliner_free(&packer->coarse);
    tk_chunk_writer_free(&packer->chunk);
    memset(packer, 0, sizeof *packer);
}

static void save_scopes(struct tk_buffer *out, const struct tk_open_scope *scopes, size_t count) {
    tk_put_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        bool hidden = scopes[i].flags & TK_OPEN_HIDDEN;
        tk_put_varint(out, scopes[i].site);
        tk_put_byte(out, (uint8_t)scopes[i].flags);
        tk_put_varint(out, hidden ? 0 : scopes[i].past.first_begin);
        tk_put_varint(out, hidden ? 0 : scopes[i].past.running_ns);
        tk_put_varint(out, hidden ? 0 : scopes[i].past.children_ns);
    }
}

static void restore_scopes(struct tk_cursor *in, struct tk_open_scope *scopes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        scopes[i] = (struct tk_open_scope){.site = (uint32_t)tk_get_bounded(in, TK_MAX_SITES - 1)};
        scopes[i].flags = tk_get_byte(in);
        scopes[i].past.first_begin = tk_get_bounded(in, TK_MAX_TIME);
        scopes[i].past.running_ns = tk_get_bounded(in, TK_MAX_TIME);
        scopes[i].past.children_ns = tk_get_bounded(in, TK_MAX_TIME);
    }
}

void tk_packer_save(const struct tk_packer *packer, size_t limit, struct tk_buffer *out) {
    out->count = 0;
    const uint64_t head[] = {packer->begin.ticks, packer->begin.ns, packer->sequence,
                             packer->unit_ns, packer->streams.count};
    for (size_t i = 0; i < TK_LENGTH(head); i++)
        tk_put_varint(out, head[i]);
    TK_EACH (entry, &packer->streams) {
        const struct tk_stream *stream = *entry;
        const uint64_t place[] = {stream->id,     stream->thread,   stream->sequence,
                                  stream->offset, stream->too_deep, stream->in_fiber,
                                  stream->fiber};
        for (size_t i = 0; i < TK_LENGTH(place); i++)
            tk_put_varint(out, place[i]);
        tk_put_string(out, stream->fiber_name);
        save_scopes(out, stream->open.items, stream->open.count);
        tk_put_varint(out, stream->floor);
    }
    for (size_t i = 0, fitted = out->count; i < packer->fibers.capacity; i++, fitted = out->count) {
        const struct tk_fiber *fiber =
            (const struct tk_fiber *)(uintptr_t)packer->fibers.slots[i].value;
        if (!fiber)
            continue;
        tk_put_varint(out, fiber->id);
        tk_put_string(out, fiber->name);
        tk_put_varint(out, fiber->thread);
        save_scopes(out, fiber->scopes, fiber->count);
        if (out->count > limit) {
            out->count = fitted;
            break;
        }
    }
}

static bool restore_stream(struct tk_packer *packer, struct tk_cursor *in) {
    uint32_t id = (uint32_t)tk_get_varint(in);
    struct tk_stream *stream = tk_packer_stream(packer, id, (uint32_t)tk_get_varint(in));
    if (!stream)
        return false;
    stream->sequence = (uint32_t)tk_get_varint(in);
    stream->offset = (uint32_t)tk_get_bounded(in, TK_BLOCK_WORDS);
    stream->too_deep = tk_get_varint(in);
    stream->in_fiber = stream->ran_fiber = tk_get_varint(in);
    stream->fiber = tk_get_varint(in);
    strncpy(stream->fiber_name, tk_get_string(in), sizeof stream->fiber_name - 1);
    size_t count = tk_get_bounded(in, TK_MAX_SCOPE_DEPTH);
    if (!tk_reserve(&stream->open, count))
        return false;
    restore_scopes(in, stream->open.items, stream->open.count = count);
    stream->floor = (uint32_t)tk_get_bounded(in, stream->in_fiber ? count : 0);
    return !in->failed;
}

bool tk_packer_restore(struct tk_packer *packer, struct tk_cursor in) {
    packer->begin.ticks = tk_get_varint(&in);
    packer->begin.ns = tk_get_bounded(&in, TK_MAX_TIME / 4);
    packer->sequence = tk_get_varint(&in);
    packer->unit_ns = tk_get_bounded(&in, UINT32_MAX);
    for (uint64_t streams = tk_get_varint(&in); streams; streams--)
        if (!restore_stream(packer, &in))
            return false;
    while (tk_cursor_left(&in) && !in.failed) {
        uint64_t id = tk_get_varint(&in);
        const char *name = tk_get_string(&in);
        uint32_t thread = (uint32_t)tk_get_varint(&in);
        uint32_t count = (uint32_t)tk_get_bounded(&in, TK_MAX_SCOPE_DEPTH);
        struct tk_fiber *fiber =
            count ? tk_packer_add_fiber(packer, id, name, thread, count) : NULL;
        if (!fiber)
            return false;
        restore_scopes(&in, fiber->scopes, count);
    }
    return !in.failed && packer->unit_ns;
}
