#include "format/gpu_name.h"

#include "base/bytes.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

enum type { PERCENT, SIGNED, UNSIGNED, CHARACTER, POINTER, REAL, LONG_REAL, STRING };
enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16 };
enum { ABSENT = -1, FROM_ARGUMENT = -2 };

static const char flag_letters[] = "-+ #0";

/* Parsing */

static int16_t parse_amount(const char **at) {
    if (**at == '*') {
        ++*at;
        return FROM_ARGUMENT;
    }
    int amount = ABSENT;
    for (; **at >= '0' && **at <= '9'; ++*at)
        amount = TK_MIN(TK_MAX(amount, 0) * 10 + **at - '0', TK_GPU_NAME_SIZE);
    return (int16_t)amount;
}

static uint8_t parse_bits(const char **at) {
    uint8_t bits = 32;
    for (; **at == 'h' && bits > 8; ++*at)
        bits /= 2;
    for (; **at && strchr("ljztL", **at); ++*at)
        bits = 64;
    return bits;
}

static bool classify(struct tk_gpu_conversion *conversion, char modifier) {
    char letter = conversion->letter;
    if (!letter || ((letter == 's' || letter == 'c') && conversion->bits != 32))
        return false;
    if (strchr("di", letter))
        conversion->type = SIGNED;
    else if (strchr("uxXo", letter))
        conversion->type = UNSIGNED;
    else if (strchr("fFeEgGaA", letter))
        conversion->type = modifier == 'L' ? LONG_REAL : REAL;
    else if (strchr("scp", letter))
        conversion->type = letter == 's' ? STRING : letter == 'c' ? CHARACTER : POINTER;
    else
        return letter == '%' && modifier == '%';
    return true;
}

static bool parse_conversion(const char *text, const char *at, struct tk_gpu_conversion *out) {
    *out = (struct tk_gpu_conversion){.begin = (uint16_t)(at++ - text), .precision = ABSENT};
    for (const char *flag; *at && (flag = strchr(flag_letters, *at)); at++)
        out->flags |= 1 << (flag - flag_letters);
    out->width = parse_amount(&at);
    if (*at == '.') {
        at++;
        out->precision = parse_amount(&at);
        out->precision += out->precision == ABSENT;
    }
    out->bits = parse_bits(&at);
    out->letter = *at;
    out->end = (uint16_t)(at + 1 - text);
    out->bare = !out->flags && out->width == ABSENT && out->precision == ABSENT &&
                out->bits >= 32 && *at && strchr("dius", *at);
    return classify(out, at[-1]);
}

void tk_gpu_parse_format(struct tk_gpu_format *format, const char *text) {
    format->text = text;
    format->size = (uint16_t)strnlen(text, INT16_MAX);
    format->count = format->signs = 0;
    format->only_ints = true;
    for (size_t done = 0; format->count < TK_GPU_MAX_CONVERSIONS;) {
        const char *percent = memchr(text + done, '%', format->size - done);
        struct tk_gpu_conversion *next = &format->conversions[format->count];
        if (!percent || !parse_conversion(text, percent, next) || next->end > format->size)
            return;
        done = next->end;
        format->only_ints &= (next->type == SIGNED || next->type == UNSIGNED) && next->bits <= 32 &&
                             next->width != FROM_ARGUMENT && next->precision != FROM_ARGUMENT;
        format->signs |= (next->type == SIGNED) << format->count++;
    }
}

/* Packing */

/* With a precision, the text need not have a zero byte. */
static uint8_t *pack_string(uint8_t *at, size_t room, const char *text, int precision) {
    text = text ? text : "(null)";
    size_t size = strnlen(text, precision >= 0 ? TK_MIN((size_t)precision, room) : room);
    memcpy(at, text, size);
    at[size] = 0;
    return at + size + 1;
}

size_t tk_gpu_pack_any(const struct tk_gpu_format *format, va_list arguments, uint8_t *out,
                       size_t capacity) {
    enum { LARGEST = 2 * 5 + TK_MAX_VARINT }; /* a width, a precision and a number */
    uint8_t *at = out, *end = out + capacity;
    for (unsigned i = 0; i < format->count && end - at >= LARGEST; i++) {
        const struct tk_gpu_conversion *conversion = &format->conversions[i];
        int precision = conversion->precision;
        if (conversion->width == FROM_ARGUMENT)
            at = tk_gpu_pack_signed(at, va_arg(arguments, int));
        if (precision == FROM_ARGUMENT)
            at = tk_gpu_pack_signed(at, precision = va_arg(arguments, int));
        bool wide = conversion->bits == 64 || conversion->type == POINTER;
        if (conversion->type == SIGNED) {
            at = tk_gpu_pack_signed(at, wide ? va_arg(arguments, int64_t) : va_arg(arguments, int));
        } else if (conversion->type == STRING) {
            /* A long string leaves room for a few numbers after it. */
            size_t room = (size_t)(end - at) - 1, kept = LARGEST + 4;
            room -= i + 1 < format->count && room > kept ? kept : 0;
            at = pack_string(at, room, va_arg(arguments, const char *), precision);
        } else if (conversion->type >= REAL) {
            double value = conversion->type == REAL ? va_arg(arguments, double)
                                                    : (double)va_arg(arguments, long double);
            at = mempcpy(at, &value, sizeof value);
        } else if (conversion->type != PERCENT) {
            at = tk_gpu_pack_unsigned(at, wide ? va_arg(arguments, uint64_t)
                                               : va_arg(arguments, unsigned));
        } else {
            *at++ = 0; /* so that even "100%%" has arguments, and is formatted */
        }
    }
    return (size_t)(at - out);
}

