/* Text for people and for other programs. Nothing here follows the host's locale. Any thread. */
#ifndef TK_BASE_TEXT_H
#define TK_BASE_TEXT_H

#include "base/bytes.h"

#include <stdarg.h>

/* Where text is going. In every form it comes out as valid UTF-8: a bad byte becomes U+FFFD. */
enum tk_text_form {
    TK_TEXT_UTF8,     /* no other change */
    TK_TEXT_TERMINAL, /* one line; control and direction characters are spelled out, as \x1b */
    TK_TEXT_CSV,      /* one field, quoted if need be; a ' defuses a leading = + - or @ */
    TK_TEXT_XML,      /* content or a quoted attribute's value, in XML or HTML */
    TK_TEXT_JSON,     /* a string with its quotes; safe inside an HTML script element too */
};

/* These append, and add no zero byte. NULL is written as "". */
void tk_put_text(struct tk_buffer *out, const char *text, enum tk_text_form form);
void tk_put_sized_text(struct tk_buffer *out, const char *text, size_t size,
                       enum tk_text_form form);
void tk_put_unsigned(struct tk_buffer *out, uint64_t value);
void tk_put_integer(struct tk_buffer *out, int64_t value);
/* In few digits that read back as the same number. */
void tk_put_real(struct tk_buffer *out, double value);
/* As printf in the C locale. It escapes nothing. */
void tk_put_format(struct tk_buffer *out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void tk_put_format_list(struct tk_buffer *out, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* A word, quoted if need be, for a command line that a person may paste into a shell. */
void tk_put_shell_word(struct tk_buffer *out, const char *word);
/* A path as a person meant it: without the blanks or CR that a script may leave around it, and with
 * the home folder for a leading "~/". */
void tk_put_typed_path(struct tk_buffer *out, const char *path);

static inline void tk_put_literal(struct tk_buffer *out, const char *text) {
    tk_put_bytes(out, text, strlen(text));
}

/* The buffer as a C string, until it next changes. "" when memory is short. */
const char *tk_buffer_text(struct tk_buffer *buffer);

/* The terminal columns that text takes. */
size_t tk_text_width(const char *text, size_t size);
/* The size of the longest run of whole characters, from the start, that fits in `columns`. */
size_t tk_text_fit(const char *text, size_t size, size_t columns);

/* A quantity for people, as in printf("%s", tk_duration_text(ns).text). */
struct tk_short_text {
    char text[32];
};

struct tk_short_text tk_duration_text(double nanoseconds);     /* "850 ns", "16.7 ms", "12.5 min" */
struct tk_short_text tk_size_text(double bytes);               /* "512 B", "1.50 MiB" */
struct tk_short_text tk_count_text(uint64_t count);            /* "1,234,567" */
struct tk_short_text tk_real_text(double value);               /* "0.25", "1,200", "1.5e+20" */
struct tk_short_text tk_share_text(double part, double whole); /* "12.5%"; "0.0%" of nothing */

/* For "%s frame%s". */
static inline const char *tk_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
