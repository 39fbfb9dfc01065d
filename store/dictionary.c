#include "store/dictionary.h"

#define FIND(array, indexes, key)                       \
    __extension__({                                     \
        uint64_t number = tk_map_get((indexes), (key)); \
        number ? &(array)->items[number - 1] : NULL;    \
    })

/* Replaces the item with this key, or adds it. */
#define STORE(array, indexes, key, item)                                                  \
    __extension__({                                                                       \
        __typeof__((array)->items) found = FIND(array, indexes, key);                     \
        found ? (*found = (item), true)                                                   \
              : tk_push((array), (item)) && tk_map_put((indexes), (key), (array)->count); \
    })

const struct tk_site *tk_dictionary_site(const struct tk_dictionary *dictionary, uint64_t id) {
    /* Sites usually come in the order of their ids, which saves a cache miss in the map. */
    if (id - 1 < dictionary->sites.count && dictionary->sites.items[id - 1].id == id)
        return &dictionary->sites.items[id - 1];
    return FIND(&dictionary->sites, &dictionary->site_indexes, id);
}

const struct tk_thread_info *tk_dictionary_thread(const struct tk_dictionary *dictionary,
                                                  uint64_t id) {
    return FIND(&dictionary->threads, &dictionary->thread_indexes, id);
}

const struct tk_module_info *tk_dictionary_module(const struct tk_dictionary *dictionary,
                                                  uint64_t id) {
    return FIND(&dictionary->modules, &dictionary->module_indexes, id);
}

static uint64_t property_key(const char *key) {
    return tk_hash(key, strlen(key), 0);
}

const char *tk_dictionary_property(const struct tk_dictionary *dictionary, const char *key) {
    const struct tk_property *property =
        FIND(&dictionary->properties, &dictionary->property_indexes, property_key(key));
    return property ? property->value : NULL;
}

static bool keep(struct tk_dictionary *dictionary, const char **text) {
    return (*text = tk_intern_text(&dictionary->strings, *text));
}

static bool add_site(struct tk_dictionary *dictionary, const struct tk_record *record) {
    struct tk_site site;
    return tk_decode_site(record, &site) && keep(dictionary, &site.name) &&
           keep(dictionary, &site.function) && keep(dictionary, &site.file) &&
           keep(dictionary, &site.group) &&
           STORE(&dictionary->sites, &dictionary->site_indexes, site.id, site);
}

/* A thread is described by itself and by the collector, in no order, so the higher revision wins.
 */
static bool add_thread(struct tk_dictionary *dictionary, const struct tk_record *record) {
    struct tk_thread_info thread;
    if (!tk_decode_thread(record, &thread))
        return false;
    const struct tk_thread_info *known = tk_dictionary_thread(dictionary, thread.id);
    return (known && known->revision > thread.revision) ||
           (keep(dictionary, &thread.name) &&
            STORE(&dictionary->threads, &dictionary->thread_indexes, thread.id, thread));
}

static bool add_module(struct tk_dictionary *dictionary, const struct tk_record *record) {
    struct tk_module_info module;
    return tk_decode_module(record, &module) && keep(dictionary, &module.path) &&
           keep(dictionary, &module.build_id) &&
           STORE(&dictionary->modules, &dictionary->module_indexes, module.id, module);
}

static bool add_property(struct tk_dictionary *dictionary, const struct tk_record *record) {
    struct tk_property property;
    return tk_decode_property(record, &property) && keep(dictionary, &property.key) &&
           keep(dictionary, &property.value) &&
           STORE(&dictionary->properties, &dictionary->property_indexes, property_key(property.key),
                 property);
}

static uint64_t history_key(const struct tk_frame_history *run) {
    return run->site * TK_MAX_FRAME_NUMBER + run->first;
}

