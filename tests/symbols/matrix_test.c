/* Every address of a program, however it was built, is named as llvm-symbolizer names it. */
#include "subject.h"

#include "symbols/pager.h"

#include <inttypes.h>
#include <jansson.h>

static const struct build {
    const char *compiler, *flags;
    const char *programs; /* that it also needs */
    const char *then;     /* changes the files once llvm-symbolizer has seen them */
} builds[] = {
    {"gcc", "-gdwarf-5"},
    {"gcc", "-gdwarf-4"},
    {"gcc", "-gdwarf-3 -no-pie"},
    {"gcc", "-g -O0"},
    {"gcc", "-g1"},
    {"gcc", "-g -gdwarf64"},
    {"gcc", "-g -gz"},
    {"gcc", "-g -flto"},
    {"gcc", "-gdwarf-4 -flto"},
    {"gcc", "-g -fdebug-types-section"},

    {"gcc", "-g", "dwz", "cp subject twin && dwz -m shared.debug subject twin"},
    {"gcc", "-g", "objcopy",
     "objcopy --only-keep-debug subject subject.dbg && "
     "objcopy --strip-all --add-gnu-debuglink=subject.dbg subject"},
    {"clang", "-gdwarf-5"},
    {"clang", "-gdwarf-4"},
    {"clang", "-g -ffunction-sections -fuse-ld=lld", "ld.lld"},
    {"clang", "-g -flto -fuse-ld=lld", "ld.lld"},
    {"clang", "-g -flto=thin -fuse-ld=lld", "ld.lld"},
    {"clang", "-gline-tables-only"},
    {"clang", "-gdwarf-5 -gsplit-dwarf"},
    {"clang", "-gdwarf-4 -gsplit-dwarf"},
    {"clang", "-gdwarf-5 -gsplit-dwarf", "llvm-dwp",
     "llvm-dwp -e subject -o subject.dwp && rm *.dwo"},
};

static const char *text_of(const json_t *level, const char *key) {
    return json_string_value(json_object_get(level, key));
}

/* Three differences are meant: llvm-symbolizer takes any alias, keeps a clone's suffix, and leaves
 * a name that has no mangled form without its scopes. */
static bool same_function(const char *ours, const char *theirs) {
    size_t size = strcspn(theirs, "."), our_size = strlen(ours);
    if (strcmp(theirs, "__library_internal") == 0 && strcmp(ours, "friendly") == 0)
        return true;
    const char *clone = strstr(theirs, " [clone");
    size = clone ? (size_t)(clone - theirs) : size;
    return size <= our_size && memcmp(ours + our_size - size, theirs, size) == 0 &&
           (size == our_size || ours[our_size - size - 1] == ':');
}

static const char *without_dot(const char *path) {
    const char *dot = strstr(path, "/./");
    return dot ? dot + 2 : strrchr(path, '/');
}

/* Returns the depth of the chain. */
static size_t compare(struct tk_symbolizer *symbolizer, const json_t *answer, const json_t *names) {
    const json_t *expected = json_object_get(answer, "Symbol");
    uint64_t address = strtoull(text_of(answer, "Address"), NULL, 16);
    struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
    uint32_t count = tk_symbolizer_resolve(symbolizer, address, levels);
    ck_assert_msg(count == json_array_size(expected), "%" PRIx64 ": %u levels for %s", address,
                  count, json_dumps(expected, 0));
    for (uint32_t i = 0; i < count; i++) {
        const json_t *level = json_array_get(expected, i);
        const char *name = text_of(names, text_of(level, "FunctionName"));
        json_int_t line = json_integer_value(json_object_get(level, "Line"));
        bool same_file = !line || (*levels[i].file == '/' &&
                                   strcmp(without_dot(levels[i].file),
                                          without_dot(text_of(level, "FileName"))) == 0);
        ck_assert_msg(same_function(levels[i].function, name) && levels[i].line == line &&
                          same_file,
                      "%" PRIx64 ": %s at %s:%u for %s", address, levels[i].function,
                      levels[i].file, levels[i].line, json_dumps(level, 0));
    }
    return count;
}

/* From mangled names to binutils' spelling, which differs a little from LLVM's. */
static json_t *demangled_names(void) {
    char *text =
        run_ok("grep -o '\"FunctionName\":\"[^\"]*\"' answers | cut -d: -f2- | sort -u >names;"
               "printf '{'; c++filt -i <names | paste -d: names - | paste -sd,; printf '}'");
    json_t *names = json_loads(text, 0, NULL);
    ck_assert_ptr_nonnull(names);
    return names;
}

