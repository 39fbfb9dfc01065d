#include "subject.h"

#include "base/text.h"

#include <stdio.h>

void need_programs(const char *names) {
    if (run("for name in %s; do command -v $name || exit 1; done", names).status) {
        char reason[200];
        snprintf(reason, sizeof reason, "it needs %s", names);
        skip_test(reason);
    }
}

void build_subject(const char *compiler, const char *flags) {
    need_programs(compiler);
    run_ok("cp '" SOURCE_DIR "'/tests/symbols/subject/* . && "
           "%s -O2 -fno-exceptions %s -c main.cpp shapes.cpp plain.c -w && "
           "%s -O2 %s main.o shapes.o plain.o -o subject -Wl,--build-id -w",
           compiler, flags, compiler, flags);
}

struct extent find_symbol(const char *file, const char *part) {
    char *line = run_ok("nm -S --defined-only %s | grep -F -m 1 -e '%s'", file, part);
    uint64_t address = strtoull(line, &line, 16);
    return (struct extent){address, strtoull(line, NULL, 16)};
}

char *build_id_of(const char *file) {
    return run_ok("readelf -n %s | sed -n 's/.*Build ID: //p' | tr -d '\\n'", file);
}

const char *function_at(struct tk_symbolizer *symbolizer, uint64_t address) {
    ck_assert_ptr_nonnull(symbolizer);
    struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
    uint32_t count = tk_symbolizer_resolve(symbolizer, address, levels);
    return count ? levels[count - 1].function : "";
}

bool has_chain(struct tk_symbolizer *symbolizer, struct extent extent, const char *chain) {
    ck_assert_ptr_nonnull(symbolizer);
    struct tk_buffer text = {0};
    bool found = false;
    for (uint64_t at = 0; at < extent.size && !found; at++) {
        struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
        uint32_t count = tk_symbolizer_resolve(symbolizer, extent.address + at, levels);
        text.count = 0;
        for (uint32_t i = 0; i < count; i++)
            tk_put_format(&text, "%s%s", i ? " < " : "", levels[i].function);
        found = strcmp(tk_buffer_text(&text), chain) == 0;
    }
    tk_array_free(&text);
    return found;
}
