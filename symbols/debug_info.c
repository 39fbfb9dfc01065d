#include "symbols/debug_info.h"

#include "symbols/search.h"

void tk_debug_info_load(struct tk_debug_info *info, const struct tk_elf_file *file,
                        const char *module_path) {
    info->names.pager = info->split_source.pager = &info->pager;
    if (!tk_elf_section(file, ".debug_info") ||
        !tk_sections_load(&info->sections, file, false, &info->pager) ||
        !tk_sections_begin(&info->sections))
        return;
    struct tk_elf_file shared;
    if (tk_find_shared_debug_file(&shared, file)) {
        if (tk_sections_load(&info->shared, &shared, false, NULL) && !tk_elf_changed(&shared) &&
            tk_sections_begin(&info->shared))
            tk_dw.dwarf_setalt(info->sections.dwarf, info->shared.dwarf);
        tk_elf_close(&shared);
    }
    tk_split_source_load(&info->split_source, module_path);
}

static void index_listed_units(struct tk_debug_info *info) {
    tk_page_in_unit_starts(&info->pager, info->sections.bytes[TK_DEBUG_INFO]);
    Dwarf_Aranges *list;
    size_t count;
    if (tk_dw.dwarf_getaranges(info->sections.dwarf, &list, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr begin;
        Dwarf_Word size;
        Dwarf_Off top;
        if (tk_dw.dwarf_getarangeinfo(tk_dw.dwarf_onearange(list, i), &begin, &size, &top) == 0)
            tk_ranges_add(&info->unit_ranges, begin, begin + size, top);
    }
}

static void index_unlisted_units(struct tk_debug_info *info) {
    struct tk_map listed = {0};
    TK_EACH (range, &info->unit_ranges) {
        tk_map_put(&listed, range->value, 1);
    }
    Dwarf_Die top;
    for (Dwarf_CU *next = NULL;
         tk_dw.dwarf_get_units(info->sections.dwarf, next, &next, NULL, NULL, &top, NULL) == 0;) {
        if (!top.addr || tk_map_get(&listed, tk_dw.dwarf_dieoffset(&top)))
            continue;
        Dwarf_Addr base, begin, end;
        for (ptrdiff_t at = 0; (at = tk_dw.dwarf_ranges(&top, at, &base, &begin, &end)) > 0;)
            tk_ranges_add(&info->unit_ranges, begin, end, tk_dw.dwarf_dieoffset(&top));
    }
    tk_map_free(&listed);
}

/* GNU ld points every unit's copy of an inline function at the one that it kept, the first unit's.
 * The others may have been compiled differently. */
static void keep_first_copies(struct tk_address_ranges *ranges) {
    for (size_t first = 0, next = 0; first < ranges->count; first = next) {
        struct tk_address_range *items = ranges->items;
        uint64_t unit = UINT64_MAX;
        for (; next < ranges->count && items[next].begin == items[first].begin; next++)
            unit = TK_MIN(unit, items[next].value);
        for (size_t i = first; i < next; i++)
            items[i].value = unit;
    }
}

/* .debug_aranges lists the units cheaply, but clang leaves its own out. */
static const struct tk_address_range *find_unit_range(struct tk_debug_info *info,
                                                      uint64_t address) {
    for (;;) {
        const struct tk_address_range *found = tk_ranges_find(&info->unit_ranges, address);
        if (found || info->indexed == TK_UNITS_WALKED)
            return found;
        if (info->indexed++ == TK_UNITS_UNINDEXED)
            index_listed_units(info);
        else
            index_unlisted_units(info);
        tk_ranges_sort(&info->unit_ranges);
        keep_first_copies(&info->unit_ranges);
    }
}

static struct tk_unit *find_unit(struct tk_debug_info *info, uint64_t address) {
    const struct tk_address_range *range = find_unit_range(info, address);
    if (!range)
        return NULL;
    struct tk_unit *unit = (struct tk_unit *)tk_map_get(&info->units, range->value);
    Dwarf_Die top;
    if (unit || !tk_dw.dwarf_offdie(info->sections.dwarf, range->value, &top))
        return unit;
    unit = tk_arena_alloc(&info->names.arena, sizeof *unit);
    if (!unit || !tk_map_put(&info->units, range->value, (uintptr_t)unit))
        return NULL;
    tk_unit_open(unit, top, &info->sections, &info->split_source);
    return unit;
}

static struct tk_debug_answer find(struct tk_debug_info *info, uint64_t address,
                                   struct tk_symbol_level *levels) {
    struct tk_debug_answer answer = {0};
    struct tk_unit *unit = find_unit(info, address);
    if (!unit)
        return answer;
    struct tk_symbol_level level = {.function = "", .file = ""};
    bool has_line = tk_lines_find(&unit->lines, address, &level.file, &level.line);
    const struct tk_call *call = tk_unit_find(unit, address);
    if (!call) {
        levels[0] = level;
        answer.count = has_line;
        return answer;
    }
    for (;; call = &unit->calls.items[call->caller - 1]) {
        Dwarf_Die entry = tk_call_entry(unit, call);
        struct tk_function_name name = tk_function_name(&info->names, entry);
        level.function = name.text;
        level.function_line = name.line;
        /* In a chain that is too long, the real function takes the last place. */
        answer.count += answer.count < TK_MAX_INLINE_DEPTH;
        levels[answer.count - 1] = level;
        if (!call->caller) {
            answer.demangled = name.demangled;
            answer.function_start = tk_unit_function_start(unit, call);
            return answer;
        }
        level.file =
            tk_lines_file(&unit->lines, tk_entry_number(&entry, DW_AT_call_file, UINT64_MAX));
        level.line = (uint32_t)tk_entry_number(&entry, DW_AT_call_line, 0);
    }
}

struct tk_debug_answer tk_debug_info_find(struct tk_debug_info *info, uint64_t address,
                                          struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH]) {
    if (!info->sections.dwarf || info->indexed == TK_UNITS_UNUSABLE)
        return (struct tk_debug_answer){0};
    jmp_buf landing;
    tk_libdw_landing = &landing;
    if (setjmp(landing)) {
        tk_libdw_landing = NULL;
        info->indexed = TK_UNITS_UNUSABLE;
        return (struct tk_debug_answer){0};
    }
    struct tk_debug_answer answer = find(info, address, levels);
    tk_libdw_landing = NULL;
    return answer;
}

void tk_debug_info_free(struct tk_debug_info *info) {
    for (size_t i = 0; i < info->units.capacity; i++)
        if (info->units.slots[i].value)
            tk_unit_free((struct tk_unit *)info->units.slots[i].value);
    tk_map_free(&info->units);
    tk_array_free(&info->unit_ranges);
    tk_function_names_free(&info->names);
    tk_split_source_free(&info->split_source);
    tk_sections_free(&info->sections);
    tk_sections_free(&info->shared);
    tk_pager_free(&info->pager);
}
