#include "symbols/unit.h"

void tk_unit_open(struct tk_unit *unit, Dwarf_Die top, const struct tk_sections *sections,
                  const struct tk_split_source *split_source) {
    unit->top = top;
    tk_page_in_unit(split_source->pager, &top);
    const char *folder = tk_entry_text(split_source->pager, &top, DW_AT_comp_dir);
    tk_lines_load(&unit->lines, sections, split_source->pager,
                  tk_entry_number(&top, DW_AT_stmt_list, UINT64_MAX), folder ? folder : "");
    uint8_t type = 0;
    tk_dw.dwarf_cu_info(top.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    if (type != DW_UT_skeleton || !(unit->split = calloc(1, sizeof *unit->split)))
        return;
    Dwarf_Die split_top;
    if (tk_split_open(split_source, sections, &top, unit->split, &split_top)) {
        unit->top = split_top;
        tk_dw.dwarf_lowpc(&top, &unit->split_base);
    }
}

struct range_walk {
    ptrdiff_t offset;
    Dwarf_Addr base, begin, end;
};

static bool next_range(const struct tk_unit *unit, Dwarf_Die *entry, struct range_walk *walk) {
    walk->offset = tk_dw.dwarf_ranges(entry, walk->offset, &walk->base, &walk->begin, &walk->end);
    /* libdw has not been shown a split unit's skeleton, so it counts such a list from zero. */
    if (unit->split_base && !walk->base && tk_dw.dwarf_hasattr(entry, DW_AT_ranges)) {
        walk->begin += unit->split_base;
        walk->end += unit->split_base;
    }
    return walk->offset > 0;
}

/* Returns the call's index: 0 when it has no code. */
static uint32_t add_call(struct tk_unit *unit, struct tk_address_ranges *index, Dwarf_Die *entry,
                         uint32_t caller) {
    if ((!tk_dw.dwarf_hasattr(entry, DW_AT_low_pc) && !tk_dw.dwarf_hasattr(entry, DW_AT_ranges)) ||
        !tk_push(&unit->calls, (struct tk_call){.entry = *entry, .caller = caller}))
        return 0;
    for (struct range_walk walk = {0}; next_range(unit, entry, &walk);)
        tk_ranges_add(index, walk.begin, walk.end, unit->calls.count);
    return (uint32_t)unit->calls.count;
}

static void scan_functions(struct tk_unit *unit, Dwarf_Die *scope, unsigned depth) {
    Dwarf_Die child;
    TK_EACH_CHILD (&child, scope) {
        int tag = tk_dw.dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_call(unit, &unit->functions, &child, 0);
        bool enter = tag == DW_TAG_namespace || tag == DW_TAG_module;
        if (unit->scanned == TK_SCANNED_ALL)
            enter |= tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                     tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                     tag == DW_TAG_union_type || tag == DW_TAG_inlined_subroutine;
        if (enter && depth < TK_MAX_ENTRY_DEPTH)
            scan_functions(unit, &child, depth + 1);
    }
}

static void scan_inlined(struct tk_unit *unit, struct tk_address_ranges *index, Dwarf_Die *scope,
                         uint32_t caller, unsigned depth) {
    if (depth > TK_MAX_ENTRY_DEPTH)
        return;
    Dwarf_Die child;
    TK_EACH_CHILD (&child, scope) {
        int tag = tk_dw.dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine) {
            uint32_t call = add_call(unit, index, &child, caller);
            scan_inlined(unit, index, &child, call ? call : caller, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            scan_inlined(unit, index, &child, caller, depth + 1);
        }
    }
}

/* Most functions lie directly in namespaces. The far larger trees inside types and other functions
 * are walked only for an address that is not found there, such as a lambda's. */
static const struct tk_address_range *find_function(struct tk_unit *unit, uint64_t address) {
    for (;;) {
        const struct tk_address_range *found = tk_ranges_find(&unit->functions, address);
        if (found || unit->scanned == TK_SCANNED_ALL)
            return found;
        unit->scanned++;
        unit->functions.count = 0;
        scan_functions(unit, &unit->top, 0);
        tk_ranges_sort(&unit->functions);
    }
}

struct tk_call *tk_unit_find(struct tk_unit *unit, uint64_t address) {
    const struct tk_address_range *found = find_function(unit, address);
    if (!found)
        return NULL;
    uint32_t function = (uint32_t)found->value;
    if (!unit->calls.items[function - 1].inlined) {
        if (!tk_extend(&unit->inlined, unit->inlined.count + 1))
            return NULL;
        unit->calls.items[function - 1].inlined = (uint32_t)unit->inlined.count;
        Dwarf_Die entry = unit->calls.items[function - 1].entry;
        scan_inlined(unit, &tk_last(&unit->inlined), &entry, function, 0);
        tk_ranges_sort(&tk_last(&unit->inlined));
    }
    found =
        tk_ranges_find(&unit->inlined.items[unit->calls.items[function - 1].inlined - 1], address);
    return &unit->calls.items[(found ? found->value : function) - 1];
}

uint64_t tk_unit_function_start(const struct tk_unit *unit, struct tk_call *function) {
    struct range_walk walk = {0};
    return next_range(unit, &function->entry, &walk) ? walk.begin : 0;
}

void tk_unit_free(struct tk_unit *unit) {
    TK_EACH (index, &unit->inlined) {
        tk_array_free(index);
    }
    tk_array_free(&unit->inlined);
    tk_array_free(&unit->functions);
    tk_array_free(&unit->calls);
    tk_lines_free(&unit->lines);
    if (unit->split)
        tk_sections_free(unit->split);
    free(unit->split);
}
