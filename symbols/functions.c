#include "symbols/functions.h"

#include "symbols/names.h"

#include <string.h>

enum { MAX_REFERENCES = 8, MAX_NESTED_FUNCTIONS = 8 };

static struct tk_function_name name_function(struct tk_function_names *names, Dwarf_Die entry,
                                             unsigned nesting);

/* Entries have no link to their parents, so the way to one is found from the top, with an index for
 * each scope on the way. */
static const struct tk_address_ranges *inner_scopes(struct tk_function_names *names,
                                                    Dwarf_Die *scope) {
    uint64_t known = tk_map_get(&names->scope_indexes, (uintptr_t)scope->addr);
    if (known)
        return &names->scopes.items[known - 1];
    if (!tk_extend(&names->scopes, names->scopes.count + 1))
        return NULL;
    struct tk_address_ranges *inner = &tk_last(&names->scopes);
    Dwarf_Die child;
    TK_EACH_CHILD (&child, scope) {
        uint64_t offset = tk_dw.dwarf_dieoffset(&child);
        if (inner->count && tk_last(inner).end == UINT64_MAX)
            tk_last(inner).end = offset;
        if (tk_dw.dwarf_haschildren(&child) > 0)
            tk_ranges_add(inner, offset + 1, UINT64_MAX, offset);
    }
    tk_ranges_sort(inner);
    tk_map_put(&names->scope_indexes, (uintptr_t)scope->addr, names->scopes.count);
    return inner;
}

/* Moves `scope` to the child that has `entry` inside it. False when `entry` is a child itself. */
static bool step_toward(struct tk_function_names *names, Dwarf_Die *scope, Dwarf_Die *entry) {
    const struct tk_address_ranges *inner = inner_scopes(names, scope);
    const struct tk_address_range *found =
        inner ? tk_ranges_find(inner, tk_dw.dwarf_dieoffset(entry)) : NULL;
    return found && tk_dw.dwarf_offdie(tk_dw.dwarf_cu_getdwarf(entry->cu), found->value, scope);
}

static bool is_c(Dwarf_Die *unit) {
    uint64_t language = tk_entry_number(unit, DW_AT_language, 0);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

static const char *join(struct tk_function_names *names, const char *outer, const char *inner) {
    const char *joined = *outer ? tk_arena_format(&names->arena, "%s::%s", outer, inner) : NULL;
    return joined ? joined : inner;
}

/* gcc gives no linker name to a function that cannot be linked to, such as a lambda, whose own name
 * is only "operator()". */
static const char *qualify(struct tk_function_names *names, Dwarf_Die *entry, const char *name,
                           unsigned nesting) {
    Dwarf_Die scope;
    if (!tk_dw.dwarf_diecu(entry, &scope, NULL, NULL) || is_c(&scope))
        return name;
    const char *path = "", *unnamed = strncmp(name, "operator()", 10) ? "{unnamed}" : "{lambda}";
    for (int depth = 0; depth < TK_MAX_ENTRY_DEPTH && step_toward(names, &scope, entry); depth++) {
        const char *part = tk_entry_text(names->pager, &scope, DW_AT_name);
        switch (tk_dw.dwarf_tag(&scope)) {
        case DW_TAG_subprogram:
            if (nesting < MAX_NESTED_FUNCTIONS)
                path = name_function(names, scope, nesting + 1).text;
            break;
        case DW_TAG_namespace:
            path = join(names, path, part ? part : "(anonymous namespace)");
            break;
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
            path = join(names, path, part ? part : unnamed);
            break;
        default:
            break;
        }
    }
    return join(names, path, name);
}

static const char *linker_name_of(struct tk_function_names *names, Dwarf_Die *entry) {
    const char *name = tk_entry_text(names->pager, entry, DW_AT_linkage_name);
    return name ? name : tk_entry_text(names->pager, entry, DW_AT_MIPS_linkage_name);
}

static struct tk_function_name read_name(struct tk_function_names *names, Dwarf_Die entry,
                                         unsigned nesting) {
    const char *plain = NULL, *linker = NULL;
    uint32_t line = 0;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        linker = linker ? linker : linker_name_of(names, &entry);
        plain = plain ? plain : tk_entry_text(names->pager, &entry, DW_AT_name);
        line = line ? line : (uint32_t)tk_entry_number(&entry, DW_AT_decl_line, 0);
        if (!tk_entry_follow(names->pager, &entry, DW_AT_abstract_origin) &&
            !tk_entry_follow(names->pager, &entry, DW_AT_specification))
            break;
    }
    const char *text = linker ? tk_source_name(&names->arena, linker) : NULL;
    if (text && tk_is_mangled(linker) && !tk_is_mangled(text))
        return (struct tk_function_name){text, line, true};
    if (plain)
        text = qualify(names, &entry, plain, nesting);
    return (struct tk_function_name){text ? text : "", line, false};
}

static struct tk_function_name name_function(struct tk_function_names *names, Dwarf_Die entry,
                                             unsigned nesting) {
    uintptr_t key = (uintptr_t)entry.addr;
    struct tk_function_name *known = (struct tk_function_name *)tk_map_get(&names->names, key);
    if (known)
        return *known;
    struct tk_function_name name = read_name(names, entry, nesting);
    known = tk_arena_copy(&names->arena, &name, sizeof name);
    if (known)
        tk_map_put(&names->names, key, (uintptr_t)known);
    return name;
}

struct tk_function_name tk_function_name(struct tk_function_names *names, Dwarf_Die entry) {
    /* All the calls of one inlined function then share a place in the cache. */
    if (tk_dw.dwarf_tag(&entry) == DW_TAG_inlined_subroutine)
        tk_entry_follow(names->pager, &entry, DW_AT_abstract_origin);
    return name_function(names, entry, 0);
}

void tk_function_names_free(struct tk_function_names *names) {
    TK_EACH (inner, &names->scopes) {
        tk_array_free(inner);
    }
    tk_array_free(&names->scopes);
    tk_map_free(&names->scope_indexes);
    tk_map_free(&names->names);
    tk_arena_free(&names->arena);
}
