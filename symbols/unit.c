#include "symbols/unit.h"

struct range_walk {
    Dwarf_Die entry;
    ptrdiff_t offset;
    Dwarf_Addr base, begin, end;
};

static bool next_range(const struct tk_unit *unit, struct range_walk *walk) {
    walk->offset =
        tk_dw.dwarf_ranges(&walk->entry, walk->offset, &walk->base, &walk->begin, &walk->end);
    /* libdw has not been shown a split unit's skeleton, so it counts such a list from zero. */
    if (unit->split_base && !walk->base && tk_dw.dwarf_hasattr(&walk->entry, DW_AT_ranges)) {
        walk->begin += unit->split_base;
        walk->end += unit->split_base;
    }
    return walk->offset > 0;
}

static struct tk_call *call_at(struct tk_unit *unit, uint64_t index) {
    return &unit->calls.items[index - 1];
}

static void add_ranges(struct tk_unit *unit, struct tk_address_ranges *ranges, uint32_t call) {
    for (struct range_walk walk = {.entry = tk_call_entry(unit, call_at(unit, call))};
         next_range(unit, &walk);)
        tk_ranges_add(ranges, walk.begin, walk.end, call);
}

/* A function can be at any depth: a lambda's is inside a type, inside another function. */
static void index_functions(struct tk_unit *unit) {
    for (struct tk_walk_place place = {.next = unit->top.addr};
         tk_walk_to_call(&unit->walker, &place);)
        if (place.shape.tag == DW_TAG_subprogram && place.shape.has_code &&
            tk_push(&unit->calls, (struct tk_call){.entry = place.entry.addr}))
            add_ranges(unit, &unit->functions, (uint32_t)unit->calls.count);
    tk_ranges_sort(&unit->functions);
}

static void open_split(struct tk_unit *unit, const struct tk_sections *sections,
                       const struct tk_split_source *source) {
    uint8_t type = 0;
    tk_dw.dwarf_cu_info(unit->top.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    Dwarf_Die split_top;
    if (type != DW_UT_skeleton || !(unit->split = calloc(1, sizeof *unit->split)) ||
        !tk_split_open(source, sections, &unit->top, unit->split, &split_top))
        return;
    tk_dw.dwarf_lowpc(&unit->top, &unit->split_base);
    unit->top = split_top;
    unit->walker.end = unit->split->bytes[TK_DEBUG_INFO].end;
}

void tk_unit_open(struct tk_unit *unit, Dwarf_Die top, const struct tk_sections *sections,
                  const struct tk_split_source *split_source) {
    unit->top = top;
    unit->walker.end = sections->bytes[TK_DEBUG_INFO].end;
    tk_page_in_unit(split_source->pager, &top);
    const char *folder = tk_entry_text(split_source->pager, &top, DW_AT_comp_dir);
    tk_lines_load(&unit->lines, sections, split_source->pager,
                  tk_entry_number(&top, DW_AT_stmt_list, UINT64_MAX), folder ? folder : "");
    open_split(unit, sections, split_source);
    unit->walker.unit = unit->top.cu;
    index_functions(unit);
}

/* Lists the tree of calls that were inlined into a function. */
static void expand(struct tk_unit *unit, uint32_t function) {
    struct {
        uint32_t call; /* 0 inside another function */
        unsigned depth;
    } open[TK_MAX_ENTRY_DEPTH] = {{function, 0}};
    size_t top = 0;
    struct tk_walk_place place = {.next = call_at(unit, function)->entry};
    tk_walk_to_call(&unit->walker, &place);
    while (tk_walk_to_call(&unit->walker, &place)) {
        while (top && open[top].depth >= place.least_depth)
            top--;
        uint32_t caller = open[top].call, call = 0;
        if (caller && place.shape.tag == DW_TAG_inlined_subroutine) {
            if (!place.shape.has_code ||
                !tk_push(&unit->calls,
                         (struct tk_call){.entry = place.entry.addr,
                                          .caller = caller,
                                          .sibling = call_at(unit, caller)->first_callee}))
                continue;
            call = call_at(unit, caller)->first_callee = (uint32_t)unit->calls.count;
        }
        if (top + 1 < TK_LENGTH(open)) {
            open[++top].call = call;
            open[top].depth = place.depth;
        }
    }
    call_at(unit, function)->expanded = true;
}

/* Ranges are dear to read, so only those on the way to an address are. Returns 0 for none. */
static uint32_t find_callee(struct tk_unit *unit, struct tk_call *call, uint64_t address) {
    if (!call->indexed) {
        call->first_range = (uint32_t)unit->callee_ranges.count;
        for (uint32_t callee = call->first_callee; callee; callee = call_at(unit, callee)->sibling)
            add_ranges(unit, &unit->callee_ranges, callee);
        call->range_count = (uint32_t)unit->callee_ranges.count - call->first_range;
        call->indexed = true;
    }
    for (uint32_t i = 0; i < call->range_count; i++) {
        const struct tk_address_range *range = &unit->callee_ranges.items[call->first_range + i];
        if (address - range->begin < range->end - range->begin)
            return (uint32_t)range->value;
    }
    return 0;
}

const struct tk_call *tk_unit_find(struct tk_unit *unit, uint64_t address) {
    const struct tk_address_range *function = tk_ranges_find(&unit->functions, address);
    if (!function)
        return NULL;
    if (!call_at(unit, function->value)->expanded)
        expand(unit, (uint32_t)function->value);
    struct tk_call *call = call_at(unit, function->value);
    for (uint32_t callee; (callee = find_callee(unit, call, address));)
        call = call_at(unit, callee);
    return call;
}

uint64_t tk_unit_function_start(const struct tk_unit *unit, const struct tk_call *function) {
    struct range_walk walk = {.entry = tk_call_entry(unit, function)};
    return next_range(unit, &walk) ? walk.begin : 0;
}

void tk_unit_free(struct tk_unit *unit) {
    tk_array_free(&unit->callee_ranges);
    tk_array_free(&unit->functions);
    tk_array_free(&unit->calls);
    tk_walker_free(&unit->walker);
    tk_lines_free(&unit->lines);
    if (unit->split)
        tk_sections_free(unit->split);
    free(unit->split);
}
