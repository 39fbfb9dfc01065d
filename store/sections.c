/* Reads sections, and keeps count of the damaged ones. */
#include "store/source.h"

static bool read_bytes(struct tk_store *store, const struct tk_store_chunk *chunk, uint64_t offset,
                       size_t size, struct tk_buffer *out) {
    out->count = 0;
    uint8_t *room = tk_buffer_room(out, size);
    if (!room || offset + size > chunk->size)
        return false;
    out->count = size;
    if (chunk->provisional)
        return memcpy(room, store->source->tail.chunks.items + chunk->offset + offset, size);
    return tk_read_at(tk_descriptor_get(&store->source->file), room, size, chunk->offset + offset);
}

/* Reads at least the header into `out`. False if the chunk is no longer there. */
static bool read_start(struct tk_store *store, const struct tk_store_chunk *chunk, size_t size,
                       struct tk_buffer *out, struct tk_chunk_header *header) {
    errno = 0;
    if (!read_bytes(store, chunk, 0, size, out))
        return false;
    memcpy(header, out->items, TK_MIN(size, sizeof *header));
    return tk_chunk_header_check(header, size, store->header.recording) &&
           header->sequence == chunk->sequence && header->begin == chunk->begin &&
           header->size == chunk->size;
}

/* A running flight recorder overwrites old chunks under its readers. That is not damage, and
 * neither is a shortage of memory. */
static void note_unreadable(struct tk_store *store, const struct tk_store_chunk *chunk,
                            unsigned section) {
    if (errno != ENOMEM &&
        (store->state != TK_STORE_RUNNING || !(store->header.flags & TK_FILE_RING)))
        tk_store_note_damage(store, chunk, section);
}

bool tk_store_read(struct tk_store *store, struct tk_store_reader *reader,
                   const struct tk_store_chunk *chunk, unsigned section, struct tk_buffer *out) {
    /* Small sections come first in a chunk, so one read often brings the header and the section. */
    enum { FIRST_READ = 2048 };
    out->count = 0;
    if (!(chunk->sections >> section & 1))
        return true;
    struct tk_chunk_header header;
    struct tk_buffer *stored = &reader->stored;
    uint64_t offset = 0;
    const struct tk_section_entry *entry =
        read_start(store, chunk, TK_MIN(chunk->size, FIRST_READ), stored, &header)
            ? tk_chunk_find(&header, section, &offset)
            : NULL;
    if (entry && offset + entry->stored_size > stored->count) {
        entry = read_bytes(store, chunk, offset, entry->stored_size, stored) ? entry : NULL;
        offset = 0;
    }
    if (entry && tk_section_inflate(&reader->inflater, entry, stored->items + offset, out))
        return true;
    note_unreadable(store, chunk, section);
    return false;
}

bool tk_store_read_whole(struct tk_store *store, const struct tk_store_chunk *chunk,
                         struct tk_buffer *out) {
    struct tk_chunk_header header;
    if (!read_start(store, chunk, chunk->size, out, &header)) {
        note_unreadable(store, chunk, TK_SECTION_SCOPES);
        out->count = 0;
        return false;
    }
    bool intact = true;
    const uint8_t *stored = out->items + tk_chunk_header_size(&header);
    for (unsigned i = 0; i < header.section_count; stored += header.sections[i++].stored_size) {
        if (tk_section_checksum(stored, header.sections[i].stored_size) !=
            header.sections[i].checksum) {
            note_unreadable(store, chunk, header.sections[i].id % TK_SECTION_LIMIT);
            intact = false;
        }
    }
    return intact;
}

bool tk_store_verify(struct tk_store *store) {
    struct tk_buffer bytes = {0};
    TK_EACH (chunk, &store->chunks)
        tk_store_read_whole(store, chunk, &bytes);
    tk_array_free(&bytes);
    return !bytes.failed;
}

void tk_store_note_damage(struct tk_store *store, const struct tk_store_chunk *chunk,
                          unsigned section) {
    pthread_mutex_lock(&store->source->lock);
    tk_map_put(&store->source->damaged, chunk->sequence * TK_SECTION_LIMIT + section, 1);
    pthread_mutex_unlock(&store->source->lock);
}

uint64_t tk_store_damaged_sections(struct tk_store *store) {
    pthread_mutex_lock(&store->source->lock);
    uint64_t count = store->source->damaged.count;
    pthread_mutex_unlock(&store->source->lock);
    return count;
}

void tk_store_reader_free(struct tk_store_reader *reader) {
    tk_array_free(&reader->stored);
    tk_inflater_free(&reader->inflater);
}
