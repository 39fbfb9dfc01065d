/* The container: a file header, then chunks, each a checksummed directory of compressed sections.
 */
#ifndef TK_FORMAT_CHUNK_H
#define TK_FORMAT_CHUNK_H

#include "base/bytes.h"
#include "format/record.h"

#include <tracekit/error.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the headers are stored as they stand");

enum { TK_FORMAT_VERSION = 1, TK_MAX_SECTION_SIZE = 64 << 20 };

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
    uint64_t recording;       /* random; seeds every chunk's checksum */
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
        uint32_t id, stored_size, size;
        uint32_t checksum;        /* of the stored bytes */
    } sections[TK_SECTION_LIMIT]; /* `section_count` are stored; their bytes follow, in order */
};

#define TK_CHUNK_MAGIC "\xf1TKc"
enum { TK_BARE_CHUNK_SIZE = offsetof(struct tk_chunk_header, sections) };

/* Fills in the magic, version and checksum. */
void tk_file_header_seal(struct tk_file_header *header);
/* Names a foreign file, a newer version or a damaged header as such. */
bool tk_file_header_check(const struct tk_file_header *header, const char *path,
                          tracekit_error *error);

static inline size_t tk_chunk_header_size(const struct tk_chunk_header *header) {
    return TK_BARE_CHUNK_SIZE + header->section_count * sizeof *header->sections;
}

/* Fills in the magic and checksum. */
void tk_chunk_header_seal(struct tk_chunk_header *header, uint64_t recording);
/* Whether the `available` bytes that were read into `header` begin an intact one. */
bool tk_chunk_header_check(const struct tk_chunk_header *header, size_t available,
                           uint64_t recording);

/* Builds chunks. A zeroed one is ready. */
struct tk_chunk_writer {
    struct tk_chunk_header header; /* the caller fills in the kind, sequence and times */
    struct tk_buffer body;
    struct ZSTD_CCtx_s *zstd;
};

/* Compresses and adds a section that is given in parts; none is added if they are all empty. Each
 * large part gets an entropy code of its own. */
void tk_chunk_add(struct tk_chunk_writer *writer, unsigned section, const struct tk_buffer *parts,
                  size_t part_count);
/* Appends the chunk to `out` and empties the writer. */
void tk_chunk_finish(struct tk_chunk_writer *writer, uint64_t recording, struct tk_buffer *out);
void tk_chunk_writer_free(struct tk_chunk_writer *writer);

/* A zeroed one is ready. */
struct tk_inflater {
    struct ZSTD_DCtx_s *zstd;
};

bool tk_section_check(const struct tk_section_entry *entry, const void *stored);
/* Checks a section's stored bytes, and replaces `out` with what they hold. */
bool tk_section_inflate(struct tk_inflater *inflater, const struct tk_section_entry *entry,
                        const void *stored, struct tk_buffer *out);
void tk_inflater_free(struct tk_inflater *inflater);

#endif