static bool add_history(struct tk_dictionary *dictionary, const struct tk_record *record) {
    struct tk_frame_history run;
    if (!tk_decode_frame_history(record, &run))
        return false;
    uint64_t known = tk_map_get(&dictionary->history_indexes, history_key(&run));
    return (known && dictionary->history.items[known - 1].count >= run.count) ||
           STORE(&dictionary->history, &dictionary->history_indexes, history_key(&run), run);
}

const struct tk_symbol *tk_dictionary_symbol(const struct tk_dictionary *dictionary,
                                             uint64_t frame) {
    return (const struct tk_symbol *)(uintptr_t)tk_map_get(&dictionary->symbols, frame);
}

const struct tk_symbol *tk_dictionary_add_symbol(struct tk_dictionary *dictionary,
                                                 const struct tk_symbol *symbol) {
    const struct tk_symbol *known = tk_dictionary_symbol(dictionary, symbol->frame);
    if (known && (known->count || !symbol->count))
        return known;
    struct tk_symbol *copy = tk_arena_copy(&dictionary->arena, symbol, sizeof *symbol);
    struct tk_symbol_level *levels =
        tk_arena_copy(&dictionary->arena, symbol->levels, symbol->count * sizeof *levels);
    if (!copy || !levels)
        return NULL;
    copy->levels = levels;
    for (uint32_t i = 0; i < symbol->count; i++)
        if (!keep(dictionary, &levels[i].function) || !keep(dictionary, &levels[i].file))
            return NULL;
    return tk_map_put(&dictionary->symbols, symbol->frame, (uintptr_t)copy) ? copy : NULL;
}

static bool add_symbol(struct tk_dictionary *dictionary, const struct tk_record *record) {
    struct tk_symbol symbol;
    struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
    return tk_decode_symbol(record, &symbol, levels) &&
           tk_dictionary_add_symbol(dictionary, &symbol);
}

static bool add_other(struct tk_dictionary *dictionary, const struct tk_record *record) {
    struct {
        uint64_t kind, fields[TK_MAX_FIELDS];
        char text[TK_MAX_TEXT];
    } key, *kept;
    key.kind = record->kind;
    memcpy(key.fields, record->fields, sizeof key.fields);
    if (record->text_size)
        memcpy(key.text, record->text, record->text_size);
    uint32_t id =
        tk_intern(&dictionary->other_keys, &key, sizeof key - sizeof key.text + record->text_size);
    if (id <= dictionary->others.count)
        return id;
    kept = (void *)dictionary->other_keys.entries.items[id - 1].bytes;
    return tk_push(&dictionary->others, (struct tk_record){.kind = record->kind,
                                                           .field_count = record->field_count,
                                                           .fields = kept->fields,
                                                           .text = kept->text,
                                                           .text_size = record->text_size});
}

bool tk_dictionary_add(struct tk_dictionary *dictionary, const struct tk_record *record) {
    switch (record->kind) {
    case TK_RECORD_SITE:
        return add_site(dictionary, record);
    case TK_RECORD_THREAD:
        return add_thread(dictionary, record);
    case TK_RECORD_MODULE:
        return add_module(dictionary, record);
    case TK_RECORD_SYMBOL:
        return add_symbol(dictionary, record);
    case TK_RECORD_PROPERTY:
        return add_property(dictionary, record);
    case TK_RECORD_FRAME_HISTORY:
        return add_history(dictionary, record);
    default:
        return add_other(dictionary, record);
    }
}

static int compare_history(const void *left, const void *right) {
    return TK_COMPARE(history_key(left), history_key(right));
}

bool tk_dictionary_tidy_history(struct tk_dictionary *dictionary) {
    tk_sort(&dictionary->history, compare_history);
    tk_map_clear(&dictionary->history_indexes);
    size_t count = 0;
    bool indexed = true;
    struct tk_frame_history *kept = dictionary->history.items;
    TK_EACH (run, &dictionary->history) {
        const struct tk_frame_history *last = count ? &kept[count - 1] : NULL;
        if (count && last->site == run->site && run->first < last->first + last->count)
            continue;
        kept[count++] = *run;
        indexed &= tk_map_put(&dictionary->history_indexes, history_key(run), count);
    }
    dictionary->history.count = count;
    return indexed;
}

