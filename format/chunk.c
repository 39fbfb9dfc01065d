#include "format/chunk.h"

#include "base/log.h"
#include "base/map.h"

#include <zstd.h>

static const char file_magic[8] = {'t', 'r', 'a', 'c', 'e', 'k', 'i', 't'};

/* Below this, a part shares its entropy code with the next. */
enum { LARGE_PART = 512 };
enum { MAX_COLUMNS = 64 };

static uint64_t file_checksum(const struct tk_file_header *header) {
    return tk_hash(header, offsetof(struct tk_file_header, checksum), 0);
}

void tk_file_header_seal(struct tk_file_header *header) {
    memcpy(header->magic, file_magic, sizeof file_magic);
    header->version = TK_FORMAT_VERSION;
    header->checksum = file_checksum(header);
}

enum tk_file_verdict tk_file_header_check(const struct tk_file_header *header, const char *path,
                                          tracekit_error *error) {
    if (memcmp(header->magic, file_magic, sizeof file_magic) != 0) {
        tk_fail(error, "%s is not a tracekit profile", path);
    } else if (header->version > TK_FORMAT_VERSION) {
        tk_fail(
            error,
            "%s has format version %u, which is newer than this tracekit reads (%d); upgrade tracekit",
            path, header->version, TK_FORMAT_VERSION);
        return TK_FILE_NEWER;
    } else if (header->checksum != file_checksum(header)) {
        tk_fail(error, "%s is cut or damaged in its header, and holds no intact chunks", path);
    } else {
        return TK_FILE_INTACT;
    }
    return TK_FILE_DAMAGED;
}

static uint64_t chunk_checksum(const struct tk_chunk_header *header) {
    size_t from = offsetof(struct tk_chunk_header, size);
    return tk_hash((const char *)header + from, tk_chunk_header_size(header) - from, header->kind);
}

void tk_chunk_header_seal(struct tk_chunk_header *header, uint64_t recording) {
    memcpy(&header->magic, TK_CHUNK_MAGIC, sizeof header->magic);
    header->checksum = chunk_checksum(header) ^ recording;
}

void tk_chunk_header_bare(struct tk_chunk_header *header, enum tk_chunk_kind kind, uint64_t size,
                          uint64_t recording) {
    *header = (struct tk_chunk_header){.kind = kind, .size = size};
    tk_chunk_header_seal(header, recording);
}

bool tk_chunk_header_recording(const struct tk_chunk_header *header, size_t available,
                               uint64_t *recording) {
    if (available < TK_BARE_CHUNK_SIZE ||
        memcmp(&header->magic, TK_CHUNK_MAGIC, sizeof header->magic) != 0 ||
        header->section_count > TK_SECTION_LIMIT || available < tk_chunk_header_size(header))
        return false;
    uint64_t needed = tk_chunk_header_size(header);
    for (unsigned i = 0; i < header->section_count; i++) {
        const struct tk_section_entry *entry = &header->sections[i];
        if (entry->size > TK_MAX_SECTION_SIZE || entry->stored_size > entry->size)
            return false;
        needed += entry->stored_size;
    }
    *recording = header->checksum ^ chunk_checksum(header);
    return needed <= header->size && header->earliest <= header->begin &&
           header->begin <= header->end && header->end <= header->latest &&
           header->latest <= TK_MAX_TIME;
}

bool tk_chunk_header_check(const struct tk_chunk_header *header, size_t available,
                           uint64_t recording) {
    uint64_t found;
    return tk_chunk_header_recording(header, available, &found) && found == recording;
}

