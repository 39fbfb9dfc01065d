/* Many JSON lists that grow side by side and are then written one after another. What does not fit
 * in a few megabytes waits in a temporary file. */
#ifndef TK_ANALYSIS_EXPORT_SPOOL_H
#define TK_ANALYSIS_EXPORT_SPOOL_H

#include "analysis/export/export.h"

struct tk_spool_piece {
    uint64_t offset, size;
};

struct tk_spool_list {
    struct tk_json json; /* the newest items */
    TK_ARRAY(struct tk_spool_piece) pieces;
};

/* Set `export` and zero the rest. A failure fails the export. */
struct tk_spool {
    struct tk_export *export;
    TK_ARRAY(struct tk_spool_list) lists;
    size_t current, current_size, held; /* bytes in memory, when `current` had that size */
    int fd;                             /* open once `file_size` is not 0 */
    uint64_t file_size;
};

/* Where to write a list's next item, until the next call. The list must be in `lists`. */
struct tk_json *tk_spool_item(struct tk_spool *spool, size_t list);
/* Writes a list to the export, as an array. */
void tk_spool_write(struct tk_spool *spool, size_t list, const char *key);
void tk_spool_free(struct tk_spool *spool);

#endif
