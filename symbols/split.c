#include "symbols/split.h"

#include "base/arena.h"
#include "symbols/entries.h"

void tk_split_source_load(struct tk_split_source *source, const char *module_path) {
    struct tk_arena scratch = {0};
    const char *path = tk_arena_format(&scratch, "%s.dwp", module_path);
    struct tk_elf_file file;
    source->module_path = strdup(module_path);
    if (path && tk_elf_open(&file, path, "")) {
        if (!tk_elf_copy(&file, tk_elf_section(&file, ".debug_cu_index"), &source->package_index) ||
            !tk_sections_load(&source->package, &file, true, source->pager) ||
            tk_elf_changed(&file))
            source->package_index.count = 0;
        tk_elf_close(&file);
    }
    tk_arena_free(&scratch);
}

void tk_split_source_free(struct tk_split_source *source) {
    tk_sections_free(&source->package);
    tk_array_free(&source->package_index);
    free(source->module_path);
    source->module_path = NULL;
}

/* A package's index: a hash table from unit ids to rows, then a row of section kinds, each unit's
 * row of offsets, and each unit's row of sizes. */
struct package_index {
    uint64_t version, columns, units, slots;
    struct tk_cursor ids, rows, kinds, offsets, sizes;
};

static bool read_index(struct package_index *index, const struct tk_buffer *bytes) {
    struct tk_cursor cursor = tk_cursor_over(bytes->items, bytes->count);
    index->version = tk_get_fixed(&cursor, 4);
    index->columns = tk_get_fixed(&cursor, 4);
    index->units = tk_get_fixed(&cursor, 4);
    index->slots = tk_get_fixed(&cursor, 4);
    index->ids = tk_get_bytes(&cursor, index->slots * 8);
    index->rows = tk_get_bytes(&cursor, index->slots * 4);
    index->kinds = tk_get_bytes(&cursor, index->columns * 4);
    index->offsets = tk_get_bytes(&cursor, index->units * index->columns * 4);
    index->sizes = tk_get_bytes(&cursor, index->units * index->columns * 4);
    return !cursor.failed;
}

static uint64_t element(struct tk_cursor table, uint64_t place, size_t size) {
    table = tk_bytes_from(table, place * size);
    return tk_get_fixed(&table, size);
}

/* From 1; 0 when the package lacks the unit. */
static uint64_t find_row(const struct package_index *index, uint64_t id) {
    for (uint64_t tries = 0, slot = id; tries < index->slots; tries++, slot += id >> 32 | 1) {
        slot &= index->slots - 1;
        uint64_t row = element(index->rows, slot, 4);
        if (!row || element(index->ids, slot, 8) == id)
            return row;
    }
    return 0;
}

/* TK_DEBUG_SECTIONS for one that naming does not need. */
static enum tk_debug_section section_of_kind(uint64_t kind, uint64_t version) {
    switch (kind) {
    case DW_SECT_INFO:
        return TK_DEBUG_INFO;
    case DW_SECT_ABBREV:
        return TK_DEBUG_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return TK_DEBUG_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
        return version == 5 ? TK_DEBUG_RNGLISTS : TK_DEBUG_SECTIONS;
    default:
        return TK_DEBUG_SECTIONS;
    }
}

static bool borrow_from_package(const struct tk_split_source *source, uint64_t id,
                                struct tk_sections *split) {
    struct package_index index;
    uint64_t row = read_index(&index, &source->package_index) ? find_row(&index, id) : 0;
    if (!row)
        return false;
    for (uint64_t column = 0; column < index.columns; column++) {
        enum tk_debug_section section =
            section_of_kind(element(index.kinds, column, 4), index.version);
        if (section == TK_DEBUG_SECTIONS)
            continue;
        uint64_t place = (row - 1) * index.columns + column;
        struct tk_cursor rest =
            tk_bytes_from(source->package.bytes[section], element(index.offsets, place, 4));
        split->bytes[section] = tk_get_bytes(&rest, element(index.sizes, place, 4));
        tk_page_in(source->pager, split->bytes[section].at, tk_cursor_left(&split->bytes[section]));
    }
    split->bytes[TK_DEBUG_STR] = source->package.bytes[TK_DEBUG_STR];
    split->split = true;
    return true;
}

static bool load_file(const char *path, struct tk_sections *split) {
    struct tk_elf_file file;
    if (!path || !tk_elf_open(&file, path, ""))
        return false;
    bool loaded = tk_sections_load(split, &file, true, NULL) && !tk_elf_changed(&file);
    tk_elf_close(&file);
    return loaded;
}

static uint64_t unit_id(Dwarf_Die *unit) {
    uint64_t id = 0;
    tk_dw.dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

/* Addresses, and in DWARF 4 ranges, stay in the module. The unit is shown its share as its own. */
static bool begin_unit(const struct tk_sections *module, Dwarf_Die *skeleton,
                       struct tk_sections *split, Dwarf_Die *unit) {
    uint64_t addresses = tk_entry_number(skeleton, DW_AT_addr_base,
                                         tk_entry_number(skeleton, DW_AT_GNU_addr_base, 0));
    uint64_t ranges = tk_entry_number(skeleton, DW_AT_GNU_ranges_base, 0);
    split->bytes[TK_DEBUG_ADDR] = tk_bytes_from(module->bytes[TK_DEBUG_ADDR], addresses);
    split->bytes[TK_DEBUG_RANGES] = tk_bytes_from(module->bytes[TK_DEBUG_RANGES], ranges);
    if (!tk_sections_begin(split))
        return false;
    uint8_t type;
    for (Dwarf_CU *next = NULL;
         tk_dw.dwarf_get_units(split->dwarf, next, &next, NULL, &type, unit, NULL) == 0;)
        if (type == DW_UT_split_compile && unit_id(unit) == unit_id(skeleton))
            return true;
    return false;
}

bool tk_split_open(const struct tk_split_source *source, const struct tk_sections *module,
                   Dwarf_Die *skeleton, struct tk_sections *split, Dwarf_Die *unit) {
    if (borrow_from_package(source, unit_id(skeleton), split))
        return begin_unit(module, skeleton, split, unit);
    const char *name = tk_entry_text(source->pager, skeleton, DW_AT_dwo_name);
    name = name ? name : tk_entry_text(source->pager, skeleton, DW_AT_GNU_dwo_name);
    if (!name)
        return false;
    const char *folder = tk_entry_text(source->pager, skeleton, DW_AT_comp_dir);
    const char *module_path = source->module_path ? source->module_path : "";
    int module_folder = (int)(basename(module_path) - module_path);
    struct tk_arena scratch = {0};
    const char *paths[] = {
        *name == '/' || !folder ? name : tk_arena_format(&scratch, "%s/%s", folder, name),
        tk_arena_format(&scratch, "%.*s%s", module_folder, module_path, name),
        tk_arena_format(&scratch, "%.*s%s", module_folder, module_path, basename(name))};
    bool found = false;
    for (size_t i = 0; i < TK_LENGTH(paths) && !found; i++) {
        tk_sections_free(split);
        found = load_file(paths[i], split) && begin_unit(module, skeleton, split, unit);
    }
    tk_arena_free(&scratch);
    return found;
}
