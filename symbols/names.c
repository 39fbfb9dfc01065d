#include "symbols/names.h"

#include "base/array.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or the header declares it again, differently */
#include <libiberty/demangle.h>

static bool is_clone_suffix(const char *text) {
    static const char *const suffixes[] = {"cold", "isra",       "constprop", "part",  "lto_priv",
                                           "llvm", "localalias", "__uniq",    "__part"};
    size_t length = strcspn(text, ".@");
    if (length && strspn(text, "0123456789") == length)
        return true;
    for (size_t i = 0; i < TK_LENGTH(suffixes); i++)
        if (strlen(suffixes[i]) == length && memcmp(text, suffixes[i], length) == 0)
            return true;
    return false;
}

static size_t length_without_suffixes(const char *name) {
    size_t length = strcspn(name, "@");
    for (size_t at = 1; at < length; at++)
        if (name[at] == '.' && is_clone_suffix(name + at + 1))
            return at;
    return length;
}

const char *tk_source_name(struct tk_arena *arena, const char *linker_name) {
    const char *bare = linker_name;
    size_t length = length_without_suffixes(linker_name);
    if (linker_name[length])
        bare = tk_arena_copy(arena, linker_name, length);
    if (!bare || !tk_is_mangled(bare))
        return bare;
    char *demangled = cplus_demangle_v3(bare, DMGL_PARAMS | DMGL_ANSI);
    const char *name = demangled ? tk_arena_copy(arena, demangled, strlen(demangled)) : bare;
    free(demangled);
    return name;
}
