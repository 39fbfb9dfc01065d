/* Breadcrumb names: a printf format, kept once as a site's name, and each instance's raw arguments.
 *
 * Arguments are stored in order: an integer as a varint (zigzag if signed), a real as the 8 bytes
 * of a double, a string with its zero byte, %% as a zero byte. An instance without any is named by
 * the site alone. */
#ifndef TK_FORMAT_GPU_NAME_H
#define TK_FORMAT_GPU_NAME_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

enum { TK_GPU_MAX_CONVERSIONS = 12, TK_GPU_NAME_SIZE = 256 };

/* A parsed format. It ends early at a conversion that cannot be stored, such as %n or %1$d; the
 * rest is then plain text. */
struct tk_gpu_format {
    const char *text;
    uint16_t size, count;
    struct tk_gpu_conversion {
        uint16_t begin, end; /* in the text, from the % */
        uint8_t type;
        uint8_t bits;  /* of an integer */
        uint8_t flags; /* one bit for each of "-+ #0" */
        char letter;
        int16_t width, precision; /* -1 for none; -2 where an argument gives it */
    } conversions[TK_GPU_MAX_CONVERSIONS];
};

/* The text must outlive the result. */
void tk_gpu_parse_format(struct tk_gpu_format *format, const char *text);

/* Stores as many arguments as fit, cutting a string short if need be. Returns their size. */
size_t tk_gpu_pack_arguments(const struct tk_gpu_format *format, va_list arguments, uint8_t *out,
                             size_t capacity);

/* Writes the name, in any locale as printf would in C's, cut to fit. It is safe with any bytes as
 * the arguments. Returns its length. */
size_t tk_gpu_format_name(const struct tk_gpu_format *format, const void *arguments, size_t size,
                          char name[TK_GPU_NAME_SIZE]);

#endif
