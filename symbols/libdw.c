#include "symbols/libdw.h"

#include "symbols/imports.h"

#include <dlfcn.h>
#include <pthread.h>

struct tk_libdw tk_dw;
__thread jmp_buf *tk_libdw_landing;
static bool loaded;

void *tk_load_library(const char *name) {
    /* In a program linked with -static, a library would bring a second C library and heap. */
    return dlsym(RTLD_DEFAULT, "malloc") ? dlopen(name, RTLD_LAZY | RTLD_LOCAL) : NULL;
}

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function)
    __attribute__((noreturn));

/* libdw asserts that some of its allocations succeed. Where the call is the host's own, it fails as
 * before. */
static void fail_assertion(const char *condition, const char *file, unsigned line,
                           const char *function) {
    if (tk_libdw_landing)
        tk_libdw_escape();
    __assert_fail(condition, file, line, function);
}

static void load(void) {
    /* libelf comes with it, and is found through the same handle. */
    void *library = tk_load_library("libdw.so.1");
    int missing = 0;
    if (library) {
#define FIND(name) missing += !(tk_dw.name = (__typeof__(name) *)dlsym(library, #name));
        TK_LIBDW_FUNCTIONS(FIND)
#undef FIND
    }
    loaded = library && !missing && tk_dw.elf_version(EV_CURRENT) != EV_NONE;
    if (loaded)
        tk_redirect_import(library, "__assert_fail", (void *)fail_assertion);
    else
        dlerror(); /* the host must not find our error */
}

bool tk_libdw_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}

void tk_libdw_escape(void) {
    longjmp(*tk_libdw_landing, 1);
}
