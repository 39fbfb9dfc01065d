/* Cut, damaged and foreign files. */
#include "profiles.h"
#include "synth.h"

#include "store/store.h"

#include <stdio.h>

enum { CHUNKS = 8, SCOPES = 10 };

static unsigned char bytes[1 << 16];
static size_t size;
static struct tk_store_chunk chunks[CHUNKS];

static void make_profile(void) {
    struct synth *synth = synth_open("whole");
    uint32_t thread = synth_thread(synth, "main"), site = synth_site(synth, "work", "");
    for (uint64_t i = 0; i < (uint64_t)CHUNKS * SCOPES; i++) {
        synth_cut(synth, i / SCOPES * SCOPES * 100);
        synth_begin(synth, thread, i * 100, site);
        synth_end(synth, thread, i * 100 + i);
    }
    synth_close(synth, (uint64_t)CHUNKS * SCOPES * 100);
    struct tk_store *store = tk_store_open("whole", NULL);
    ck_assert_uint_eq(store->chunks.count, CHUNKS);
    memcpy(chunks, store->chunks.items, sizeof chunks);
    tk_store_close(store);
    FILE *file = fopen("whole", "rb");
    size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
}

static void write_part(size_t length) {
    remove("part");
    FILE *file = fopen("part", "wb");
    ck_assert_uint_eq(fwrite(bytes, 1, length, file), length);
    fclose(file);
}

static const char *refusal(const char *path) {
    static tracekit_error error;
    ck_assert_ptr_null(tracekit_profile_open(path, &error));
    return error.message;
}

START_TEST(a_file_cut_anywhere_gives_its_whole_chunks) {
    make_profile();
    for (size_t length = sizeof(struct tk_file_header); length < size; length++) {
        uint64_t whole = 0;
        for (int i = 0; i < CHUNKS; i++)
            whole += chunks[i].offset + chunks[i].size <= length;
        write_part(length);
        const struct facts *facts = read_facts("part");
        ck_assert_uint_eq(calls_of(facts, "work"), whole * SCOPES);
        ck_assert(facts->info->state == TRACEKIT_STATE_CUT && !facts->totals->complete);
        forget_facts();
    }
}
END_TEST

START_TEST(any_damaged_byte_is_noticed_and_costs_one_chunk_at_most) {
    make_profile();
    for (size_t at = 0; at < size; at++) {
        bool in_data = false;
        for (int i = 0; i < CHUNKS; i++)
            in_data |= at >= chunks[i].offset && at < chunks[i].offset + chunks[i].size;
        bytes[at] ^= 0x10;
        write_part(size);
        bytes[at] ^= 0x10;
        if (at / 4 == offsetof(struct tk_file_header, version) / 4) {
            assert_contains(refusal("part"), "newer");
            continue;
        }
        const struct facts *facts = read_facts("part");
        ck_assert_msg(!facts->totals->complete, "byte %zu", at);
        ck_assert_uint_eq(facts->totals->scopes, (CHUNKS - in_data) * (uint64_t)SCOPES);
        forget_facts();
    }
}
END_TEST

START_TEST(what_is_not_a_profile_is_named) {
    run_ok("echo 'a shopping list' > text; : > empty; mkdir folder; mkfifo pipe");
    assert_contains(refusal("text"), "text is not a tracekit profile");
    assert_contains(refusal("empty"), "is empty");
    assert_contains(refusal("folder"), "is a folder");
    assert_contains(refusal("pipe"), "is a pipe");
    assert_contains(refusal("absent"), "No such file");
}
END_TEST

START_TEST(unknown_chunks_sections_and_records_are_skipped) {
    struct synth *synth = synth_open("p");
    uint32_t thread = synth_thread(synth, "main"), site = synth_site(synth, "work", "");
    synth_begin(synth, thread, 1, site);
    synth_record(synth, thread, 2, &(struct tk_record){.kind = TK_KIND(14, 3), TK_FIELDS(1, 2)});
    synth_record(synth, thread, 2,
                 &(struct tk_record){.kind = TK_KIND(TK_TOPIC_NOTES, 15), TK_FIELDS(1)});
    synth_define(synth,
                 &(struct tk_record){.kind = TK_KIND(TK_TOPIC_DEFINITIONS, 15), TK_FIELDS(1)});
    synth_end(synth, thread, 3);
    synth_close(synth, 4);
    struct tk_file_header header;
    struct tk_chunk_header chunk;
    FILE *file = fopen("p", "r+b");
    ck_assert(fread(&header, sizeof header, 1, file) == 1 && fseek(file, 0, SEEK_END) == 0);
    tk_chunk_header_bare(&chunk, (enum tk_chunk_kind)99, sizeof chunk, header.recording);
    fwrite(&chunk, sizeof chunk, 1, file);
    fclose(file);
    const struct facts *facts = read_facts("p");
    ck_assert(facts->totals->complete && calls_of(facts, "work") == 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_file_cut_anywhere_gives_its_whole_chunks);
    tcase_add_test(tests, any_damaged_byte_is_noticed_and_costs_one_chunk_at_most);
    tcase_add_test(tests, what_is_not_a_profile_is_named);
    tcase_add_test(tests, unknown_chunks_sections_and_records_are_skipped);
}
