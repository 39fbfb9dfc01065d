#include "format/definitions.h"

#include "format/chunk.h"

#include <stdio.h>

/* Four such strings fit in a record. */
enum { LONGEST_STRING = TK_MAX_TEXT / 4 - 1 };

static void start(struct tk_definition *out, struct tk_record head) {
    for (unsigned i = 0; i < head.field_count; i++)
        out->fields[i] = head.fields[i];
    out->record = head;
    out->record.fields = out->fields;
    out->record.text = out->text;
}

static void add_string(struct tk_definition *out, const char *text, size_t longest) {
    size_t length = text ? strnlen(text, longest) : 0;
    char *at = out->text + out->record.text_size;
    if (length)
        memcpy(at, text, length);
    at[length] = '\0';
    out->record.text_size += (uint32_t)length + 1;
}

static struct tk_cursor strings_of(const struct tk_record *record) {
    return tk_cursor_over(record->text, record->text_size);
}

static bool is_id(uint64_t field, uint64_t limit) {
    return field > 0 && field < limit;
}

const struct tk_record *tk_encode_site(struct tk_definition *out, const struct tk_site *site) {
    start(out,
          (struct tk_record){.kind = TK_RECORD_SITE, TK_FIELDS(site->id, site->line, site->color)});
    add_string(out, site->name, LONGEST_STRING);
    add_string(out, site->function, LONGEST_STRING);
    add_string(out, site->file, LONGEST_STRING);
    add_string(out, site->group, LONGEST_STRING);
    return &out->record;
}

bool tk_decode_site(const struct tk_record *record, struct tk_site *site) {
    const uint64_t *fields = record->fields;
    struct tk_cursor strings = strings_of(record);
    *site = (struct tk_site){
        .id = (uint32_t)fields[0], .line = (uint32_t)fields[1], .color = fields[2] & 0xffffff};
    site->name = tk_get_string(&strings);
    site->function = tk_get_string(&strings);
    site->file = tk_get_string(&strings);
    site->group = tk_get_string(&strings);
    return !strings.failed && is_id(fields[0], TK_MAX_SITES);
}

struct tk_record tk_thread_record(const struct tk_thread_info *thread,
                                  uint64_t fields[TK_THREAD_FIELDS]) {
    const uint64_t values[TK_THREAD_FIELDS] = {thread->id, thread->tid, thread->begin, thread->end,
                                               thread->revision};
    return (struct tk_record){.kind = TK_RECORD_THREAD,
                              .field_count = TK_THREAD_FIELDS,
                              .fields = memcpy(fields, values, sizeof values),
                              .text = thread->name,
                              .text_size = (uint32_t)strlen(thread->name) + 1};
}

const struct tk_record *tk_encode_thread(struct tk_definition *out,
                                         const struct tk_thread_info *thread) {
    out->record = tk_thread_record(thread, out->fields);
    return &out->record;
}

bool tk_decode_thread(const struct tk_record *record, struct tk_thread_info *thread) {
    const uint64_t *fields = record->fields;
    struct tk_cursor strings = strings_of(record);
    *thread = (struct tk_thread_info){(uint32_t)fields[0], (uint32_t)fields[1],     fields[2],
                                      fields[3],           tk_get_string(&strings), fields[4]};
    return !strings.failed && is_id(fields[0], UINT32_MAX) && thread->begin <= TK_MAX_TIME &&
           thread->end <= TK_MAX_TIME;
}

const struct tk_record *tk_encode_module(struct tk_definition *out,
                                         const struct tk_module_info *module) {
    start(out, (struct tk_record){.kind = TK_RECORD_MODULE,
                                  TK_FIELDS(module->id, module->type, module->base,
                                            module->load_bias, module->size, module->unloaded)});
    add_string(out, module->path, 2 * (size_t)LONGEST_STRING);
    add_string(out, module->build_id, LONGEST_STRING);
    return &out->record;
}

