#include "sampler/stacks/libraries.h"

#include "format/sample_records.h"
#include "runtime/emit.h"
#include "sampler/handler/machine.h"
#include "sampler/stacks/modules.h"

#include <dlfcn.h>

#define QUOTE(text) #text
#define EXPAND_AND_QUOTE(text) QUOTE(text)

struct tk_libraries tk_libraries;

static bool load_libunwind(void) {
    void *library = tk_load_library(TK_LIBUNWIND_FILE);
    int missing = !library;
    if (library) {
#define FIND(name) \
    missing += !(tk_libraries.name = dlsym(library, EXPAND_AND_QUOTE(UNW_OBJ(name))));
        TK_LIBUNWIND_FUNCTIONS(FIND)
#undef FIND
    }
    if (missing)
        dlerror(); /* the host must not find our error */
    return !missing;
}

void tk_libraries_load(void) {
    if (!tk_libraries.loaded) {
        pthread_mutex_lock(&tk_loader_use);
        tk_libraries.has_libdw = tk_libdw_load();
        tk_libraries.has_libunwind = load_libunwind();
        tk_libraries.loaded = true;
        pthread_mutex_unlock(&tk_loader_use);
    }
    if (!tk_libraries.has_libdw)
        tk_set_property(
            TK_LIMIT_UNWINDING,
            "libdw.so.1 could not be loaded, so stacks were slow to take or guessed; install libdw1 "
            "(elfutils), and do not link with -static.");
    else if (!tk_libraries.has_libunwind)
        tk_set_property(TK_LIMIT_UNWINDING,
                        TK_LIBUNWIND_FILE " is not installed, so a few stacks may be cut; install "
                                          "libunwind8.");
}
