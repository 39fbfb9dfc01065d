/* Turns a profile into the form that the fuzzer mutates: no compression and no checksums.
 * Usage: fuzz_unpack PROFILE > UNPACKED */
#include "store/store.h"

#include <stdio.h>

static void put_chunk(struct tk_buffer *out, unsigned kind, const struct tk_store_chunk *chunk) {
    const uint64_t numbers[] = {kind,
                                chunk->sequence,
                                chunk->begin,
                                chunk->end - chunk->begin,
                                chunk->begin - chunk->earliest,
                                chunk->latest - chunk->end,
                                (uint64_t)__builtin_popcount(chunk->sections)};
    for (size_t i = 0; i < TK_LENGTH(numbers); i++)
        tk_put_varint(out, numbers[i]);
}

static void put_definitions(struct tk_store *store, struct tk_buffer *out) {
    struct tk_buffer chunk = {0}, section = {0};
    struct tk_chunk_header header;
    struct tk_inflater inflater = {0};
    tk_dictionary_encode(&store->dictionary, 0, 0, TK_MAX_SECTION_SIZE, &chunk);
    tk_chunk_header_load(&header, chunk.items);
    tk_section_inflate(&inflater, &header.sections[0], chunk.items + tk_chunk_header_size(&header),
                       &section);
    put_chunk(out, TK_CHUNK_DEFINITIONS, &(struct tk_store_chunk){.sections = 1});
    tk_put_byte(out, TK_TOPIC_DEFINITIONS);
    tk_put_sized(out, section.items, section.count);
    tk_array_free(&chunk);
    tk_array_free(&section);
    tk_inflater_free(&inflater);
}

int main(int argc, char **argv) {
    struct tk_store *store = argc == 2 ? tk_store_open(argv[1], NULL) : NULL;
    if (!store)
        return 2;
    struct tk_store_reader reader = {0};
    struct tk_buffer out = {0}, section = {0};
    tk_put_varint(&out, store->header.start_monotonic);
    put_definitions(store, &out);
    TK_EACH (chunk, &store->chunks) {
        put_chunk(&out, TK_CHUNK_DATA, chunk);
        for (unsigned id = 0; id < TK_SECTION_LIMIT; id++) {
            if (chunk->sections >> id & 1 && tk_store_read(store, &reader, chunk, id, &section)) {
                tk_put_byte(&out, (uint8_t)id);
                tk_put_sized(&out, section.items, section.count);
            }
        }
    }
    bool written = fwrite(out.items, out.count, 1, stdout) == 1;
    tk_array_free(&out);
    tk_array_free(&section);
    tk_store_reader_free(&reader);
    tk_store_close(store);
    return !written;
}
