/* The one table writer: aligned text with units, CSV, or a JSON list of objects.
 *
 *     static const struct column columns[] = {{"name", "Scope"}, {"total_ns", "Total"}, {0}};
 *     struct table table = table_begin(call, NULL, columns);
 *     for (...) {
 *         table_text(&table, name);
 *         table_duration(&table, total);
 *     }
 *     table_end(&table);
 *
 * Give one cell for each column, row after row. Rows past `limit` are left out, and text says so.
 */
#ifndef TK_TOOLS_TABLE_H
#define TK_TOOLS_TABLE_H

#include "tools/command.h"

enum { MAX_COLUMNS = 32 };

struct column {
    const char *key;   /* in CSV and JSON; NULL for a column that only text has */
    const char *title; /* in text; NULL for one that text leaves out. All "": no title row */
};

struct table {
    size_t limit;      /* from the call; may be changed before the first cell, like the next two */
    size_t indent;     /* of text */
    bool silent_limit; /* text does not say that rows were left out */

    struct call *call;
    const struct column *columns;
    size_t column, rows;
    struct tk_buffer cells;
    size_t widths[MAX_COLUMNS];
    bool is_numeric[MAX_COLUMNS];
};

/* `key` names the list when a JSON object is open in `call->json`, and is otherwise NULL. */
struct table table_begin(struct call *call, const char *key, const struct column *columns);
void table_end(struct table *table);

/* On a terminal, the widest columns of text are cut to fit. */
void table_text(struct table *table, const char *text);
void table_format(struct table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void table_count(struct table *table, uint64_t count);
void table_id(struct table *table, uint64_t id); /* a number without thousands marks */
void table_real(struct table *table, double value);
void table_bool(struct table *table, bool value);
/* Outside text, these are whole nanoseconds, whole bytes, and a fraction of 1. */
void table_duration(struct table *table, double nanoseconds);
void table_size(struct table *table, double bytes);
void table_share(struct table *table, double part, double whole);
/* Blank, or null. */
void table_none(struct table *table);

#endif
