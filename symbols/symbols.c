#include "symbols/symbols.h"

#include "symbols/bounds.h"
#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/plt.h"
#include "symbols/search.h"

#include <inttypes.h>

struct tk_symbolizer {
    struct tk_debug_info debug;
    struct tk_symtab symbols, dynamic_symbols;
    struct tk_plt plt;
    struct tk_function_bounds bounds;
    const char *file_name;
    struct tk_map source_names; /* by the address of the linker name */
    struct tk_map made_names;   /* by the address of a stub's target's name, or of a function */
    struct tk_arena arena;
};

static bool is_build_id(const char *text) {
    size_t length = strspn(text, "0123456789abcdef");
    return !text[length] && length <= 2 * TK_MAX_BUILD_ID;
}

/* `module` may be closed, when only its debug file is on this machine. */
static bool load(struct tk_symbolizer *symbolizer, const struct tk_elf_file *module,
                 const char *path, const char *build_id) {
    struct tk_elf_file separate = {0};
    symbolizer->file_name = tk_arena_format(&symbolizer->arena, "%s", basename(path));
    if (!symbolizer->file_name)
        return false;
    if (!tk_elf_section(module, ".debug_info") &&
        tk_find_debug_file(&separate, module, path, build_id))
        tk_debug_info_load(&symbolizer->debug, &separate, path);
    else
        tk_debug_info_load(&symbolizer->debug, module, path);

    if (!tk_symtab_load(&symbolizer->symbols, module, ".symtab") &&
        !tk_symtab_load(&symbolizer->symbols, &separate, ".symtab"))
        tk_bounds_load(&symbolizer->bounds, module);
    tk_symtab_load(&symbolizer->dynamic_symbols, module, ".dynsym");
    tk_plt_load(&symbolizer->plt, module);

    bool usable =
        (module->elf || separate.elf) && !tk_elf_changed(module) && !tk_elf_changed(&separate);
    tk_elf_close(&separate);
    return usable;
}

struct tk_symbolizer *tk_symbolizer_open(const char *path, const char *build_id) {
    if (!is_build_id(build_id) || !tk_libdw_load())
        return NULL;
    struct tk_symbolizer *symbolizer = calloc(1, sizeof *symbolizer);
    if (!symbolizer)
        return NULL;
    struct tk_elf_file module;
    if (tk_find_module(&module, path, build_id))
        build_id = module.build_id;
    bool loaded = load(symbolizer, &module, path, build_id);
    tk_elf_close(&module);
    if (loaded)
        return symbolizer;
    tk_symbolizer_close(symbolizer);
    return NULL;
}

static const char *recall(const struct tk_map *names, uint64_t key) {
    return (const char *)tk_map_get(names, key);
}

static const char *remember(struct tk_map *names, uint64_t key, const char *name) {
    if (name)
        tk_map_put(names, key, (uintptr_t)name);
    return name;
}

static const char *source_name(struct tk_symbolizer *symbolizer, const char *linker_name) {
    const char *name = recall(&symbolizer->source_names, (uintptr_t)linker_name);
    return name ? name
                : remember(&symbolizer->source_names, (uintptr_t)linker_name,
                           tk_source_name(&symbolizer->arena, linker_name));
}

static const char *find_symbol(struct tk_symbolizer *symbolizer, uint64_t address) {
    const char *name = tk_symtab_find(&symbolizer->symbols, address);
    return name ? name : tk_symtab_find(&symbolizer->dynamic_symbols, address);
}

static const char *name_stub(struct tk_symbolizer *symbolizer, uint64_t address) {
    const char *target =
        tk_plt_find(&symbolizer->plt, address, &symbolizer->dynamic_symbols, &symbolizer->symbols);
    if (!target || !*target)
        return target ? ".plt" : NULL;
    const char *name = recall(&symbolizer->made_names, (uintptr_t)target);
    const char *source = name ? NULL : source_name(symbolizer, target);
    return source ? remember(&symbolizer->made_names, (uintptr_t)target,
                             tk_arena_format(&symbolizer->arena, "%s@plt", source))
                  : name;
}

/* All of a stripped function's addresses get one name, so that its samples add up. */
static const char *name_by_start(struct tk_symbolizer *symbolizer, uint64_t address) {
    uint64_t start = tk_bounds_find(&symbolizer->bounds, address);
    const char *name = recall(&symbolizer->made_names, start);
    if (name || !start)
        return name;
    return remember(
        &symbolizer->made_names, start,
        tk_arena_format(&symbolizer->arena, "%s+0x%" PRIx64, symbolizer->file_name, start));
}

/* The symbol table knows better than DWARF's plain name: it has the parameters of a
 * C++ function, and the public name of one that a library calls "__libc_malloc" inside. */
static const char *name_function(struct tk_symbolizer *symbolizer, uint64_t address,
                                 const char *plain_name) {
    const char *symbol = find_symbol(symbolizer, address);
    if (!symbol)
        return *plain_name ? plain_name : name_by_start(symbolizer, address);
    const char *name = source_name(symbolizer, symbol);
    return name && *plain_name && tk_is_mangled(name) ? plain_name : name;
}

uint32_t tk_symbolizer_resolve(struct tk_symbolizer *symbolizer, uint64_t address,
                               struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH]) {
    levels[0] = (struct tk_symbol_level){.function = name_stub(symbolizer, address), .file = ""};
    if (levels[0].function)
        return 1;
    levels[0].function = "";
    struct tk_debug_answer answer = tk_debug_info_find(&symbolizer->debug, address, levels);
    if (answer.demangled)
        return answer.count;
    struct tk_symbol_level *outermost = &levels[answer.count ? answer.count - 1 : 0];
    const char *name = name_function(
        symbolizer, answer.function_start ? answer.function_start : address, outermost->function);
    if (!name)
        return answer.count;
    outermost->function = name;
    return TK_MAX(answer.count, 1);
}

void tk_symbolizer_close(struct tk_symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    tk_debug_info_free(&symbolizer->debug);
    tk_symtab_free(&symbolizer->symbols);
    tk_symtab_free(&symbolizer->dynamic_symbols);
    tk_plt_free(&symbolizer->plt);
    tk_bounds_free(&symbolizer->bounds);
    tk_map_free(&symbolizer->source_names);
    tk_map_free(&symbolizer->made_names);
    tk_arena_free(&symbolizer->arena);
    free(symbolizer);
}
