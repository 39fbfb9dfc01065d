#include "base/json.h"

#include <math.h>

enum { DRAIN_SIZE = 64 << 10 };

static void drain(struct tk_json *json) {
    struct tk_buffer *buffer = &json->buffer;
    buffer->failed |= fwrite(buffer->items, 1, buffer->count, json->file) != buffer->count;
    buffer->count = 0;
}

static void begin_line(struct tk_json *json) {
    tk_put_byte(&json->buffer, '\n');
    for (unsigned i = 0; i < json->depth; i++)
        tk_put_literal(&json->buffer, "  ");
}

struct tk_buffer *tk_json_raw(struct tk_json *json, const char *key) {
    struct tk_buffer *buffer = &json->buffer;
    if (json->file && buffer->count >= DRAIN_SIZE)
        drain(json);
    if (json->follows_value)
        tk_put_byte(buffer, ',');
    json->follows_value = true;
    if (json->depth && json->depth <= json->line_depth)
        begin_line(json);
    if (key) {
        tk_put_text(buffer, key, TK_TEXT_JSON);
        tk_put_byte(buffer, ':');
        if (json->line_depth)
            tk_put_byte(buffer, ' ');
    }
    return buffer;
}

static void begin(struct tk_json *json, const char *key, char bracket) {
    tk_put_byte(tk_json_raw(json, key), (uint8_t)bracket);
    json->depth++;
    json->follows_value = false;
}

static void end(struct tk_json *json, char bracket) {
    if (json->depth-- <= json->line_depth && json->follows_value)
        begin_line(json);
    tk_put_byte(&json->buffer, (uint8_t)bracket);
    json->follows_value = true;
}

void tk_json_object(struct tk_json *json, const char *key) {
    begin(json, key, '{');
}

void tk_json_end_object(struct tk_json *json) {
    end(json, '}');
}

void tk_json_array(struct tk_json *json, const char *key) {
    begin(json, key, '[');
}

void tk_json_end_array(struct tk_json *json) {
    end(json, ']');
}

void tk_json_string(struct tk_json *json, const char *key, const char *text) {
    if (text)
        tk_put_text(tk_json_raw(json, key), text, TK_TEXT_JSON);
    else
        tk_json_null(json, key);
}

void tk_json_unsigned(struct tk_json *json, const char *key, uint64_t value) {
    tk_put_unsigned(tk_json_raw(json, key), value);
}

void tk_json_integer(struct tk_json *json, const char *key, int64_t value) {
    tk_put_integer(tk_json_raw(json, key), value);
}

void tk_json_real(struct tk_json *json, const char *key, double value) {
    if (isfinite(value))
        tk_put_real(tk_json_raw(json, key), value);
    else
        tk_json_null(json, key);
}

void tk_json_fixed(struct tk_json *json, const char *key, int64_t value, unsigned decimals) {
    char digits[48], *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    for (unsigned i = 0; i < TK_MIN(decimals, 20); i++, rest /= 10)
        if (at < end || rest % 10)
            *--at = (char)('0' + rest % 10);
    if (at < end)
        *--at = '.';
    struct tk_buffer *buffer = tk_json_raw(json, key);
    if (value < 0)
        tk_put_byte(buffer, '-');
    tk_put_unsigned(buffer, rest);
    tk_put_bytes(buffer, at, (size_t)(end - at));
}

void tk_json_bool(struct tk_json *json, const char *key, bool value) {
    tk_put_literal(tk_json_raw(json, key), value ? "true" : "false");
}

void tk_json_null(struct tk_json *json, const char *key) {
    tk_put_literal(tk_json_raw(json, key), "null");
}

bool tk_json_finish(struct tk_json *json) {
    if (json->file && json->buffer.count) {
        tk_put_byte(&json->buffer, '\n');
        drain(json);
        tk_array_free(&json->buffer);
    }
    return !json->buffer.failed;
}
