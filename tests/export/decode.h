/* Exporting the planted profile, and reading protocol buffers with protoc. */
#ifndef TK_TESTS_EXPORT_DECODE_H
#define TK_TESTS_EXPORT_DECODE_H

#include "testing.h"

#include <jansson.h>
#include <tracekit/export.h>

/* The profile is "planted.tracekit", which is made unless it is there. */
void export_to(const char *path, tracekit_export_options options, const tracekit_query *query);

/* `message` is Profile or Trace, from formats.proto. In the result every field is an array of its
 * values, which are strings or objects. */
json_t *decode_protobuf(const char *message, const char *path);

/* A field's first value: NULL, "" or 0 when it is missing. */
json_t *first(const json_t *message, const char *field);
const char *text_in(const json_t *message, const char *field);
int64_t number_in(const json_t *message, const char *field);

static inline int64_t as_number(const json_t *value) {
    return value ? strtoll(json_string_value(value), NULL, 10) : 0;
}

#endif
