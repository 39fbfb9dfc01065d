/* The JSON writer. A zeroed one gathers compact text in `buffer`; give it a `file` and it streams.
 * `key` names a member of an object, and is NULL inside an array or at the top. Any text is safe as
 * a key or a string. Failure is sticky, so callers test once, at the end. */
#ifndef TK_BASE_JSON_H
#define TK_BASE_JSON_H

#include "base/text.h"

#include <stdio.h>

struct tk_json {
    struct tk_buffer buffer;
    FILE *file;
    unsigned line_depth; /* values nested no deeper than this each get a line of their own */
    unsigned depth;
    bool follows_value;
};

void tk_json_object(struct tk_json *json, const char *key);
void tk_json_end_object(struct tk_json *json);
void tk_json_array(struct tk_json *json, const char *key);
void tk_json_end_array(struct tk_json *json);

/* NULL is written as null. */
void tk_json_string(struct tk_json *json, const char *key, const char *text);
void tk_json_unsigned(struct tk_json *json, const char *key, uint64_t value);
void tk_json_integer(struct tk_json *json, const char *key, int64_t value);
/* An infinity or a NaN is written as null. */
void tk_json_real(struct tk_json *json, const char *key, double value);
/* `value` divided by ten to the `decimals`, exactly and fast: nanoseconds as microseconds with 3.
 */
void tk_json_fixed(struct tk_json *json, const char *key, int64_t value, unsigned decimals);
void tk_json_bool(struct tk_json *json, const char *key, bool value);
void tk_json_null(struct tk_json *json, const char *key);
/* Begins a value, and returns the buffer to which the caller appends its JSON text. */
struct tk_buffer *tk_json_raw(struct tk_json *json, const char *key);

/* With a file: writes the rest and a newline, and frees the buffer. Without: leaves the text in
 * `buffer`, for the caller to free. False if memory ran short or a write failed. */
bool tk_json_finish(struct tk_json *json);

#endif
