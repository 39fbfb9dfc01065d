/* The container: a file header, then chunks, each a checksummed directory of compressed sections.
 */
#ifndef TK_FORMAT_CHUNK_H
#define TK_FORMAT_CHUNK_H

#include "base/bytes.h"
#include "format/record.h"

#include <tracekit/error.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the headers are stored as they stand");

enum { TK_FORMAT_VERSION = 1, TK_MAX_SECTION_SIZE = 64 << 20 };

/* About nine years: sums of a few times cannot overflow. */
#define TK_MAX_TIME (UINT64_C(1) << 58)

/* Sections below TK_TOPIC_COUNT hold that topic's records (format/records.h). */
enum tk_section {
    TK_SECTION_SCOPES = TK_TOPIC_COUNT, /* format/spans.h */
    TK_SECTION_STACKS,                  /* format/stacks.h */
    TK_SECTION_FINE_OUTLINE,            /* format/outline.h */
    TK_SECTION_COARSE_OUTLINE,
    TK_SECTION_LIMIT = 32
};

enum tk_file_flags { TK_FILE_RING = 1 };

struct tk_file_header {
    char magic[8];
    uint32_t version, flags;
    uint64_t recording;       /* random; part of every chunk's checksum */
    uint64_t start_monotonic; /* CLOCK_MONOTONIC at the profile's time 0, in nanoseconds */
    uint64_t start_realtime;  /* and CLOCK_REALTIME */
    uint64_t segment;         /* names the process's shared memory (format/segment.h), or 0 */
    uint32_t pid, reserved;
    uint64_t checksum;
};

enum tk_chunk_kind {
    TK_CHUNK_DATA = 1,
    TK_CHUNK_DEFINITIONS,
    TK_CHUNK_END,       /* recording was stopped */
    TK_CHUNK_RECOVERED, /* the process died, and its buffers have been folded in */
    TK_CHUNK_FREE,      /* space that a flight recorder is not using */
};

struct tk_chunk_header {
    uint32_t magic;
    uint16_t kind, section_count;
    uint64_t checksum; /* of what follows, to the end of the directory */
    uint64_t size;     /* of the whole chunk */
    uint64_t sequence;
    uint64_t begin, end, earliest, latest;
    struct tk_section_entry {
        uint32_t id, stored_size, size; /* equal sizes: not compressed */
        uint32_t checksum;              /* of the stored bytes */
    } sections[TK_SECTION_LIMIT]; /* `section_count` are stored; their bytes follow, in order */
};

#define TK_CHUNK_MAGIC "\xf1TKc"
enum { TK_BARE_CHUNK_SIZE = offsetof(struct tk_chunk_header, sections) };

/* Fills in the magic, version and checksum. */
void tk_file_header_seal(struct tk_file_header *header);
/* The error names a foreign file, a newer version or a damaged header as such. */
enum tk_file_verdict { TK_FILE_INTACT, TK_FILE_NEWER, TK_FILE_DAMAGED };
enum tk_file_verdict tk_file_header_check(const struct tk_file_header *header, const char *path,
                                          tracekit_error *error);

static inline size_t tk_chunk_header_size(const struct tk_chunk_header *header) {
    return TK_BARE_CHUNK_SIZE + header->section_count * sizeof *header->sections;
}

/* Fills in the magic and checksum. */
void tk_chunk_header_seal(struct tk_chunk_header *header, uint64_t recording);
/* A sealed header with no sections, of which TK_BARE_CHUNK_SIZE bytes are stored. */
void tk_chunk_header_bare(struct tk_chunk_header *header, enum tk_chunk_kind kind, uint64_t size,
                          uint64_t recording);
/* Whether the `available` bytes that were read into `header` begin an intact one. */
bool tk_chunk_header_check(const struct tk_chunk_header *header, size_t available,
                           uint64_t recording);

/* The same for a file whose own header is lost: the recording that would make this one intact. */
bool tk_chunk_header_recording(const struct tk_chunk_header *header, size_t available,
                               uint64_t *recording);
/* Copies the header of a chunk that this process built. */
void tk_chunk_header_load(struct tk_chunk_header *header, const void *chunk);
/* A section's entry, or NULL, and where its bytes are in the chunk. */
const struct tk_section_entry *tk_chunk_find(const struct tk_chunk_header *header, unsigned section,
                                             uint64_t *offset);

/* Builds chunks. A zeroed one is ready. */
struct tk_chunk_writer {
    struct tk_chunk_header header; /* the caller fills in the kind, sequence and times */
    struct tk_buffer body;
    struct ZSTD_CCtx_s *zstd;
};

/* Compresses and adds a section of columns, and empties them. `buffers` holds one spare and then
 * the columns. Each large column gets an entropy code of its own. */
void tk_chunk_add_columns(struct tk_chunk_writer *writer, unsigned section,
                          struct tk_buffer *buffers, size_t column_count);
/* Appends the chunk to `out` and empties the writer. */
void tk_chunk_finish(struct tk_chunk_writer *writer, uint64_t recording, struct tk_buffer *out);
void tk_chunk_writer_free(struct tk_chunk_writer *writer);

/* A zeroed one is ready. */
struct tk_inflater {
    struct ZSTD_DCtx_s *zstd;
};

uint32_t tk_section_checksum(const void *stored, size_t size);
/* Checks a section's stored bytes, and replaces `out` with what they hold. */
bool tk_section_inflate(struct tk_inflater *inflater, const struct tk_section_entry *entry,
                        const void *stored, struct tk_buffer *out);
void tk_inflater_free(struct tk_inflater *inflater);

/* Finds a section's columns; those that it lacks are empty. False when it is malformed. */
bool tk_split_columns(const struct tk_buffer *section, struct tk_cursor *columns,
                      size_t column_count);

#endif