START_TEST(every_address_is_named_as_llvm_symbolizer_names_it) {
    const struct build *build = &builds[_i];
    need_programs("llvm-symbolizer c++filt");
    need_programs(build->programs ? build->programs : "");
    build_subject(build->compiler, build->flags);
    run_ok(
        "nm -S --defined-only subject | while read address size type name; do"
        "  case $type$name in [tTW]_Z6unused*) ;; [tTW]?*) seq $((0x$address)) $((0x$address + 0x$size - 1));; esac;"
        "done | llvm-symbolizer --no-demangle --output-style=JSON --obj=subject >answers");
    if (build->then)
        run_ok("%s", build->then);
    json_t *names = demangled_names();
    json_t *answers = json_loads(run_ok("printf '['; paste -sd, answers; printf ']'"), 0, NULL);
    ck_assert_uint_gt(json_array_size(answers), 200);

    for (int paged = 0; paged < 2; paged++) {
        tk_paged_section_size = paged ? 1 : SIZE_MAX;
        struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id_of("subject"));
        ck_assert_ptr_nonnull(symbolizer);
        size_t deepest = 0;
        for (size_t i = 0; i < json_array_size(answers); i++) {
            size_t depth = compare(symbolizer, json_array_get(answers, i), names);
            deepest = TK_MAX(deepest, depth);
        }
        ck_assert_uint_ge(deepest, 3);
        tk_symbolizer_close(symbolizer);
    }
    json_decref(answers);
    json_decref(names);
}

/* llvm-symbolizer 14 misreads these, so a plain build of the same code stands in for it. */
static const struct build misread_builds[] = {
    {"gcc", "-gdwarf-5 -gsplit-dwarf"},
    {"gcc", "-gdwarf-4 -gsplit-dwarf"},
    {"gcc", "-gdwarf-4 -gsplit-dwarf", "dwp", "dwp -e subject && rm *.dwo"},
    {"gcc", "-g -ffunction-sections -Wl,--gc-sections"},
    {"clang", "-g -ffunction-sections -Wl,--gc-sections -fuse-ld=lld", "ld.lld"},
};

START_TEST(split_and_collected_builds_read_as_plain_ones_do) {
    const struct build *build = &misread_builds[_i];
    need_programs(build->programs ? build->programs : "");
    build_subject(build->compiler, "-g");
    run_ok("mv subject plain");
    build_subject(build->compiler, build->flags);
    run_ok("%s", build->then ? build->then : "");
    struct tk_symbolizer *symbolizers[] = {tk_symbolizer_open("plain", ""),
                                           tk_symbolizer_open("subject", "")};
    const char *const functions[] = {" T main", "areaEff",  "6shared",
                                     "6cloned", "friendly", "plain_c"};
    for (size_t i = 0; i < TK_LENGTH(functions); i++) {
        struct extent extents[] = {find_symbol("plain", functions[i]),
                                   find_symbol("subject", functions[i])};
        for (uint64_t at = 0; at < extents[0].size; at++) {
            struct tk_symbol_level expected[TK_MAX_INLINE_DEPTH], levels[TK_MAX_INLINE_DEPTH];
            uint32_t count =
                tk_symbolizer_resolve(symbolizers[0], extents[0].address + at, expected);
            ck_assert_uint_eq(
                tk_symbolizer_resolve(symbolizers[1], extents[1].address + at, levels), count);
            for (uint32_t level = 0; level < count; level++) {
                ck_assert_str_eq(levels[level].function, expected[level].function);
                ck_assert_str_eq(levels[level].file, expected[level].file);
                ck_assert_uint_eq(levels[level].line, expected[level].line);
                ck_assert_uint_eq(levels[level].function_line, expected[level].function_line);
            }
        }
    }
    tk_symbolizer_close(symbolizers[0]);
    tk_symbolizer_close(symbolizers[1]);
}

START_TEST(functions_without_linker_names_keep_their_scopes) {
    build_subject("gcc", "-g");
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", "");
    ck_assert(has_chain(
        symbolizer, find_symbol("subject", "6cloned"),
        "(anonymous namespace)::Hidden::twice < (anonymous namespace)::cloned(int, int)"));
    ck_assert(has_chain(
        symbolizer, find_symbol("subject", "4callIZ4mainEUliE0_"),
        "main::{lambda}::operator() < int (anonymous namespace)::call<main::{lambda(int)#2}>(main::{lambda(int)#2})"));
    tk_symbolizer_close(symbolizer);
}

START_TEST(a_function_has_the_line_of_its_definition) {
    build_subject(_i ? "clang" : "gcc", "-g");
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", "");
    struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
    uint32_t count =
        tk_symbolizer_resolve(symbolizer, find_symbol("subject", "areaEff").address, levels);
    ck_assert_str_eq(levels[count - 1].function, "geometry::area(float, float)");
    ck_assert_uint_eq(levels[count - 1].function_line,
                      strtoul(run_ok("grep -n 'area(float width' shapes.cpp"), NULL, 10));
    tk_symbolizer_close(symbolizer);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_address_is_named_as_llvm_symbolizer_names_it, 0,
                        TK_LENGTH(builds));
    tcase_add_loop_test(tests, split_and_collected_builds_read_as_plain_ones_do, 0,
                        TK_LENGTH(misread_builds));
    tcase_add_test(tests, functions_without_linker_names_keep_their_scopes);
    tcase_add_loop_test(tests, a_function_has_the_line_of_its_definition, 0, 2);
}
