/* Breadcrumb names: a printf format, kept once as a site's name, and each instance's raw arguments.
 *
 * Arguments are stored in order: an integer as a varint (zigzag if signed), a real as the 8 bytes
 * of a double, a string with its zero byte, %% as a zero byte. An instance without any is named by
 * the site alone. */
#ifndef TK_FORMAT_GPU_NAME_H
#define TK_FORMAT_GPU_NAME_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TK_GPU_MAX_CONVERSIONS = 12, TK_GPU_NAME_SIZE = 256 };

/* A parsed format. It ends early at a conversion that cannot be stored, such as %n or %1$d; the
 * rest is then plain text. */
struct tk_gpu_format {
    const char *text;
    uint16_t size, count;
    bool only_ints; /* each conversion takes one int or unsigned */
    uint16_t signs; /* bit i: conversion i is signed */
    struct tk_gpu_conversion {
        uint16_t begin, end; /* in the text, from the % */
        uint8_t type;
        uint8_t bits;  /* of an integer */
        uint8_t flags; /* one bit for each of "-+ #0" */
        char letter;
        bool bare;                /* %d, %u or %s, at most with a longer type */
        int16_t width, precision; /* -1 for none; -2 where an argument gives it */
    } conversions[TK_GPU_MAX_CONVERSIONS];
};

/* The text must outlive the result. */
void tk_gpu_parse_format(struct tk_gpu_format *format, const char *text);

static inline uint8_t *tk_gpu_pack_unsigned(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint8_t *tk_gpu_pack_signed(uint8_t *at, int64_t value) {
    return tk_gpu_pack_unsigned(at, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

size_t tk_gpu_pack_any(const struct tk_gpu_format *format, va_list arguments, uint8_t *out,
                       size_t capacity);

/* Stores as many arguments as fit, cutting a string short if need be. Returns their size. There
 * must be room for five bytes for each conversion. */
static inline __attribute__((always_inline)) size_t
tk_gpu_pack_arguments(const struct tk_gpu_format *format, va_list arguments, uint8_t *out,
                      size_t capacity) {
    if (!format->only_ints)
        return tk_gpu_pack_any(format, arguments, out, capacity);
    uint8_t *at = out;
    for (unsigned count = format->count, signs = format->signs; count--; signs >>= 1) {
        int value = va_arg(arguments, int);
        at = signs & 1 ? tk_gpu_pack_signed(at, value) : tk_gpu_pack_unsigned(at, (unsigned)value);
    }
    return (size_t)(at - out);
}

/* Writes the name, in any locale as printf would in C's, cut to fit. It is safe with any bytes as
 * the arguments. Returns its length. */
size_t tk_gpu_format_name(const struct tk_gpu_format *format, const void *arguments, size_t size,
                          char name[TK_GPU_NAME_SIZE]);

#endif
