/* The flight recorder's file, fed with chunks of seeded sizes. */
#include "testing.h"

#include "runtime/ring.h"
#include "store/store.h"

#include <fcntl.h>

enum { RING = 1 << 20, FRAMES = 1500, FRAME_NS = 1000, WORST = 40, SITE = 1 };

static void make_chunk(struct tk_packer *packer, uint64_t length, size_t size, uint64_t *seed) {
    struct tk_buffer columns[2] = {0};
    uint8_t *noise = tk_buffer_room(&columns[1], size);
    for (columns[1].count = 0; columns[1].count < size;)
        noise[columns[1].count++] = (uint8_t)random_below(seed, 256);
    uint64_t begin = packer->begin.ns, end = packer->begin.ns += length;
    packer->chunk.header = (struct tk_chunk_header){.kind = TK_CHUNK_DATA,
                                                    .sequence = packer->sequence++,
                                                    .begin = begin,
                                                    .end = end,
                                                    .earliest = begin,
                                                    .latest = end};
    tk_chunk_add_columns(&packer->chunk, TK_SECTION_LIMIT - 1, columns, 1);
    packer->data.count = packer->marks.count = 0;
    tk_chunk_finish(&packer->chunk, packer->recording, &packer->data);
    ck_assert(tk_push(&packer->marks, (struct tk_frame_mark){SITE, packer->sequence, end - 1}));
    tk_array_free(&columns[0]);
    tk_array_free(&columns[1]);
}

/* The bytes of the newest chunks, back to the first that is missing. */
static uint64_t window_bytes(const struct tk_store *store, uint64_t newest) {
    uint64_t bytes = 0;
    for (size_t i = store->chunks.count; i-- && store->chunks.items[i].sequence == newest--;)
        bytes += store->chunks.items[i].size;
    return bytes;
}

static bool holds(const struct tk_store *store, uint64_t sequence) {
    TK_EACH (chunk, &store->chunks)
        if (chunk->sequence == sequence)
            return true;
    return false;
}

START_TEST(a_large_chunk_among_scattered_hitches_costs_neither_them_nor_the_window) {
    uint64_t seed = (uint64_t)_i + 1, written = 0;
    struct tk_descriptor file;
    struct tk_file_header header = {.flags = TK_FILE_RING, .recording = seed};
    struct tk_packer packer = {.recording = seed};
    tk_file_header_seal(&header);
    ck_assert(tk_descriptor_open(&file, "p", O_RDWR | O_CREAT, 0600) &&
              tk_write_at(file.fd, &header, sizeof header, 0));
    struct tk_ring *ring = tk_ring_new(&file, seed, RING, 2 * FRAME_NS);
    for (uint64_t frame = 0; frame < FRAMES; frame++) {
        bool slow = !random_below(&seed, 8), large = !random_below(&seed, 60);
        uint64_t length = frame == WORST ? 100 : slow ? 3 + random_below(&seed, 50) : 1;
        make_chunk(&packer, length * FRAME_NS,
                   1 + random_below(&seed, large ? RING / 12 : 2000u << _i % 3), &seed);
        ck_assert(tk_ring_write(ring, &packer));
        written += packer.data.count;
        if (!large && frame % 50)
            continue;
        struct tk_store *store = tk_store_open("p", NULL);
        tk_store_verify(store);
        ck_assert(!store->skipped_bytes && !tk_store_damaged_sections(store));
        ck_assert_uint_le(store->file_size, RING);
        ck_assert_uint_ge(window_bytes(store, frame), TK_MIN(written, RING / 5));
        ck_assert(frame < WORST || holds(store, WORST));
        tk_store_close(store);
    }
    tk_ring_free(ring);
    tk_packer_free(&packer);
    tk_descriptor_close(&file);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(
        tests, a_large_chunk_among_scattered_hitches_costs_neither_them_nor_the_window, 0, 12);
}
