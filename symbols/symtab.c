#include "symbols/symtab.h"

static void note_code_ends(struct tk_symtab *table, Elf *elf) {
    size_t index = 1;
    for (Elf_Scn *section = NULL; (section = tk_dw.elf_nextscn(elf, section)); index++) {
        const Elf64_Shdr *header = tk_dw.elf64_getshdr(section);
        if (header && (header->sh_flags & SHF_EXECINSTR) && tk_extend(&table->code_ends, index + 1))
            table->code_ends.items[index] = header->sh_addr + header->sh_size;
    }
}

bool tk_symtab_load(struct tk_symtab *table, const struct tk_elf_file *file, const char *section) {
    const Elf64_Shdr *symbols = tk_elf_section(file, section);
    if (!symbols)
        return false;
    const Elf64_Shdr *names = tk_dw.elf64_getshdr(tk_dw.elf_getscn(file->elf, symbols->sh_link));
    if (!tk_elf_copy(file, symbols, &table->symbols) || !tk_elf_copy(file, names, &table->names)) {
        tk_symtab_free(table);
        return false;
    }
    table->whole = symbols->sh_type == SHT_SYMTAB;
    note_code_ends(table, file->elf);
    return true;
}

static size_t symbol_count(const struct tk_symtab *table) {
    return table->symbols.count / sizeof(Elf64_Sym);
}

static const Elf64_Sym *symbol_at(const struct tk_symtab *table, uint64_t index) {
    return (const Elf64_Sym *)table->symbols.items + index;
}

const char *tk_symtab_name(const struct tk_symtab *table, uint64_t index) {
    if (index >= symbol_count(table) || symbol_at(table, index)->st_name >= table->names.count)
        return "";
    return (const char *)table->names.items + symbol_at(table, index)->st_name;
}

static uint64_t code_end(const struct tk_symtab *table, const Elf64_Sym *symbol) {
    return symbol->st_shndx < table->code_ends.count ? table->code_ends.items[symbol->st_shndx] : 0;
}

static bool is_function(const struct tk_symtab *table, size_t index) {
    const Elf64_Sym *symbol = symbol_at(table, index);
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_value >= code_end(table, symbol) || !symbol->st_name)
        return false;
    /* Assembly functions often have no type. Nor do local labels and Arm's "$x" marks. */
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && (symbol->st_size || ELF64_ST_BIND(symbol->st_info) != STB_LOCAL));
}

/* Lower is friendlier: "malloc" before "__libc_malloc", and before the outdated "cfree@GLIBC_2.2.5"
 * comes "free". */
static uint64_t awkwardness(const struct tk_symtab *table, uint64_t index) {
    const Elf64_Sym *symbol = symbol_at(table, index);
    const char *name = tk_symtab_name(table, index), *version = strchr(name, '@');
    uint64_t rank = !symbol->st_size;
    rank = rank << 1 | (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC);
    rank = rank << 1 | (version && version[1] != '@');
    rank = rank << 8 | (strspn(name, "_") & 0xff);
    rank = rank << 1 | (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL);
    return rank << 32 | (uint32_t)strcspn(name, "@");
}

static void keep_friendliest_aliases(struct tk_symtab *table) {
    struct tk_address_range *functions = table->functions.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->functions.count; i++) {
        if (!kept || functions[kept - 1].begin != functions[i].begin)
            functions[kept++] = functions[i];
        else if (awkwardness(table, functions[i].value) <
                 awkwardness(table, functions[kept - 1].value))
            functions[kept - 1] = functions[i];
    }
    table->functions.count = kept;
}

static void build_index(struct tk_symtab *table) {
    struct tk_address_ranges *functions = &table->functions;
    for (size_t i = 0; i < symbol_count(table); i++) {
        const Elf64_Sym *symbol = symbol_at(table, i);
        if (is_function(table, i))
            tk_ranges_add(functions, symbol->st_value,
                          symbol->st_value + TK_MAX(symbol->st_size, 1), i);
    }
    tk_ranges_sort(functions);
    keep_friendliest_aliases(table);
    /* A symbol with no size runs up to the next one, where the table is known to have them all. */
    for (size_t i = 0; i < functions->count && table->whole; i++) {
        struct tk_address_range *function = &functions->items[i];
        const Elf64_Sym *symbol = symbol_at(table, function->value);
        uint64_t next = i + 1 < functions->count ? function[1].begin : UINT64_MAX;
        if (!symbol->st_size) {
            function->end = TK_MIN(next, code_end(table, symbol));
            function->reach = TK_MAX(function->reach, function->end);
        }
    }
}

const char *tk_symtab_find(struct tk_symtab *table, uint64_t address) {
    if (!table->indexed)
        build_index(table);
    table->indexed = true;
    const struct tk_address_range *function = tk_ranges_find(&table->functions, address);
    return function ? tk_symtab_name(table, function->value) : NULL;
}

void tk_symtab_free(struct tk_symtab *table) {
    tk_array_free(&table->symbols);
    tk_array_free(&table->names);
    tk_array_free(&table->code_ends);
    tk_array_free(&table->functions);
    *table = (struct tk_symtab){0};
}