bool tk_decode_module(const struct tk_record *record, struct tk_module_info *module) {
    const uint64_t *fields = record->fields;
    struct tk_cursor strings = strings_of(record);
    *module = (struct tk_module_info){.id = (uint32_t)fields[0],
                                      .type = (uint32_t)fields[1],
                                      .base = fields[2],
                                      .load_bias = fields[3],
                                      .size = fields[4],
                                      .unloaded = fields[5]};
    module->path = tk_get_string(&strings);
    module->build_id = tk_get_string(&strings);
    return !strings.failed && is_id(fields[0], TK_MAX_MODULES);
}

/* The text is a function, a file and "line,function line" for each level. Where they would not fit,
 * the longest strings are cut. */
const struct tk_record *tk_encode_symbol(struct tk_definition *out,
                                         const struct tk_symbol *symbol) {
    enum { LINES_SIZE = 24 };
    uint32_t count = TK_MIN(symbol->count, TK_MAX_INLINE_DEPTH);
    size_t longest = TK_MAX_TEXT;
    for (size_t size = SIZE_MAX; size > TK_MAX_TEXT;) {
        longest = longest * 3 / 4;
        size = 0;
        for (const struct tk_symbol_level *level = symbol->levels;
             count && level < symbol->levels + count; level++)
            size +=
                strnlen(level->function, longest) + strnlen(level->file, longest) + 2 + LINES_SIZE;
    }
    start(out, (struct tk_record){.kind = TK_RECORD_SYMBOL, TK_FIELDS(symbol->frame)});
    for (uint32_t i = 0; i < count; i++) {
        char lines[LINES_SIZE];
        snprintf(lines, sizeof lines, "%u,%u", symbol->levels[i].line,
                 symbol->levels[i].function_line);
        add_string(out, symbol->levels[i].function, longest);
        add_string(out, symbol->levels[i].file, longest);
        add_string(out, lines, sizeof lines - 1);
    }
    return &out->record;
}

bool tk_decode_symbol(const struct tk_record *record, struct tk_symbol *symbol,
                      struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH]) {
    struct tk_cursor strings = strings_of(record);
    *symbol = (struct tk_symbol){.frame = record->fields[0], .levels = levels};
    while (tk_cursor_left(&strings) && !strings.failed && symbol->count < TK_MAX_INLINE_DEPTH) {
        struct tk_symbol_level *level = &levels[symbol->count++];
        char *rest;
        level->function = tk_get_string(&strings);
        level->file = tk_get_string(&strings);
        level->line = (uint32_t)strtoul(tk_get_string(&strings), &rest, 10);
        level->function_line = *rest == ',' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
    }
    return !strings.failed;
}

const struct tk_record *tk_encode_property(struct tk_definition *out, const char *key,
                                           const char *value) {
    start(out, (struct tk_record){.kind = TK_RECORD_PROPERTY});
    add_string(out, key, LONGEST_STRING);
    add_string(out, value, 3 * (size_t)LONGEST_STRING);
    return &out->record;
}

bool tk_decode_property(const struct tk_record *record, struct tk_property *property) {
    struct tk_cursor strings = strings_of(record);
    property->key = tk_get_string(&strings);
    property->value = tk_get_string(&strings);
    return !strings.failed;
}

const struct tk_record *tk_encode_frame_history(struct tk_definition *out,
                                                const struct tk_frame_history *history) {
    start(out, (struct tk_record){.kind = TK_RECORD_FRAME_HISTORY,
                                  TK_FIELDS(history->site, history->first, history->count,
                                            history->begin, history->total_ns, history->min_ns,
                                            history->max_ns)});
    return &out->record;
}

bool tk_decode_frame_history(const struct tk_record *record, struct tk_frame_history *history) {
    const uint64_t *fields = record->fields;
    *history = (struct tk_frame_history){(uint32_t)fields[0], fields[1], fields[2], fields[3],
                                         fields[4],           fields[5], fields[6]};
    return is_id(fields[0], TK_MAX_SITES) && history->first < TK_MAX_FRAME_NUMBER &&
           is_id(history->count, TK_MAX_FRAME_NUMBER) && history->begin <= TK_MAX_TIME &&
           history->total_ns <= TK_MAX_TIME && history->min_ns <= history->max_ns &&
           history->max_ns <= history->total_ns;
}
