/* Reads values as people type them, the way tracekit reads its variables and options: any letter
 * case, spaces, surrounding quotes, a trailing CR, in any locale. Each function returns false, and
 * leaves the result alone, when the text is not such a value. Any thread. */
#ifndef TRACEKIT_PARSE_H
#define TRACEKIT_PARSE_H

#include "api.h"

#include <stdbool.h>
#include <stdint.h>

/* "20ms", "16.6 ms", "1.5s", "250us", "2min". A bare number is milliseconds. */
TRACEKIT_API bool tracekit_parse_duration(const char *text, uint64_t *nanoseconds);
/* "64M", "64 MiB", "1.5gb": powers of 1024. A bare number is bytes. */
TRACEKIT_API bool tracekit_parse_size(const char *text, uint64_t *bytes);
/* "1000", "1,000", "1000 Hz", "1kHz". */
TRACEKIT_API bool tracekit_parse_rate(const char *text, uint64_t *hertz);
/* 1, on, yes or true; 0, off, no or false. */
TRACEKIT_API bool tracekit_parse_switch(const char *text, bool *on);
/* One of a NULL-ended list of words. */
TRACEKIT_API bool tracekit_parse_choice(const char *text, const char *const *words,
                                        unsigned *index);

#endif
