#include "symbols/plt.h"

#include "base/map.h"

static void load_stubs(struct tk_plt *plt, const struct tk_elf_file *file, struct tk_buffer *code) {
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < TK_LENGTH(names); i++) {
        const Elf64_Shdr *section = tk_elf_section(file, names[i]);
        if (!tk_elf_copy(file, section, code))
            continue;
        tk_ranges_add(&plt->stubs, section->sh_addr, section->sh_addr + section->sh_size, 0);
        tk_plt_decode(&plt->stubs, section, code->items);
    }
    tk_ranges_sort(&plt->stubs);
}

static void load_slots(struct tk_plt *plt, const struct tk_elf_file *file, const char *name,
                       struct tk_map *wanted) {
    /* A large program has millions of other relocations, so they pass through a small buffer. */
    enum { BATCH = 256 };
    Elf64_Rela batch[BATCH];
    const Elf64_Shdr *section = tk_elf_section(file, name);
    size_t total = section ? section->sh_size / sizeof *batch : 0;
    /* Backwards, because linkers put the relocations that name no symbol first. */
    while (total && wanted->count) {
        size_t count = TK_MIN(total, BATCH);
        total -= count;
        if (!tk_elf_read(file, batch, count * sizeof *batch,
                         section->sh_offset + total * sizeof *batch))
            return;
        for (size_t i = 0; i < count; i++)
            if (tk_map_remove(wanted, batch[i].r_offset) && !tk_push(&plt->slots, batch[i]))
                return;
    }
}

static int by_address(const void *a, const void *b) {
    return TK_COMPARE(((const Elf64_Rela *)a)->r_offset, ((const Elf64_Rela *)b)->r_offset);
}

void tk_plt_load(struct tk_plt *plt, const struct tk_elf_file *file) {
    if (!file->elf || tk_dw.elf64_getehdr(file->elf)->e_machine != tk_plt_machine)
        return;
    struct tk_buffer code = {0};
    load_stubs(plt, file, &code);
    tk_array_free(&code);

    struct tk_map wanted = {0};
    TK_EACH (stub, &plt->stubs) {
        if (stub->value)
            tk_map_put(&wanted, stub->value, 1);
    }
    load_slots(plt, file, ".rela.plt", &wanted);
    load_slots(plt, file, ".rela.dyn", &wanted);
    tk_map_free(&wanted);
    tk_sort(&plt->slots, by_address);
}

const char *tk_plt_find(const struct tk_plt *plt, uint64_t address, struct tk_symtab *dynamic,
                        struct tk_symtab *all) {
    const struct tk_address_range *stub = tk_ranges_find(&plt->stubs, address);
    if (!stub)
        return NULL;
    Elf64_Rela key = {.r_offset = stub->value};
    const Elf64_Rela *slot =
        plt->slots.count ? bsearch(&key, plt->slots.items, plt->slots.count, sizeof key, by_address)
                         : NULL;
    if (!slot)
        return "";
    if (ELF64_R_SYM(slot->r_info))
        return tk_symtab_name(dynamic, ELF64_R_SYM(slot->r_info));
    /* An indirect function of the module's own: the addend is its resolver, which has its name. */
    const char *name = tk_symtab_find(dynamic, (uint64_t)slot->r_addend);
    name = name ? name : tk_symtab_find(all, (uint64_t)slot->r_addend);
    return name ? name : "";
}

void tk_plt_free(struct tk_plt *plt) {
    tk_array_free(&plt->stubs);
    tk_array_free(&plt->slots);
}
