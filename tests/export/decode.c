#include "decode.h"

#include "planted.h"

#include <unistd.h>

void export_to(const char *path, tracekit_export_options options, const tracekit_query *query) {
    if (access("planted.tracekit", F_OK) != 0)
        plant_profile("planted.tracekit");
    tracekit_error error;
    tracekit_profile *profile = tracekit_profile_open("planted.tracekit", &error);
    ck_assert_msg(profile && tracekit_export(profile, query, &options, path, &error), "%s",
                  error.message);
    tracekit_profile_close(profile);
}

/* A number, or a string in quotes with C's escapes. */
static json_t *read_value(char *text) {
    if (*text != '"')
        return json_string(text);
    char *out = text;
    for (const char *at = text + 1; at[1]; at++) {
        if (*at != '\\') {
            *out++ = *at;
        } else if (*++at >= '0' && *at <= '3') {
            *out++ = (char)((at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0'));
            at += 2;
        } else {
            *out++ = *at == 'n' ? '\n' : *at;
        }
    }
    return json_stringn_nocheck(text, (size_t)(out - text));
}

static json_t *read_message(char **lines) {
    json_t *message = json_object();
    for (char *line;
         (line = strsep(lines, "\n")) && *(line += strspn(line, " ")) && *line != '}';) {
        char *field = strsep(&line, ": ");
        ck_assert_msg(*field < '0' || *field > '9', "field %s is not in the schema", field);
        if (!json_object_get(message, field))
            json_object_set_new(message, field, json_array());
        json_array_append_new(json_object_get(message, field),
                              *line == '{' ? read_message(lines) : read_value(line + 1));
    }
    return message;
}

json_t *decode_protobuf(const char *message, const char *path) {
    if (run("command -v protoc").status)
        skip_test("it needs protoc");
    char *lines =
        run_ok("gzip -dcf %s | protoc -I '" SOURCE_DIR "/tests/export' --decode=%s formats.proto",
               path, message);
    return read_message(&lines);
}

json_t *first(const json_t *message, const char *field) {
    return json_array_get(json_object_get(message, field), 0);
}

const char *text_in(const json_t *message, const char *field) {
    return first(message, field) ? json_string_value(first(message, field)) : "";
}

int64_t number_in(const json_t *message, const char *field) {
    return as_number(first(message, field));
}
