/* Finding the right file, making do with a poor one, and surviving a bad one. */
#include "subject.h"

#include "symbols/names.h"
#include "symbols/pager.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#define AREA "geometry::area(float)"
#define INLINED_IN_AREA                                                     \
    "geometry::Vector<float>::dot(geometry::Vector<float> const&) const < " \
    "geometry::Vector<float>::squared() const < " AREA

static struct extent area;
static char *build_id;

static void build(const char *flags) {
    build_subject("gcc", flags);
    area = find_symbol("subject", "_ZN8geometry4areaEf");
    build_id = build_id_of("subject");
}

static bool finds_inlines(const char *path) {
    struct tk_symbolizer *symbolizer = tk_symbolizer_open(path, build_id);
    bool found = symbolizer && has_chain(symbolizer, area, INLINED_IN_AREA);
    tk_symbolizer_close(symbolizer);
    return found;
}

START_TEST(parts_and_copies_have_their_function_s_name) {
    static const char *const names[][2] = {
        {"step.cold", "step"},
        {"step.isra.0.cold", "step"},
        {"step.constprop.12", "step"},
        {"step.part.0", "step"},
        {"step.lto_priv.0", "step"},
        {"step.llvm.123456", "step"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"_ZN5World4stepEf.cold", "World::step(float)"},
        {"_ZL4stepi.__uniq.1234", "step(int)"},
        {"main.main", "main.main"},
        {"runtime.partition", "runtime.partition"},
        {"_Znot_mangled", "_Znot_mangled"},
    };
    struct tk_arena arena = {0};
    for (size_t i = 0; i < TK_LENGTH(names); i++)
        ck_assert_str_eq(tk_source_name(&arena, names[i][0]), names[i][1]);
    tk_arena_free(&arena);
}

START_TEST(a_symbol_table_alone_gives_names) {
    build("");
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id);
    ck_assert_str_eq(function_at(symbolizer, area.address + area.size - 1), AREA);
    ck_assert_str_eq(function_at(symbolizer, find_symbol("subject", "areaEff.cold").address),
                     "geometry::area(float, float)");
    ck_assert_str_eq(function_at(symbolizer, find_symbol("subject", "__library_internal").address),
                     "friendly");
    ck_assert_str_eq(function_at(symbolizer, find_symbol("subject", " _init").address + 4),
                     "_init");
    ck_assert_str_eq(function_at(symbolizer, find_symbol("subject", "sink").address), "");
    ck_assert_str_eq(function_at(symbolizer, UINT64_MAX), "");
    tk_symbolizer_close(symbolizer);
}

START_TEST(a_stripped_function_is_named_by_its_start_and_not_by_its_neighbour) {
    build("-rdynamic");
    struct extent hidden = find_symbol("subject", "unexported");
    run_ok("strip subject");
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id);
    ck_assert_str_eq(function_at(symbolizer, area.address + 1), AREA);
    char expected[64];
    snprintf(expected, sizeof expected, "subject+0x%" PRIx64, hidden.address);
    for (uint64_t at = 0; at < hidden.size; at++)
        ck_assert_str_eq(function_at(symbolizer, hidden.address + at), expected);
    tk_symbolizer_close(symbolizer);
}

START_TEST(stubs_are_named_as_objdump_names_them) {
    static const char *const flags[] = {"", "-Wl,-z,now", "-fuse-ld=lld",
#ifdef __x86_64__
                                        "-fcf-protection -Wl,-z,ibtplt"
#else
                                        "-mbranch-protection=standard"
#endif
    };
    need_programs("objdump ld.lld");
    struct utsname system;
    if (uname(&system) != 0 || !strstr(run("gcc -dumpmachine").out, system.machine))
        skip_test("gcc builds for another architecture");
    build(flags[_i]);
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id);
    char *stubs =
        run_ok("objdump -d subject | sed -n 's/^\\([0-9a-f]*\\) <\\(.*@plt\\)>:/\\1 \\2/p'");
    assert_contains(stubs, "printf@plt");
    for (char *line; (line = strsep(&stubs, "\n")) && *line;) {
        uint64_t address = strtoull(line, &line, 16);
        ck_assert_str_eq(function_at(symbolizer, address), line + 1);
        ck_assert_str_eq(function_at(symbolizer, address + 7), line + 1);
    }
    tk_symbolizer_close(symbolizer);
}