bool tk_dictionary_load(struct tk_dictionary *dictionary, const struct tk_buffer *section) {
    struct tk_record_reader reader;
    struct tk_record record;
    bool whole = true;
    tk_record_reader_init(&reader, section, TK_TOPIC_DEFINITIONS);
    while (tk_records_next(&reader, &record))
        whole &= tk_dictionary_add(dictionary, &record);
    return whole && !reader.failed;
}

void tk_dictionary_each(const struct tk_dictionary *dictionary,
                        void (*visit)(void *context, const struct tk_record *record),
                        void *context) {
    struct tk_definition out;
    TK_EACH (property, &dictionary->properties)
        visit(context, tk_encode_property(&out, property->key, property->value));
    TK_EACH (site, &dictionary->sites)
        visit(context, tk_encode_site(&out, site));
    TK_EACH (thread, &dictionary->threads)
        visit(context, tk_encode_thread(&out, thread));
    TK_EACH (module, &dictionary->modules)
        visit(context, tk_encode_module(&out, module));
    TK_EACH (run, &dictionary->history)
        visit(context, tk_encode_frame_history(&out, run));
    TK_EACH (record, &dictionary->others)
        visit(context, record);
    for (size_t i = 0; i < dictionary->symbols.capacity; i++)
        if (dictionary->symbols.slots[i].value)
            visit(
                context,
                tk_encode_symbol(
                    &out, (const struct tk_symbol *)(uintptr_t)dictionary->symbols.slots[i].value));
}

struct encoding {
    struct tk_record_writer records;
    struct tk_chunk_writer chunk;
    struct tk_buffer *out;
    uint64_t recording, sequence;
    size_t size, most;
};

static void flush_chunk(struct encoding *encoding) {
    if (!encoding->records.count)
        return;
    encoding->chunk.header =
        (struct tk_chunk_header){.kind = TK_CHUNK_DEFINITIONS, .sequence = encoding->sequence};
    tk_records_encode(&encoding->records, TK_TOPIC_DEFINITIONS, &encoding->chunk);
    tk_chunk_finish(&encoding->chunk, encoding->recording, encoding->out);
    encoding->size = 0;
}

static void encode_record(void *context, const struct tk_record *record) {
    struct encoding *encoding = context;
    tk_records_add(&encoding->records, record);
    encoding->size += record->text_size + record->field_count * sizeof *record->fields;
    if (encoding->size >= encoding->most)
        flush_chunk(encoding);
}

void tk_dictionary_encode(const struct tk_dictionary *dictionary, uint64_t recording,
                          uint64_t sequence, size_t chunk_size, struct tk_buffer *out) {
    struct encoding encoding = {
        .out = out, .recording = recording, .sequence = sequence, .most = chunk_size};
    tk_dictionary_each(dictionary, encode_record, &encoding);
    flush_chunk(&encoding);
    tk_record_writer_free(&encoding.records);
    tk_chunk_writer_free(&encoding.chunk);
}

void tk_dictionary_free(struct tk_dictionary *dictionary) {
    tk_array_free(&dictionary->sites);
    tk_array_free(&dictionary->threads);
    tk_array_free(&dictionary->modules);
    tk_array_free(&dictionary->properties);
    tk_array_free(&dictionary->history);
    tk_array_free(&dictionary->others);
    tk_map_free(&dictionary->site_indexes);
    tk_map_free(&dictionary->thread_indexes);
    tk_map_free(&dictionary->module_indexes);
    tk_map_free(&dictionary->property_indexes);
    tk_map_free(&dictionary->history_indexes);
    tk_map_free(&dictionary->symbols);
    tk_interner_free(&dictionary->strings);
    tk_interner_free(&dictionary->other_keys);
    tk_arena_free(&dictionary->arena);
}
