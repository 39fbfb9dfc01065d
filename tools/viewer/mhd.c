#include "tools/viewer/mhd.h"

#include "base/log.h"

#include <dlfcn.h>

struct tk_mhd tk_mhd;

#define FIND(name) found = found && (*(void **)&tk_mhd.name = dlsym(library, "MHD_" #name));

bool tk_mhd_load(tracekit_error *error) {
    void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY | RTLD_LOCAL);
    bool found = library != NULL;
    TK_MHD_FUNCTIONS(FIND)
    return found ||
           tk_fail(error, "the viewer needs libmicrohttpd (on Debian, libmicrohttpd12): %s",
                   dlerror());
}