/* Returns the compressed size, or 0 where that would be no smaller than `size`. */
static size_t compress(struct tk_chunk_writer *writer, const struct tk_buffer *parts,
                       size_t part_count, void *room, size_t size) {
    if (!writer->zstd && !(writer->zstd = ZSTD_createCCtx()))
        return 0;
    ZSTD_CCtx_reset(writer->zstd, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setPledgedSrcSize(writer->zstd, size);
    ZSTD_outBuffer out = {room, size - 1, 0};
    for (size_t i = 0; i < part_count; i++) {
        ZSTD_inBuffer in = {parts[i].items, parts[i].count, 0};
        ZSTD_EndDirective mode = i + 1 == part_count            ? ZSTD_e_end
                                 : parts[i].count >= LARGE_PART ? ZSTD_e_flush
                                                                : ZSTD_e_continue;
        size_t unflushed = ZSTD_compressStream2(writer->zstd, &out, &in, mode);
        if (ZSTD_isError(unflushed) || in.pos < in.size || (unflushed && mode != ZSTD_e_continue))
            return 0;
    }
    return out.pos;
}

static void add_section(struct tk_chunk_writer *writer, unsigned section,
                        const struct tk_buffer *parts, size_t part_count) {
    struct tk_buffer *body = &writer->body;
    size_t size = 0, start = body->count;
    for (size_t i = 0; i < part_count; i++) {
        size += parts[i].count;
        body->failed |= parts[i].failed;
    }
    body->failed |= size > TK_MAX_SECTION_SIZE;
    uint8_t *room = size && !body->failed ? tk_buffer_room(body, size) : NULL;
    if (!room)
        return;
    body->count += compress(writer, parts, part_count, room, size);
    if (body->count == start)
        for (size_t i = 0; i < part_count; i++)
            tk_put_bytes(body, parts[i].items, parts[i].count);
    size_t stored_size = body->count - start;
    writer->header.sections[writer->header.section_count++] = (struct tk_section_entry){
        section, (uint32_t)stored_size, (uint32_t)size, tk_section_checksum(room, stored_size)};
}

void tk_chunk_add_columns(struct tk_chunk_writer *writer, unsigned section,
                          struct tk_buffer *buffers, size_t column_count) {
    while (column_count && !buffers[column_count].count && !buffers[column_count].failed)
        column_count--;
    tk_put_varint(&buffers[0], column_count);
    for (size_t i = 1; i <= column_count; i++)
        tk_put_varint(&buffers[0], buffers[i].count);
    if (column_count)
        add_section(writer, section, buffers, 1 + column_count);
    for (size_t i = 0; i <= column_count; i++) {
        buffers[i].count = 0;
        buffers[i].failed = false;
    }
}

bool tk_split_columns(const struct tk_buffer *section, struct tk_cursor *columns,
                      size_t column_count) {
    struct tk_cursor bytes = tk_cursor_over(section->items, section->count);
    uint64_t stored = section->count ? tk_get_bounded(&bytes, MAX_COLUMNS) : 0;
    struct tk_cursor sizes = bytes;
    for (uint64_t i = 0; i < stored; i++)
        tk_get_varint(&bytes);
    for (size_t i = 0; i < column_count; i++)
        columns[i] = tk_get_bytes(&bytes, i < stored ? tk_get_varint(&sizes) : 0);
    return !bytes.failed;
}

void tk_chunk_finish(struct tk_chunk_writer *writer, uint64_t recording, struct tk_buffer *out) {
    struct tk_chunk_header *header = &writer->header;
    header->size = tk_chunk_header_size(header) + writer->body.count;
    tk_chunk_header_seal(header, recording);
    tk_put_bytes(out, header, tk_chunk_header_size(header));
    tk_put_bytes(out, writer->body.items, writer->body.count);
    out->failed |= writer->body.failed;
    *header = (struct tk_chunk_header){0};
    writer->body.count = 0;
    writer->body.failed = false;
}

void tk_chunk_writer_free(struct tk_chunk_writer *writer) {
    tk_array_free(&writer->body);
    ZSTD_freeCCtx(writer->zstd);
    *writer = (struct tk_chunk_writer){0};
}

const struct tk_section_entry *tk_chunk_find(const struct tk_chunk_header *header, unsigned section,
                                             uint64_t *offset) {
    *offset = tk_chunk_header_size(header);
    for (unsigned i = 0; i < header->section_count; i++) {
        if (header->sections[i].id == section)
            return &header->sections[i];
        *offset += header->sections[i].stored_size;
    }
    return NULL;
}

void tk_chunk_header_load(struct tk_chunk_header *header, const void *chunk) {
    memcpy(header, chunk, TK_BARE_CHUNK_SIZE);
    memcpy(header, chunk, tk_chunk_header_size(header));
}

uint32_t tk_section_checksum(const void *stored, size_t size) {
    return (uint32_t)tk_hash(stored, size, 0);
}

bool tk_section_inflate(struct tk_inflater *inflater, const struct tk_section_entry *entry,
                        const void *stored, struct tk_buffer *out) {
    out->count = 0;
    uint8_t *room = tk_section_checksum(stored, entry->stored_size) == entry->checksum
                        ? tk_buffer_room(out, entry->size)
                        : NULL;
    if (!room)
        return false;
    if (entry->stored_size == entry->size)
        memcpy(room, stored, entry->size);
    else if ((!inflater->zstd && !(inflater->zstd = ZSTD_createDCtx())) ||
             ZSTD_decompressDCtx(inflater->zstd, room, entry->size, stored, entry->stored_size) !=
                 entry->size)
        return false;
    out->count = entry->size;
    return true;
}

void tk_inflater_free(struct tk_inflater *inflater) {
    ZSTD_freeDCtx(inflater->zstd);
    inflater->zstd = NULL;
}
