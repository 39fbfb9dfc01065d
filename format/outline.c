#include "format/outline.h"

enum { SHAPES, TIMES, COUNTS, SITES, COLUMNS };
enum { SMALL = 16, MAX_SPANS = 1 << 20 };

static void finish_run(struct tk_outliner *outliner, const struct tk_outline_span *run) {
    if (run->count && !tk_push(&outliner->done, *run))
        outliner->failed = true;
}

bool tk_outliner_reserve(struct tk_outliner *outliner, size_t depths) {
    outliner->failed |= !tk_extend(&outliner->runs, depths);
    return !outliner->failed;
}

void tk_outliner_add(struct tk_outliner *outliner, struct tk_outline_span span) {
    if (!tk_outliner_reserve(outliner, span.depth + 1u))
        return;
    struct tk_outline_span *run = &outliner->runs.items[span.depth];
    span.small = tk_outline_is_small(&span, outliner->resolution);
    if (!tk_outline_absorb(run, &span, outliner->resolution)) {
        finish_run(outliner, run);
        *run = span;
    }
}

void tk_outliner_flush(struct tk_outliner *outliner) {
    TK_EACH (run, &outliner->runs)
        finish_run(outliner, run);
    outliner->runs.count = 0;
}

void tk_outliner_free(struct tk_outliner *outliner) {
    tk_array_free(&outliner->runs);
    tk_array_free(&outliner->done);
}

void tk_outline_encode(const struct tk_outline *outline, unsigned section,
                       struct tk_chunk_writer *chunk) {
    struct tk_buffer buffers[1 + COLUMNS] = {0}, *columns = buffers + 1;
    uint64_t time = chunk->header.begin;
    TK_EACH (span, outline) {
        tk_put_varint(&columns[SHAPES], span->thread);
        tk_put_varint(&columns[SHAPES], span->depth);
        tk_put_byte(&columns[SHAPES], (uint8_t)(span->flags | (span->small ? SMALL : 0)));
        tk_put_signed(&columns[TIMES], span->begin - time);
        tk_put_varint(&columns[TIMES], span->end - span->begin);
        tk_put_varint(&columns[TIMES], span->end - span->begin - span->busy_ns);
        tk_put_varint(&columns[COUNTS], span->count);
        tk_put_varint(&columns[SITES], span->site);
        time = span->end;
    }
    tk_chunk_add_columns(chunk, section, buffers, COLUMNS);
    for (size_t i = 0; i < TK_LENGTH(buffers); i++)
        tk_array_free(&buffers[i]);
}

bool tk_outline_decode(const struct tk_buffer *section, uint64_t chunk_begin, uint64_t chunk_end,
                       struct tk_outline *outline) {
    struct tk_cursor columns[COLUMNS];
    outline->count = 0;
    if (!tk_split_columns(section, columns, COLUMNS))
        return false;
    for (uint64_t time = chunk_begin; tk_cursor_left(&columns[SHAPES]);) {
        struct tk_outline_span span;
        span.thread = (uint32_t)tk_get_bounded(&columns[SHAPES], UINT32_MAX);
        span.depth = (uint16_t)tk_get_bounded(&columns[SHAPES], TK_MAX_SCOPE_DEPTH - 1);
        uint8_t shape = tk_get_byte(&columns[SHAPES]);
        span.flags = shape & (SMALL - 1);
        span.small = shape & SMALL;
        span.begin = time + tk_get_signed(&columns[TIMES]);
        if (span.begin < chunk_begin || span.begin > chunk_end)
            return false;
        uint64_t length = tk_get_bounded(&columns[TIMES], chunk_end - span.begin);
        time = span.end = span.begin + length;
        span.busy_ns = length - tk_get_bounded(&columns[TIMES], length);
        span.count = tk_get_bounded(&columns[COUNTS], UINT32_MAX);
        span.site = (uint32_t)tk_get_bounded(&columns[SITES], TK_MAX_SITES - 1);
        if (!span.count || outline->count == MAX_SPANS || !tk_push(outline, span))
            return false;
    }
    return !(columns[SHAPES].failed | columns[TIMES].failed | columns[SITES].failed);
}
