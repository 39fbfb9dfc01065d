#include "symbols/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* glibc has already added the load address to those entries that are addresses. */
static ElfW(Addr) dynamic_entry(const struct link_map *map, ElfW(Sxword) tag) {
    const ElfW(Dyn) *entry = map->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
}

void tk_redirect_import(void *library, const char *name, void *function) {
    struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return;
    const ElfW(Rela) *calls = (const ElfW(Rela) *)dynamic_entry(map, DT_JMPREL);
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_entry(map, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(map, DT_STRTAB);
    size_t count = calls && symbols && names ? dynamic_entry(map, DT_PLTRELSZ) / sizeof *calls : 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name, name) != 0)
            continue;
        /* The page stays writable: it may also hold the library's own data. */
        ElfW(Addr) slot = map->l_addr + calls[i].r_offset, page = (ElfW(Addr))getpagesize();
        if (mprotect((void *)(slot / page * page), page, PROT_READ | PROT_WRITE) == 0)
            __atomic_store_n((void **)slot, function, __ATOMIC_RELAXED);
    }
}