static void assert_loaded_name(const char *path, void *function, const char *name) {
    Dl_info info;
    ck_assert(dladdr(function, &info));
    struct tk_symbolizer *symbolizer = tk_symbolizer_open(path ? path : info.dli_fname, "");
    ck_assert_str_eq(function_at(symbolizer, (uintptr_t)function - (uintptr_t)info.dli_fbase),
                     name);
    tk_symbolizer_close(symbolizer);
}

START_TEST(the_c_library_has_its_public_names) {
    void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    const char *const names[] = {"malloc", "free", "qsort", "nanosleep", "pthread_mutex_lock"};
    for (size_t i = 0; i < TK_LENGTH(names); i++)
        assert_loaded_name(NULL, dlsym(libc, names[i]), names[i]);
}

START_TEST(the_vdso_is_named_if_it_is_this_kernel_s) {
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!vdso)
        skip_test("the process has no vDSO");
    const char *name = dlsym(vdso, "clock_gettime") ? "clock_gettime" : "__kernel_clock_gettime";
    assert_loaded_name("[vdso]", dlsym(vdso, name), name);
    ck_assert_ptr_null(tk_symbolizer_open("[vdso]", "0123456789abcdef"));
}

START_TEST(debug_files_are_found_by_build_id_even_without_the_module) {
    build("-g");
    run_ok(
        "mkdir -p store/.build-id/%.2s && objcopy --only-keep-debug subject store/.build-id/%.2s/%s.debug"
        " && strip subject",
        build_id, build_id, build_id + 2);
    ck_assert(!finds_inlines("subject"));
    setenv("TRACEKIT_SYMBOL_PATH", "missing::store", true);
    ck_assert(finds_inlines("subject"));
    ck_assert(finds_inlines("gone/subject"));
}

START_TEST(a_debug_link_without_a_build_id_is_checked_by_its_checksum) {
    build("-g");
    build_id = "";
    run_ok("objcopy -R .note.gnu.build-id subject && mkdir .debug && "
           "objcopy --only-keep-debug subject .debug/names && "
           "objcopy --strip-all --add-gnu-debuglink=.debug/names subject");
    ck_assert(finds_inlines("./subject"));
    run_ok("echo >>.debug/names");
    ck_assert(!finds_inlines("./subject"));
}

START_TEST(zstd_sections_are_read) {
    build("-g");
    if (run("objcopy --compress-debug-sections=zstd subject").status)
        skip_test("this objcopy has no zstd");
    ck_assert(finds_inlines("subject"));
}

START_TEST(another_build_is_never_used) {
    build("-g");
    run_ok("objcopy --only-keep-debug subject subject.debug && "
           "objcopy --strip-all --add-gnu-debuglink=subject.debug subject old");
    ck_assert(finds_inlines("old"));
    build_subject("gcc", "-g -fno-omit-frame-pointer");
    run_ok("objcopy --only-keep-debug subject subject.debug");
    ck_assert_ptr_null(tk_symbolizer_open("subject", build_id));
    ck_assert(!finds_inlines("old"));
}

START_TEST(a_stale_or_blocking_dwo_leaves_the_symbol_and_the_line) {
    build("-g -gsplit-dwarf");
    ck_assert(finds_inlines("subject"));
    run_ok(_i ? "rm shapes.dwo && mkfifo shapes.dwo subject.dwp"
              : "sed -i s/dot/got/ shapes.h && gcc -O2 -g -gsplit-dwarf -c shapes.cpp");
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id);
    for (uint64_t at = 0; at < area.size; at++) {
        struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
        ck_assert_uint_eq(tk_symbolizer_resolve(symbolizer, area.address + at, levels), 1);
        ck_assert_str_eq(levels[0].function, AREA);
        ck_assert_uint_gt(levels[0].line, 0);
    }
    tk_symbolizer_close(symbolizer);
}

START_TEST(only_regular_elf_files_are_opened) {
    run_ok("mkfifo pipe && mkdir folder && seq 1000 >text && touch empty");
    const char *const paths[] = {"pipe", "folder", "text", "empty", "missing", ""};
    for (size_t i = 0; i < TK_LENGTH(paths); i++) {
        ck_assert_ptr_null(tk_symbolizer_open(paths[i], ""));
        ck_assert_ptr_null(tk_symbolizer_open(paths[i], "0123abcd"));
    }
    ck_assert_ptr_null(tk_symbolizer_open("text", "../../text"));
}

