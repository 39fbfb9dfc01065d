/* pprof's profile.proto. Its lists may be interleaved, so each item is written on first use. */
#include "analysis/export/export.h"
#include "analysis/export/protobuf.h"
#include "analysis/export/table.h"
#include "analysis/labels.h"

enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME = 9, DURATION, PERIOD_TYPE, PERIOD, DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { ID = 1 };
enum { MAPPING_START = 2, MAPPING_LIMIT, MAPPING_FILE = 5, MAPPING_BUILD_ID };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

struct pprof {
    struct tk_export *export;
    struct tk_buffer *out;
    struct tk_cost_table table;
    struct tk_labels labels;
    struct tk_interner strings;
    struct tk_map functions, mappings, locations;
    TK_ARRAY(uint32_t) path_locations; /* by path; 0 until it is known */
    struct tk_buffer location, stack;  /* being built, while what they refer to is written */
};

static uint64_t string_index(struct pprof *pprof, const char *text) {
    bool is_new;
    uint32_t id = tk_export_intern(pprof->export, &pprof->strings, text, strlen(text), &is_new);
    if (is_new)
        tk_pb_string(pprof->out, STRING, text);
    return id - 1;
}

static void put_type(struct pprof *pprof, unsigned field, const struct tk_cost_column *column) {
    uint64_t name = string_index(pprof, column->name), unit = string_index(pprof, column->unit);
    size_t type = tk_pb_begin(pprof->out, field);
    tk_pb_number(pprof->out, TYPE_NAME, name);
    tk_pb_number(pprof->out, TYPE_UNIT, unit);
    tk_pb_end(pprof->out, type);
}

static uint64_t mapping_id(struct pprof *pprof, const struct tk_module_info *module) {
    bool is_new;
    uint64_t id = tk_export_id(pprof->export, &pprof->mappings, module->id, &is_new);
    if (!is_new)
        return id;
    uint64_t file = string_index(pprof, module->path);
    uint64_t build_id = string_index(pprof, module->build_id);
    struct tk_buffer *out = pprof->out;
    size_t mapping = tk_pb_begin(out, MAPPING);
    tk_pb_number(out, ID, id);
    tk_pb_number(out, MAPPING_START, module->load_bias + module->base);
    tk_pb_number(out, MAPPING_LIMIT, module->load_bias + module->base + module->size);
    tk_pb_number(out, MAPPING_FILE, file);
    tk_pb_number(out, MAPPING_BUILD_ID, build_id);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        tk_pb_number(out, field, true);
    tk_pb_end(out, mapping);
    return id;
}

static uint64_t function_id(struct pprof *pprof, const tracekit_label *label) {
    uint64_t name = string_index(pprof, label->name), file = string_index(pprof, label->file);
    bool is_new;
    uint64_t id = tk_export_id(pprof->export, &pprof->functions, name << 32 | file, &is_new);
    if (is_new) {
        size_t function = tk_pb_begin(pprof->out, FUNCTION);
        tk_pb_number(pprof->out, ID, id);
        tk_pb_number(pprof->out, FUNCTION_NAME, name);
        tk_pb_number(pprof->out, FUNCTION_FILE, file);
        tk_pb_end(pprof->out, function);
    }
    return id;
}

static void put_location(struct pprof *pprof, const struct tk_path *step, uint64_t id) {
    struct tk_buffer *location = &pprof->location;
    location->count = 0;
    tk_pb_number(location, ID, id);
    const struct tk_module_info *module = tk_export_module(pprof->export, step);
    if (module) {
        tk_pb_number(location, LOCATION_MAPPING, mapping_id(pprof, module));
        tk_pb_number(location, LOCATION_ADDRESS,
                     module->load_bias + module->base + tk_frame_offset(step->value));
    }
    const uint32_t *ids;
    uint32_t count = tk_labels_of(&pprof->labels, step->kind, step->value, &ids);
    pprof->out->failed |= !count;
    while (count--) {
        const tracekit_label *label = &pprof->labels.all.items[ids[count]];
        size_t line = tk_pb_begin(location, LOCATION_LINE);
        tk_pb_number(location, LINE_FUNCTION, function_id(pprof, label));
        tk_pb_number(location, LINE_NUMBER, label->line);
        tk_pb_end(location, line);
    }
    tk_put_varint(pprof->out, LOCATION << 3 | TK_PB_SIZED);
    tk_put_sized(pprof->out, location->items, location->count);
}

static uint64_t location_id(struct pprof *pprof, const struct tk_path *step) {
    bool is_new;
    uint64_t id = tk_export_id(pprof->export, &pprof->locations,
                               tk_hash(&step->value, sizeof step->value, step->kind), &is_new);
    if (is_new)
        put_location(pprof, step, id);
    return id;
}

static void add_to_stack(struct pprof *pprof, uint32_t path) {
    uint32_t *id = &pprof->path_locations.items[path];
    if (!*id)
        *id = (uint32_t)location_id(pprof, &pprof->table.paths.nodes.items[path]);
    tk_put_varint(&pprof->stack, *id);
}

