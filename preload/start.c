/* Finding the real allocator, and starting to record before any library's constructor allocates. */
#include "preload/hooks.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <tracekit/control.h>
#include <unistd.h>

struct tk_allocator tk_next;
__thread struct tk_hook_thread tk_hook;
uintptr_t tk_loader_begin, tk_loader_size;

#define NEXT(name) ((__typeof__(tk_next.name))dlsym(RTLD_NEXT, #name))

/* Making a thread allocates, so the first call comes while there is only one. */
bool tk_find_allocator(void) {
    if (tk_hook.depth)
        return false;
    tk_hook.depth++;
    tk_next.free = NEXT(free);
    tk_next.calloc = NEXT(calloc);
    tk_next.realloc = NEXT(realloc);
    tk_next.reallocarray = NEXT(reallocarray);
    tk_next.posix_memalign = NEXT(posix_memalign);
    tk_next.aligned_alloc = NEXT(aligned_alloc);
    tk_next.memalign = NEXT(memalign);
    tk_next.valloc = NEXT(valloc);
    tk_next.pvalloc = NEXT(pvalloc);
    __atomic_store_n(&tk_next.malloc, NEXT(malloc), __ATOMIC_RELEASE);
    tk_hook.depth--;
    return true;
}

static int find_loader(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    if (module->dlpi_addr != _r_debug.r_ldbase)
        return 0;
    tk_loader_begin = module->dlpi_addr;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD)
            tk_loader_size = part->p_vaddr + part->p_memsz;
    return 1;
}

/* A malloc in the executable comes before any preloaded one. It is looked for, not called, since
 * its constructors have not run. An executable that only takes malloc's address has a stub for it,
 * whose symbol is undefined. */
static bool program_has_own_malloc(void) {
    Dl_info first, ours;
    void *found = NULL;
    if (!dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, &found, RTLD_DL_SYMENT) || !found ||
        !dladdr(&tk_next, &ours))
        return false;
    const ElfW(Sym) *symbol = found;
    return first.dli_fbase != ours.dli_fbase && symbol->st_shndx != SHN_UNDEF;
}

__attribute__((constructor)) static void start(void) {
    static bool started;
    /* The environment is the sign that libc has been initialised. */
    if (started || !environ)
        return;
    started = true;
    tk_find_operators();
    dl_iterate_phdr(find_loader, NULL);
    bool unreachable = program_has_own_malloc();
    tracekit_start_from_environment();
    if (unreachable)
        tracekit_heap_unreachable();
}

/* A preloaded library's constructor runs after those of the program's own libraries. But each
 * library's start-up code first calls this function, gprof's, if anything defines it. That is a
 * safe place to start from, as the inside of a first malloc is not. */
EXPORTED void __gmon_start__(void) {
    start();
}
