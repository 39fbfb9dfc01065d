#include "tools/table.h"

#include <math.h>

enum { GAP = 2, NARROWEST_CUT = 16 };

static bool is_shown(const struct table *table, size_t column) {
    const struct column *about = &table->columns[column];
    return table->call->format == OUTPUT_TEXT ? about->title != NULL : about->key != NULL;
}

static bool is_first_shown(const struct table *table, size_t column) {
    while (column--)
        if (is_shown(table, column))
            return false;
    return true;
}

static void print_cells(struct table *table) {
    print_buffer(&table->cells);
    table->cells.count = 0;
}

struct table table_begin(struct call *call, const char *key, const struct column *columns) {
    struct table table = {.limit = call->limit, .call = call, .columns = columns};
    if (call->format == OUTPUT_JSON)
        tk_json_array(&call->json, key);
    if (call->format == OUTPUT_CSV) {
        for (size_t i = 0; columns[i].key || columns[i].title; i++)
            if (columns[i].key)
                tk_put_format(&table.cells, "%s%s", table.cells.count ? "," : "", columns[i].key);
        tk_put_byte(&table.cells, '\n');
        print_cells(&table);
    }
    return table;
}

static size_t column_count(const struct table *table) {
    size_t count = 0;
    while (count < MAX_COLUMNS && (table->columns[count].key || table->columns[count].title))
        count++;
    return count;
}

/* Where the cell's text goes, or NULL if it is left out. Text cells are kept as C strings. */
static struct tk_buffer *begin_cell(struct table *table) {
    struct call *call = table->call;
    if (table->rows >= table->limit)
        return NULL;
    if (call->format == OUTPUT_JSON && table->column == 0)
        tk_json_object(&call->json, NULL);
    if (!is_shown(table, table->column))
        return NULL;
    if (call->format == OUTPUT_JSON)
        return tk_json_raw(&call->json, table->columns[table->column].key);
    if (call->format == OUTPUT_CSV && !is_first_shown(table, table->column))
        tk_put_byte(&table->cells, ',');
    return &table->cells;
}

static void end_row(struct table *table) {
    table->column = 0;
    if (table->rows++ >= table->limit)
        return;
    if (table->call->format == OUTPUT_JSON)
        tk_json_end_object(&table->call->json);
    if (table->call->format == OUTPUT_CSV) {
        tk_put_byte(&table->cells, '\n');
        print_cells(table);
    }
}

static void end_cell(struct table *table, struct tk_buffer *out) {
    if (out && table->call->format == OUTPUT_TEXT)
        tk_put_byte(out, 0);
    const struct column *next = &table->columns[++table->column];
    if (!next->key && !next->title)
        end_row(table);
}

void table_text(struct table *table, const char *text) {
    static const enum tk_text_form forms[] = {
        [OUTPUT_TEXT] = TK_TEXT_TERMINAL, [OUTPUT_JSON] = TK_TEXT_JSON, [OUTPUT_CSV] = TK_TEXT_CSV};
    struct tk_buffer *out = begin_cell(table);
    if (out)
        tk_put_text(out, text, forms[table->call->format]);
    end_cell(table, out);
}

void table_format(struct table *table, const char *format, ...) {
    struct tk_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tk_put_format_list(&text, format, arguments);
    va_end(arguments);
    table_text(table, tk_buffer_text(&text));
    need_memory(!text.failed);
    tk_array_free(&text);
}

void table_none(struct table *table) {
    struct tk_buffer *out = begin_cell(table);
    if (out && table->call->format == OUTPUT_JSON)
        tk_put_literal(out, "null");
    end_cell(table, out);
}

void table_bool(struct table *table, bool value) {
    struct tk_buffer *out = begin_cell(table);
    if (out && table->call->format == OUTPUT_TEXT)
        tk_put_literal(out, value ? "yes" : "no");
    else if (out)
        tk_put_literal(out, value ? "true" : "false");
    end_cell(table, out);
}

static void add_unsigned(struct table *table, uint64_t value, bool with_marks) {
    table->is_numeric[table->column] = true;
    struct tk_buffer *out = begin_cell(table);
    if (out && with_marks && table->call->format == OUTPUT_TEXT)
        tk_put_literal(out, tk_count_text(value).text);
    else if (out)
        tk_put_unsigned(out, value);
    end_cell(table, out);
}

void table_count(struct table *table, uint64_t count) {
    add_unsigned(table, count, true);
}

void table_id(struct table *table, uint64_t id) {
    add_unsigned(table, id, false);
}

static void add_real(struct table *table, double value, bool is_whole,
                     struct tk_short_text (*for_people)(double)) {
    table->is_numeric[table->column] = true;
    if (!isfinite(value)) {
        table_none(table);
        return;
    }
    struct tk_buffer *out = begin_cell(table);
    if (out && table->call->format == OUTPUT_TEXT)
        tk_put_literal(out, for_people(value).text);
    else if (out && is_whole && fabs(value) >= 0x1p53)
        tk_put_format(out, "%.0f", value);
    else if (out)
        tk_put_real(out, is_whole ? round(value) : value);
    end_cell(table, out);
}

