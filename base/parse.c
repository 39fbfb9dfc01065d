#include <tracekit/parse.h>

#include <stddef.h>
#include <string.h>

enum { LONGEST = 64 };

struct unit {
    const char *name;
    double scale;
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Lower case, without blanks or quotes. */
static bool tidy(const char *text, char out[LONGEST]) {
    size_t length = 0;
    for (; *text; text++) {
        if (strchr(" \t\r\n\"'", *text))
            continue;
        if (length == LONGEST - 1)
            return false;
        out[length++] = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
    }
    out[length] = '\0';
    return true;
}

static bool is_thousands_mark(const char *at) {
    return (*at == ',' || *at == '_') && strspn(at + 1, "0123456789") == 3;
}

/* strtod would follow the host's locale. A comma that marks no thousands is a decimal comma. */
static bool parse_quantity(const char *text, const struct unit *units, uint64_t *result) {
    char tidied[LONGEST] = "";
    if (!tidy(text, tidied))
        return false;
    const char *at = tidied + (tidied[0] == '+');
    double value = 0, place = 1;
    int digits = 0;
    for (; is_digit(*at) || (value > 0 && is_thousands_mark(at)); at++)
        if (is_digit(*at))
            value = value * 10 + (*at - '0'), digits++;
    if (*at == '.' || *at == ',')
        for (at++; is_digit(*at); at++, digits++)
            value += (*at - '0') * (place /= 10);
    for (; digits && units->name; units++) {
        if (strcmp(at, units->name) == 0 && value * units->scale < 0x1p63) {
            *result = (uint64_t)(value * units->scale + 0.5);
            return true;
        }
    }
    return false;
}

bool tracekit_parse_duration(const char *text, uint64_t *nanoseconds) {
    static const struct unit units[] = {
        {"", 1e6},     {"ns", 1},  {"us", 1e3},  {"\u00b5s", 1e3}, {"\u03bcs", 1e3}, {"ms", 1e6},
        {"msec", 1e6}, {"s", 1e9}, {"sec", 1e9}, {"min", 60e9},    {"h", 3600e9},    {0}};
    return parse_quantity(text, units, nanoseconds);
}

bool tracekit_parse_size(const char *text, uint64_t *bytes) {
    static const struct unit units[] = {{"", 1},        {"b", 1},        {"k", 0x1p10},
                                        {"kb", 0x1p10}, {"kib", 0x1p10}, {"m", 0x1p20},
                                        {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30},
                                        {"gb", 0x1p30}, {"gib", 0x1p30}, {0}};
    return parse_quantity(text, units, bytes);
}

bool tracekit_parse_rate(const char *text, uint64_t *hertz) {
    static const struct unit units[] = {{"", 1}, {"hz", 1}, {"k", 1e3}, {"khz", 1e3}, {0}};
    return parse_quantity(text, units, hertz);
}

bool tracekit_parse_choice(const char *text, const char *const *words, unsigned *index) {
    char given[LONGEST], word[LONGEST];
    if (!tidy(text, given))
        return false;
    for (unsigned i = 0; words[i]; i++) {
        if (tidy(words[i], word) && strcmp(given, word) == 0) {
            *index = i;
            return true;
        }
    }
    return false;
}

bool tracekit_parse_switch(const char *text, bool *on) {
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true", NULL};
    unsigned index;
    if (!tracekit_parse_choice(text, words, &index))
        return false;
    *on = index % 2;
    return true;
}
