/* One topic's records in one chunk, stored column by column. Each thread's records keep the order
 * in which they were written; across threads, and where a record brought its own time, there is
 * none. */
#ifndef TK_FORMAT_RECORDS_H
#define TK_FORMAT_RECORDS_H

#include "format/chunk.h"

enum { TK_RECORD_COLUMNS = 6 + TK_MAX_FIELDS };

/* What the next record is stored as a difference from. */
struct tk_record_context {
    uint64_t time;
    uint32_t thread, scope, depth;
    uint64_t fields[16][TK_MAX_FIELDS]; /* by the kind's index in its topic */
};

/* A zeroed one is empty. */
struct tk_record_writer {
    struct tk_buffer columns[1 + TK_RECORD_COLUMNS]; /* the first is for the others' sizes */
    struct tk_record_context last;
    size_t count;
};

/* Takes a record in the form in which it will be read. */
void tk_records_add(struct tk_record_writer *writer, const struct tk_record *record);
/* Adds the topic's section to the chunk, if there are any records, and empties the writer. */
void tk_records_encode(struct tk_record_writer *writer, unsigned topic,
                       struct tk_chunk_writer *chunk);
void tk_record_writer_free(struct tk_record_writer *writer);

struct tk_record_reader {
    struct tk_cursor columns[TK_RECORD_COLUMNS];
    struct tk_record_context last;
    uint64_t fields[TK_MAX_FIELDS];
    unsigned topic;
    bool failed; /* the section is malformed */
};

void tk_record_reader_init(struct tk_record_reader *reader, const struct tk_buffer *section,
                           unsigned topic);
/* False at the end. The fields last until the next call, and the text as long as the section. Ids
 * are as the file gave them: check `stack` against the table, and look the others up. */
bool tk_records_next(struct tk_record_reader *reader, struct tk_record *record);

#endif