/* Formatting. Debug labels need it as commands are recorded, and snprintf alone would take more
 * than a breadcrumb's whole budget, so only unusual reals go through it. */

struct writer {
    char *at, *end;
};

/* Pieces of names are short, and a call to memcpy would cost more than the copy. */
static inline void copy_short(char *to, const char *from, size_t size) {
    if (size >= 8) {
        for (size_t done = 8; done < size; done += 8) {
            memcpy(to + done - 8, from + done - 8, 8);
            __asm__("" : "+r"(done));
        }
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

static inline __attribute__((always_inline)) void put(struct writer *out, const char *text,
                                                      size_t size) {
    size = TK_MIN(size, (size_t)(out->end - out->at));
    copy_short(out->at, text, size);
    out->at += size;
}

static inline void repeat(struct writer *out, char letter, int count) {
    for (; count > 0 && out->at < out->end; count--)
        *out->at++ = letter;
}

/* A sign or base, leading zeros and a body, in the conversion's width. */
static inline void put_field(struct writer *out, const struct tk_gpu_conversion *conversion,
                             const char *prefix, int zeros, const char *body, size_t size) {
    int prefix_size = !prefix[0] ? 0 : !prefix[1] ? 1 : 2;
    int padding = conversion->width - prefix_size - zeros - (int)size;
    if (!(conversion->flags & (LEFT | ZEROS)))
        repeat(out, ' ', padding);
    for (; *prefix; prefix++)
        repeat(out, *prefix, 1);
    repeat(out, '0',
           zeros + ((conversion->flags & (LEFT | ZEROS)) == ZEROS && padding > 0) * padding);
    put(out, body, size);
    if (conversion->flags & LEFT)
        repeat(out, ' ', padding);
}

static inline const char *sign_of(const struct tk_gpu_conversion *conversion, bool negative) {
    return negative ? "-" : conversion->flags & PLUS ? "+" : conversion->flags & SPACE ? " " : "";
}

/* Writes backwards from `end`; nothing for zero. */
static inline char *put_digits(char *end, uint64_t value, char letter) {
    const char *digits = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned shift = letter == 'o' ? 3 : letter == 'x' || letter == 'X' || letter == 'p' ? 4 : 0;
    for (; value && shift; value >>= shift)
        *--end = digits[value & ((1u << shift) - 1)];
    for (; value; value /= 10)
        *--end = (char)('0' + value % 10);
    return end;
}

static inline void put_integer(struct writer *out, struct tk_gpu_conversion *conversion,
                               uint64_t value) {
    const char *prefix = "";
    unsigned unused = conversion->bits < 32 ? 64u - conversion->bits : 0;
    value <<= unused;
    if (conversion->type == SIGNED) {
        int64_t number = (int64_t)value >> unused;
        prefix = sign_of(conversion, number < 0);
        value = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    } else {
        value >>= unused;
    }
    char text[24], *end = text + sizeof text, *digits = put_digits(end, value, conversion->letter);
    int zeros = (conversion->precision < 0 ? 1 : conversion->precision) - (int)(end - digits);
    if (conversion->flags & ALTERNATE && conversion->letter == 'o')
        zeros = TK_MAX(zeros, 1);
    if (conversion->type == POINTER || (conversion->flags & ALTERNATE && value))
        prefix = conversion->letter == 'X'          ? "0X"
                 : strchr("xp", conversion->letter) ? "0x"
                                                    : prefix;
    if (conversion->precision >= 0)
        conversion->flags &= ~ZEROS;
    put_field(out, conversion, prefix, TK_MAX(zeros, 0), digits, (size_t)(end - digits));
}

/* %f, exactly: the mantissa times a power of ten fits in 128 bits, and ties go to even. */
static bool put_fixed(struct writer *out, const struct tk_gpu_conversion *conversion,
                      double value) {
    int decimals = conversion->precision < 0 ? 6 : conversion->precision;
    if (conversion->letter != 'f' || conversion->flags & ALTERNATE || decimals > 9 ||
        !(fabs(value) < 1e9))
        return false;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    unsigned shift = TK_MIN(1075 - (unsigned)(bits >> 52 & 0x7ff), 127u);
    unsigned __int128 scaled = (bits << 12 >> 12) | UINT64_C(1) << 52;
    for (int i = 0; i < decimals; i++)
        scaled *= 10;
    scaled += ((unsigned __int128)1 << (shift - 1)) - 1 + (scaled >> shift & 1);
    uint64_t units = (uint64_t)(scaled >> shift);
    char text[32], *end = text + sizeof text, *digits = end;
    for (int i = 0; i <= decimals || units; i++, units /= 10) {
        if (i && i == decimals)
            *--digits = '.';
        *--digits = (char)('0' + units % 10);
    }
    put_field(out, conversion, sign_of(conversion, bits >> 63), 0, digits, (size_t)(end - digits));
    return true;
}

static void put_real(struct writer *out, const struct tk_gpu_conversion *conversion, double value) {
    if (put_fixed(out, conversion, value))
        return;
    char format[16] = "%", *at = format + 1, text[TK_GPU_NAME_SIZE];
    for (unsigned i = 0; flag_letters[i]; i++)
        if (conversion->flags >> i & 1)
            *at++ = flag_letters[i];
    *stpcpy(at, "*.*") = conversion->letter;
    /* The C locale is a static object, so this allocates nothing. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    snprintf(text, sizeof text, format, TK_MAX(conversion->width, 0), conversion->precision, value);
    uselocale(own);
    put(out, text, strlen(text));
}

static void take_amounts(struct tk_gpu_conversion *conversion, struct tk_cursor *in) {
    const int64_t most = TK_GPU_NAME_SIZE;
    if (conversion->width == FROM_ARGUMENT) {
        int64_t width = (int64_t)tk_get_signed(in);
        conversion->flags |= width < 0 ? LEFT : 0;
        conversion->width = (int16_t)(width < -most || width > most ? most : labs(width));
    }
    if (conversion->precision == FROM_ARGUMENT) {
        int64_t precision = (int64_t)tk_get_signed(in);
        conversion->precision = (int16_t)(precision < 0 ? ABSENT : TK_MIN(precision, most));
    }
}

static __attribute__((noinline)) void
put_argument(struct writer *out, struct tk_gpu_conversion conversion, struct tk_cursor *in) {
    take_amounts(&conversion, in);
    if (conversion.type == STRING) {
        const char *text = tk_get_string(in);
        put_field(out, &conversion, "", 0, text, in->failed ? 0 : (const char *)in->at - text - 1);
    } else if (conversion.type >= REAL) {
        double value = 0;
        struct tk_cursor bytes = tk_get_bytes(in, sizeof value);
        memcpy(&value, bytes.at, tk_cursor_left(&bytes));
        put_real(out, &conversion, value);
    } else if (conversion.type == CHARACTER || conversion.type == PERCENT) {
        char letter = (char)tk_get_varint(in);
        put_field(out, &conversion, "", 0, conversion.type == PERCENT ? "%" : &letter, 1);
    } else {
        put_integer(out, &conversion,
                    conversion.type == SIGNED ? tk_get_signed(in) : tk_get_varint(in));
    }
}

/* %d, %u or %s with nothing more, as nearly all are. */
static inline __attribute__((always_inline)) void put_bare(struct writer *out, unsigned type,
                                                           struct tk_cursor *in) {
    if (type == STRING) {
        const char *text = tk_get_string(in);
        put(out, text, in->failed ? 0 : (size_t)((const char *)in->at - text - 1));
        return;
    }
    uint64_t value = tk_get_varint(in);
    if (type == SIGNED) {
        repeat(out, '-', value & 1);
        value = (value >> 1) + (value & 1);
    }
    size_t digits = 1;
    for (uint64_t power = 10; digits < 20 && value >= power; power *= 10)
        digits++;
    if (digits > (size_t)(out->end - out->at))
        return;
    out->at += digits;
    for (char *at = out->at; digits--; value /= 10)
        *--at = (char)('0' + value % 10);
}

size_t tk_gpu_format_name(const struct tk_gpu_format *format, const void *arguments, size_t size,
                          char name[TK_GPU_NAME_SIZE]) {
    struct writer out = {name, name + TK_GPU_NAME_SIZE - 1};
    struct tk_cursor in = tk_cursor_over(arguments, size);
    size_t done = 0;
    for (unsigned i = 0; i < format->count && tk_cursor_left(&in); i++) {
        const struct tk_gpu_conversion *conversion = &format->conversions[i];
        put(&out, format->text + done, conversion->begin - done);
        if (conversion->bare) {
            put_bare(&out, conversion->type, &in);
        } else {
            /* Copies, so that the usual path keeps both in registers. */
            struct writer writer = out;
            struct tk_cursor cursor = in;
            put_argument(&writer, *conversion, &cursor);
            out = writer;
            in = cursor;
        }
        done = conversion->end;
    }
    if (done < format->size)
        put(&out, format->text + done, format->size - done);
    *out.at = 0;
    return (size_t)(out.at - name);
}
