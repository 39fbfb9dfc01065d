/* Fuzzes the reader and every analysis behind it. An input is a question, its variant and a mode,
 * then either a file as it stands or unpacked chunks (see unpack.c), which are given valid
 * checksums here. */
#include "questions.h"

#include "format/chunk.h"

#include <fcntl.h>
#include <unistd.h>

enum { RECORDING = 1 };

static void seal_chunk(struct tk_cursor *in, struct tk_buffer *file) {
    struct tk_chunk_header header = {.kind = tk_get_byte(in)};
    header.sequence = tk_get_varint(in);
    header.begin = tk_get_varint(in);
    header.end = header.begin + tk_get_varint(in);
    header.earliest = header.begin - tk_get_varint(in);
    header.latest = header.end + tk_get_varint(in);
    unsigned count = header.section_count = tk_get_byte(in) % TK_SECTION_LIMIT;
    struct tk_cursor sections[TK_SECTION_LIMIT];
    header.size = tk_chunk_header_size(&header);
    for (unsigned i = 0; i < count; i++) {
        uint32_t id = tk_get_byte(in);
        sections[i] = tk_get_sized(in);
        uint32_t size = (uint32_t)tk_cursor_left(&sections[i]);
        header.sections[i] =
            (struct tk_section_entry){id, size, size, tk_section_checksum(sections[i].at, size)};
        header.size += size;
    }
    tk_chunk_header_seal(&header, RECORDING);
    tk_put_bytes(file, &header, tk_chunk_header_size(&header));
    for (unsigned i = 0; i < count; i++)
        tk_put_bytes(file, sections[i].at, tk_cursor_left(&sections[i]));
}

static void seal_file(struct tk_cursor *in, uint32_t flags, struct tk_buffer *file) {
    struct tk_file_header header = {
        .flags = flags, .recording = RECORDING, .start_monotonic = tk_get_varint(in)};
    tk_file_header_seal(&header);
    tk_put_bytes(file, &header, sizeof header);
    while (tk_cursor_left(in))
        seal_chunk(in, file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char path[] = "fuzzed.tracekit";
    static struct tk_buffer file;
    static int fd = -1;
    if (fd < 0)
        fd = open(path, O_RDWR | O_CREAT, 0600);
    struct tk_cursor in = tk_cursor_over(bytes, size);
    unsigned question = tk_get_byte(&in) % QUESTION_COUNT, variant = tk_get_byte(&in),
             mode = tk_get_byte(&in);
    file.count = 0;
    if (mode == 'r')
        tk_put_bytes(&file, in.at, tk_cursor_left(&in));
    else
        seal_file(&in, mode & TK_FILE_RING, &file);
    if (ftruncate(fd, (off_t)file.count) != 0 ||
        pwrite(fd, file.items, file.count, 0) != (ssize_t)file.count)
        abort();
    tracekit_profile *profile = tracekit_profile_open(path, NULL);
    if (profile)
        ask(profile, question, variant);
    tracekit_profile_close(profile);
    return 0;
}