struct label {
    uint64_t key, text;
};

static struct label make_label(struct pprof *pprof, const char *key, const char *text) {
    uint64_t key_index = string_index(pprof, key);
    return (struct label){key_index, string_index(pprof, text)};
}

/* Adds to `stack`. The thread and the innermost scope become labels, and frames only if asked or if
 * there are no others. */
static void describe_path(struct pprof *pprof, uint32_t path, struct label labels[2]) {
    const struct tk_selection *selection = pprof->export->selection;
    const tracekit_export_options *options = &pprof->export->options;
    const struct tk_path *steps = pprof->table.paths.nodes.items;
    bool show_scopes = options->data == TRACEKIT_DATA_COMBINED;
    for (; path; path = steps[path].parent) {
        const struct tk_path *step = &steps[path];
        bool shown = true;
        if (step->kind == TK_STEP_THREAD) {
            labels[0] = make_label(pprof, "thread", tk_thread_name(selection, step->value));
            shown = options->by_thread || !pprof->stack.count;
        } else if (step->kind == TK_STEP_SCOPE) {
            if (!labels[1].key && step->value)
                labels[1] = make_label(pprof, "scope", tk_site_name(selection, step->value));
            shown = show_scopes |= !pprof->stack.count;
        }
        if (shown)
            add_to_stack(pprof, path);
    }
}

static void put_sample(struct pprof *pprof, const struct tk_cost_row *row) {
    struct label labels[2] = {0};
    pprof->stack.count = 0;
    describe_path(pprof, row->inner, labels);
    describe_path(pprof, row->outer, labels);
    struct tk_buffer *out = pprof->out;
    size_t sample = tk_pb_begin(out, SAMPLE);
    tk_put_varint(out, SAMPLE_LOCATIONS << 3 | TK_PB_SIZED);
    tk_put_sized(out, pprof->stack.items, pprof->stack.count);
    size_t list = tk_pb_begin(out, SAMPLE_VALUES);
    for (size_t i = 0; i < pprof->table.column_count; i++)
        tk_put_varint(out, row->values[i]);
    tk_pb_end(out, list);
    for (size_t i = 0; i < TK_LENGTH(labels); i++) {
        if (!labels[i].text)
            continue;
        size_t label = tk_pb_begin(out, SAMPLE_LABEL);
        tk_pb_number(out, LABEL_KEY, labels[i].key);
        tk_pb_number(out, LABEL_TEXT, labels[i].text);
        tk_pb_end(out, label);
    }
    tk_pb_end(out, sample);
}

static void put_header(struct pprof *pprof) {
    const struct tk_export *export = pprof->export;
    const struct tk_cost_table *table = &pprof->table;
    string_index(pprof, "");
    for (size_t i = 0; i < table->column_count; i++)
        put_type(pprof, SAMPLE_TYPE, &table->columns[i]);
    const struct tk_cost_column *main = &table->columns[table->main_column];
    tk_pb_number(pprof->out, DEFAULT_SAMPLE_TYPE, string_index(pprof, main->name));
    put_type(pprof, PERIOD_TYPE, &table->period_type);
    tk_pb_number(pprof->out, PERIOD, table->period);
    uint64_t begin, end;
    tk_selected_range(export->selection, &begin, &end);
    tk_pb_number(pprof->out, TIME, export->info->start_unix_ns + begin);
    tk_pb_number(pprof->out, DURATION, end - begin);
    /* Readers take the first mapping for the program. */
    TK_EACH (module, &export->selection->dictionary->modules) {
        if (strcmp(basename(module->path), export->program) == 0)
            mapping_id(pprof, module);
    }
}

static bool write_rows(void *context) {
    struct pprof *pprof = context;
    if (!tk_extend(&pprof->path_locations, pprof->table.paths.nodes.count))
        return false;
    TK_EACH (row, &pprof->table.rows) {
        put_sample(pprof, row);
        if (!tk_export_drain(pprof->export))
            return false;
    }
    return !pprof->location.failed && !pprof->stack.failed;
}

bool tk_export_pprof(struct tk_export *export) {
    struct pprof pprof = {
        .export = export,
        .out = &export->json.buffer,
        .table = {.export = export, .write = write_rows, .context = &pprof},
        .labels = {.selection = export->selection, .grouping = TRACEKIT_BY_ADDRESS}};
    tk_cost_table_describe(&pprof.table);
    put_header(&pprof);
    bool ok = tk_cost_table_write(&pprof.table);
    tk_cost_table_free(&pprof.table);
    tk_labels_free(&pprof.labels);
    tk_interner_free(&pprof.strings);
    tk_map_free(&pprof.functions);
    tk_map_free(&pprof.mappings);
    tk_map_free(&pprof.locations);
    tk_array_free(&pprof.location);
    tk_array_free(&pprof.stack);
    tk_array_free(&pprof.path_locations);
    return ok;
}