static const char *const changes[] = {"true >subject", "cat /bin/sh >subject", "rm subject"};

START_TEST(names_survive_the_file_being_replaced) {
    build("-g");
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id);
    run_ok("%s", changes[_i]);
    ck_assert(has_chain(symbolizer, area, INLINED_IN_AREA));
    tk_symbolizer_close(symbolizer);
}

START_TEST(a_paged_file_that_is_replaced_still_gives_its_functions) {
    build("-g");
    tk_paged_section_size = 1;
    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id);
    run_ok("%s", changes[_i]);
    for (uint64_t at = 0; at < area.size; at++)
        ck_assert_str_eq(function_at(symbolizer, area.address + at), AREA);
    tk_symbolizer_close(symbolizer);
}

START_TEST(the_host_sees_no_descriptor_and_no_libdw) {
    build("-g -gsplit-dwarf");
    tk_paged_section_size = 1;

    struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", build_id);
    ck_assert(has_chain(symbolizer, area, INLINED_IN_AREA));
    ck_assert_str_eq(run("ls -l /proc/%d/fd | grep -e subject -e dwo", getpid()).out, "");
    ck_assert_ptr_null(dlsym(RTLD_DEFAULT, "dwarf_begin"));
    ck_assert_ptr_null(dlsym(RTLD_DEFAULT, "elf_begin"));
    tk_symbolizer_close(symbolizer);
}

START_TEST(a_damaged_file_gives_answers_of_the_right_shape) {
    build(_i ? "-gdwarf-4" : "-gdwarf-5");
    struct extent code = find_symbol("subject", " main");
    static uint8_t original[1 << 20], damaged[sizeof original];
    FILE *file = fopen("subject", "r+");
    size_t size = fread(original, 1, sizeof original, file);
    uint64_t seed = 1 + (uint64_t)_i;
    for (int round = 0; round < 300; round++) {
        memcpy(damaged, original, size);
        for (int i = 0; i < 40; i++)
            damaged[random_below(&seed, size)] = (uint8_t)random_below(&seed, 256);
        ck_assert(pwrite(fileno(file), damaged, size, 0) == (ssize_t)size);
        tk_paged_section_size = round % 2 ? 1 : SIZE_MAX;
        struct tk_symbolizer *symbolizer = tk_symbolizer_open("subject", "");
        bool sound = true;
        for (uint64_t at = code.address - 128; symbolizer && at < area.address + area.size;
             at += 3) {
            struct tk_symbol_level levels[TK_MAX_INLINE_DEPTH];
            for (uint32_t i = tk_symbolizer_resolve(symbolizer, at, levels); i--;)
                sound &= strlen(levels[i].function) + strlen(levels[i].file) < 4 * size;
        }
        ck_assert(sound);
        tk_symbolizer_close(symbolizer);
    }
    fclose(file);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, parts_and_copies_have_their_function_s_name);
    tcase_add_test(tests, a_symbol_table_alone_gives_names);
    tcase_add_test(tests, a_stripped_function_is_named_by_its_start_and_not_by_its_neighbour);
    tcase_add_loop_test(tests, stubs_are_named_as_objdump_names_them, 0, 4);
    tcase_add_test(tests, the_c_library_has_its_public_names);
    tcase_add_test(tests, the_vdso_is_named_if_it_is_this_kernel_s);
    tcase_add_test(tests, debug_files_are_found_by_build_id_even_without_the_module);
    tcase_add_test(tests, a_debug_link_without_a_build_id_is_checked_by_its_checksum);
    tcase_add_test(tests, zstd_sections_are_read);
    tcase_add_test(tests, another_build_is_never_used);
    tcase_add_loop_test(tests, a_stale_or_blocking_dwo_leaves_the_symbol_and_the_line, 0, 2);
    tcase_add_test(tests, only_regular_elf_files_are_opened);
    tcase_add_loop_test(tests, names_survive_the_file_being_replaced, 0, TK_LENGTH(changes));
    tcase_add_loop_test(tests, a_paged_file_that_is_replaced_still_gives_its_functions, 0,
                        TK_LENGTH(changes));
    tcase_add_test(tests, the_host_sees_no_descriptor_and_no_libdw);
    tcase_add_loop_test(tests, a_damaged_file_gives_answers_of_the_right_shape, 0, 2);
}
