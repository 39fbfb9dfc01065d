#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

enum { REPLACEMENT = 0xfffd };

static locale_t utf8_locale;

static void make_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Gives this thread UTF-8 and C's numbers. Returns the locale to put back. */
static locale_t enter_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_locale);
    return uselocale(utf8_locale);
}

struct character {
    uint32_t code;
    size_t size, width;
};

static struct character next_character(const char *text, size_t size) {
    if ((unsigned char)*text < 0x80)
        return (struct character){(unsigned char)*text, 1, 1};
    locale_t previous = enter_locale();
    wchar_t code = 0;
    size_t used = mbrtowc(&code, text, size, &(mbstate_t){0});
    int width = wcwidth(code);
    uselocale(previous);
    if (used > 4 || code > 0x10ffff)
        return (struct character){REPLACEMENT, 1, 1};
    return (struct character){(uint32_t)code, used, width < 0 ? 1 : (size_t)width};
}

static bool is_control(uint32_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0);
}

/* Line separators, and the characters that reorder what follows them. */
static bool moves_text(uint32_t code) {
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Each of these writes a character's escape, or returns false if it needs none. */

static bool escape_for_terminal(struct tk_buffer *out, uint32_t code) {
    if (!is_control(code) && !moves_text(code))
        return false;
    tk_put_format(out, code < 0x80 ? "\\x%02x" : "\\u%04x", code);
    return true;
}

static bool escape_for_csv(struct tk_buffer *out, uint32_t code) {
    if (code != '"')
        return code != '\n' && code != '\t' && escape_for_terminal(out, code);
    tk_put_literal(out, "\"\"");
    return true;
}

static bool escape_for_xml(struct tk_buffer *out, uint32_t code) {
    const char *named = code == '&' ? "&amp;" : code == '<' ? "&lt;" : code == '>' ? "&gt;" : NULL;
    if (named)
        tk_put_literal(out, named);
    else if (code == '"' || code == '\'' || code == '\t' || code == '\n' || code == '\r')
        tk_put_format(out, "&#%u;", code);
    else if (is_control(code) || code == 0xfffe || code == 0xffff) /* XML cannot hold these */
        tk_put_literal(out, "\ufffd");
    else
        return false;
    return true;
}

static bool escape_for_json(struct tk_buffer *out, uint32_t code, const char *rest, size_t left) {
    /* Only "</", "<!" and "<script" mean anything inside a script element. */
    bool is_markup = code == '<' && left && (*rest == '/' || *rest == '!' || (*rest | 32) == 's');
    if (code == '"' || code == '\\' || code == '\n')
        tk_put_bytes(out, (char[]){'\\', code == '\n' ? 'n' : (char)code}, 2);
    else if (is_markup || is_control(code) || moves_text(code))
        tk_put_format(out, "\\u%04x", code);
    else
        return false;
    return true;
}

/* True for the bytes that no form changes. */
static bool is_plain(unsigned char byte) {
    const uint64_t special =
        0xffffffffu | 1ull << '"' | 1ull << '&' | 1ull << '\'' | 1ull << '<' | 1ull << '>';
    return byte < 64 ? !(special >> byte & 1) : byte < 0x7f && byte != '\\';
}

static void put_escaped(struct tk_buffer *out, const char *at, const char *end,
                        enum tk_text_form form) {
    for (;;) {
        const char *run = at;
        while (at < end && is_plain((unsigned char)*at))
            at++;
        tk_put_bytes(out, run, (size_t)(at - run));
        if (at == end)
            return;
        struct character next = next_character(at, (size_t)(end - at));
        at += next.size;
        if (next.code == REPLACEMENT)
            tk_put_literal(out, "\ufffd");
        else if (!(form == TK_TEXT_TERMINAL && escape_for_terminal(out, next.code)) &&
                 !(form == TK_TEXT_CSV && escape_for_csv(out, next.code)) &&
                 !(form == TK_TEXT_XML && escape_for_xml(out, next.code)) &&
                 !(form == TK_TEXT_JSON && escape_for_json(out, next.code, at, (size_t)(end - at))))
            tk_put_bytes(out, at - next.size, next.size);
    }
}

static bool holds_any(const char *text, size_t size, const char *bytes) {
    for (; *bytes; bytes++)
        if (memchr(text, *bytes, size))
            return true;
    return false;
}

/* Some spreadsheets skip blanks before they look for a formula. */
static bool looks_like_formula(const char *text, size_t size) {
    while (size && holds_any(text, 1, " \t\n"))
        text++, size--;
    return size && holds_any(text, 1, "=+-@");
}

void tk_put_sized_text(struct tk_buffer *out, const char *text, size_t size,
                       enum tk_text_form form) {
    text = text ? text : "";
    bool quoted =
        form == TK_TEXT_JSON || (form == TK_TEXT_CSV && holds_any(text, size, ",;\"\n\t"));
    if (quoted)
        tk_put_byte(out, '"');
    if (form == TK_TEXT_CSV && looks_like_formula(text, size))
        tk_put_byte(out, '\'');
    put_escaped(out, text, text + size, form);
    if (quoted)
        tk_put_byte(out, '"');
}

void tk_put_text(struct tk_buffer *out, const char *text, enum tk_text_form form) {
    tk_put_sized_text(out, text, text ? strlen(text) : 0, form);
}

void tk_put_shell_word(struct tk_buffer *out, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@";
    bool quoted = !*word || word[strspn(word, plain)];
    tk_put_bytes(out, "'", quoted);
    for (; *word; word++)
        tk_put_literal(out, *word == '\'' ? "'\\''" : (char[]){*word, 0});
    tk_put_bytes(out, "'", quoted);
}

void tk_put_typed_path(struct tk_buffer *out, const char *path) {
    path += strspn(path, " \t");
    size_t length = strlen(path);
    while (length && strchr(" \t\r\n", path[length - 1]))
        length--;
    const char *home = strncmp(path, "~/", 2) == 0 ? secure_getenv("HOME") : NULL;
    if (home && *home) {
        tk_put_literal(out, home);
        path++, length--;
    }
    tk_put_bytes(out, path, length);
}

void tk_put_unsigned(struct tk_buffer *out, uint64_t value) {
    char digits[20], *end = digits + sizeof digits, *at = end;
    do
        *--at = (char)('0' + value % 10);
    while (value /= 10);
    tk_put_bytes(out, at, (size_t)(end - at));
}

void tk_put_integer(struct tk_buffer *out, int64_t value) {
    if (value < 0)
        tk_put_byte(out, '-');
    tk_put_unsigned(out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void tk_put_real(struct tk_buffer *out, double value) {
    if (fabs(value) < 0x1p53 && value == (double)(int64_t)value) {
        tk_put_integer(out, (int64_t)value);
        return;
    }
    char digits[32];
    locale_t previous = enter_locale();
    snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, NULL) != value)
        snprintf(digits, sizeof digits, "%.17g", value);
    uselocale(previous);
    tk_put_literal(out, digits);
}

void tk_put_format_list(struct tk_buffer *out, const char *format, va_list arguments) {
    locale_t previous = enter_locale();
    size_t wanted = 127;
    for (char *room; (room = (char *)tk_buffer_room(out, wanted));) {
        va_list copy;
        va_copy(copy, arguments);
        int size = vsnprintf(room, wanted + 1, format, copy);
        va_end(copy);
        out->failed |= size < 0;
        if (size <= (int)wanted) {
            out->count += (size_t)TK_MAX(size, 0);
            break;
        }
        wanted = (size_t)size;
    }
    uselocale(previous);
}

void tk_put_format(struct tk_buffer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tk_put_format_list(out, format, arguments);
    va_end(arguments);
}

const char *tk_buffer_text(struct tk_buffer *buffer) {
    uint8_t *end = tk_buffer_room(buffer, 1);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->items;
}

/* Walks characters while they fit. Returns the bytes walked, and takes their width from `columns`.
 */
static size_t walk(const char *text, size_t size, size_t *columns) {
    size_t at = 0;
    while (at < size) {
        struct character next = next_character(text + at, size - at);
        if (next.width > *columns)
            break;
        *columns -= next.width;
        at += next.size;
    }
    return at;
}

size_t tk_text_width(const char *text, size_t size) {
    size_t left = SIZE_MAX;
    walk(text, size, &left);
    return SIZE_MAX - left;
}

size_t tk_text_fit(const char *text, size_t size, size_t columns) {
    return walk(text, size, &columns);
}

__attribute__((format(printf, 1, 2))) static struct tk_short_text short_text(const char *format,
                                                                             ...) {
    struct tk_short_text result;
    va_list arguments;
    va_start(arguments, format);
    locale_t previous = enter_locale();
    vsnprintf(result.text, sizeof result.text, format, arguments);
    uselocale(previous);
    va_end(arguments);
    return result;
}

struct unit {
    const char *name;
    double size;
};

/* Three figures, in the first unit in which they are enough. The first unit has no fractions. */
static struct tk_short_text in_units(double value, const struct unit *units, size_t count) {
    size_t unit = 0;
    while (unit + 1 < count && fabs(value) / units[unit].size >= 999.5)
        unit++;
    double scaled = value / units[unit].size, magnitude = fabs(scaled);
    if (!(magnitude < 1e15))
        return short_text("%.3g %s", scaled, units[unit].name);
    int decimals = unit == 0 || magnitude >= 99.95 ? 0 : magnitude >= 9.995 ? 1 : 2;
    return short_text("%.*f %s", decimals, magnitude < 0.5 ? 0 : scaled, units[unit].name);
}

struct tk_short_text tk_duration_text(double nanoseconds) {
    static const struct unit units[] = {{"ns", 1},  {"us", 1e3},   {"ms", 1e6},
                                        {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    return in_units(nanoseconds, units, TK_LENGTH(units));
}

struct tk_short_text tk_size_text(double bytes) {
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    return in_units(bytes, units, TK_LENGTH(units));
}

struct tk_short_text tk_count_text(uint64_t count) {
    struct tk_short_text digits = short_text("%llu", (unsigned long long)count), result = {{0}};
    char *out = result.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

struct tk_short_text tk_real_text(double value) {
    double magnitude = fabs(value);
    if (magnitude >= 999.95 && magnitude < 1e18)
        return short_text("%s%s", value < 0 ? "-" : "",
                          tk_count_text((uint64_t)(magnitude + 0.5)).text);
    return short_text("%.4g", value);
}

struct tk_short_text tk_share_text(double part, double whole) {
    return short_text("%.1f%%", whole != 0 ? 100 * part / whole : 0);
}