void table_real(struct table *table, double value) {
    add_real(table, value, false, tk_real_text);
}

void table_duration(struct table *table, double nanoseconds) {
    add_real(table, nanoseconds, true, tk_duration_text);
}

void table_size(struct table *table, double bytes) {
    add_real(table, bytes, true, tk_size_text);
}

static struct tk_short_text fraction_text(double fraction) {
    return tk_share_text(fraction, 1);
}

void table_share(struct table *table, double part, double whole) {
    add_real(table, whole != 0 ? round(1e6 * part / whole) / 1e6 : 0, false, fraction_text);
}

/* The rest lays out text. A run of rows is its shown cells, one C string after another. */

static void measure(struct table *table, const struct tk_buffer *rows) {
    size_t count = column_count(table);
    for (struct tk_cursor cursor = tk_cursor_over(rows->items, rows->count);
         tk_cursor_left(&cursor);) {
        for (size_t i = 0; i < count; i++) {
            const char *cell = is_shown(table, i) ? tk_get_string(&cursor) : "";
            size_t width = tk_text_width(cell, strlen(cell));
            table->widths[i] = TK_MAX(table->widths[i], width);
        }
    }
}

/* Elsewhere than on a terminal nothing is cut, but one long name must not pad every row. */
static void fit_widths(struct table *table, size_t room) {
    enum { MOST_PADDING = 80 };
    size_t count = column_count(table), total = table->indent;
    for (size_t i = 0; i < count; i++) {
        table->widths[i] = TK_MIN(table->widths[i], room == SIZE_MAX ? MOST_PADDING : room);
        total += table->widths[i] ? table->widths[i] + GAP : 0;
    }
    for (; total > GAP && total - GAP > room; total--) {
        size_t widest = 0, width = 0;
        for (size_t i = 0; i < count; i++)
            if (!table->is_numeric[i] && table->widths[i] > width)
                width = table->widths[widest = i];
        if (width <= NARROWEST_CUT)
            break;
        table->widths[widest]--;
    }
}

static void put_spaces(struct tk_buffer *line, size_t count) {
    tk_put_format(line, "%*s", (int)count, "");
}

static void put_cell(struct tk_buffer *line, const char *cell, size_t room, bool is_numeric,
                     bool may_cut) {
    size_t size = strlen(cell);
    bool is_cut = may_cut && tk_text_width(cell, size) > room;
    if (is_cut)
        size = tk_text_fit(cell, size, room - 1);
    size_t width = tk_text_width(cell, size) + is_cut, padding = room - TK_MIN(width, room);
    put_spaces(line, is_numeric ? padding : 0);
    tk_put_bytes(line, cell, size);
    tk_put_literal(line, is_cut ? "\u2026" : "");
    put_spaces(line, (is_numeric ? 0 : padding) + GAP);
}

static void print_rows(const struct table *table, const struct tk_buffer *rows, bool may_cut) {
    struct tk_buffer line = {0};
    size_t count = column_count(table);
    for (struct tk_cursor cursor = tk_cursor_over(rows->items, rows->count);
         tk_cursor_left(&cursor);) {
        line.count = 0;
        put_spaces(&line, table->indent);
        for (size_t i = 0; i < count; i++) {
            const char *cell = is_shown(table, i) ? tk_get_string(&cursor) : "";
            if (table->widths[i])
                put_cell(&line, cell, table->widths[i], table->is_numeric[i], may_cut);
        }
        while (line.count && tk_last(&line) == ' ')
            line.count--;
        tk_put_byte(&line, '\n');
        print_buffer(&line);
    }
    tk_array_free(&line);
}

static void print_text(struct table *table) {
    struct tk_buffer titles = {0};
    bool has_titles = false;
    for (size_t i = 0, count = column_count(table); i < count; i++) {
        if (is_shown(table, i)) {
            tk_put_string(&titles, table->columns[i].title);
            has_titles |= *table->columns[i].title;
        }
    }
    need_memory(!titles.failed && !table->cells.failed);
    size_t room = output_width();
    measure(table, &titles);
    measure(table, &table->cells);
    fit_widths(table, room);
    if (has_titles)
        print_rows(table, &titles, room != SIZE_MAX);
    print_rows(table, &table->cells, room != SIZE_MAX);
    if (table->rows > table->limit && !table->silent_limit)
        print_line("%*s(%s more; --limit 0 shows all)", (int)table->indent, "",
                   tk_count_text(table->rows - table->limit).text);
    tk_array_free(&titles);
}

void table_end(struct table *table) {
    if (table->call->format == OUTPUT_JSON)
        tk_json_end_array(&table->call->json);
    if (table->call->format == OUTPUT_TEXT)
        print_text(table);
    tk_array_free(&table->cells);
}
