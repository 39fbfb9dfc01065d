/* What a user's build sees: the headers, the exported symbols, and the code in the docs. */
#include "compilers.h"

#include <glob.h>
#include <stdio.h>

/* The graphics adapters need their API's headers first, and their own tests compile them. */
#define HEADERS        \
    "(cd '" SOURCE_DIR \
    "/include' && ls tracekit/*.h tracekit/analysis/*.h | grep -Ev 'vulkan|gl\\.h')"

START_TEST(the_headers_and_macros_are_silent) {
    need_compiler(compilers[_i]);
    run_ok(HEADERS " | sed 's/.*/#include <&>/' >all.h");
    const char *const modes[] = {"-O2", "-DTRACEKIT_DISABLE"};
    for (size_t i = 0; i < 2; i++)
        run_ok("%s %s" STRICT INCLUDE "-include all.h -c '" SOURCE_DIR
               "/tests/install/every_macro.c'",
               compilers[_i], modes[i]);
}
END_TEST

START_TEST(each_header_stands_alone) {
    run_ok("for header in $( " HEADERS "); do echo \"#include <$header>\nint x;\" | "
           "gcc -x c -std=c99 -fsyntax-only" STRICT INCLUDE "- || exit; done");
}
END_TEST

START_TEST(disabled_macros_need_no_library) {
    need_compiler(compilers[_i]);
    run_ok("%s -DTRACEKIT_DISABLE" INCLUDE "'" SOURCE_DIR
           "/tests/install/every_macro.c' -o game && "
           "./game",
           compilers[_i]);
    ck_assert_str_eq(run("nm -u game | grep -i tracekit").out, "");
}
END_TEST

/* The hooks are the names in the table under that heading of the docs. */
#define HOOKS                                                                         \
    "sed -n '/^## Exported symbols/,/^## [^E]/p' '" SOURCE_DIR "/docs/install.md' | " \
    "grep '^| `libtracekit\\.' | cut -d'|' -f3 | grep -o '`[^`]*`' | tr -d '`' | sort"

START_TEST(only_tracekit_names_and_the_documented_hooks_are_exported) {
    const char *const listings[] = {"-D '" BUILD_DIR "/lib/libtracekit.so'",
                                    "-g '" BUILD_DIR "/lib/libtracekit.a'"};
    run_ok("nm --defined-only %s | awk 'NF == 3 { print $3 }' | sort >names", listings[_i]);
    assert_contains(run_ok("cat names"), "\ntracekit_start\n");
    ck_assert_str_eq(run("grep -v '^tracekit_' names").out, run_ok(HOOKS));
}
END_TEST

/* A name that ends in _ may be declared only for a macro's type check. */
START_TEST(every_declared_function_is_exported) {
    run_ok(HEADERS " | sed 's/.*/#include <&>/' | gcc -x c -fsyntax-only -aux-info declared" INCLUDE
                   "-");
    run_ok("nm -D --defined-only '" BUILD_DIR
           "/lib/libtracekit.so' | cut -d' ' -f3 | sort >exported");
    run_ok(
        "grep ' extern ' declared | cut -d'(' -f1 | grep -o 'tracekit_[a-z0-9_]*[^_] $' | tr -d ' ' | sort -u >wanted");
    assert_contains(run_ok("cat wanted"), "\ntracekit_start\n");
    ck_assert_str_eq(run_ok("comm -23 wanted exported"), "");
}
END_TEST

START_TEST(the_library_loads_no_unwinder_or_debug_reader_or_cpp_runtime) {
    const char *needed = run_ok("readelf -d '" BUILD_DIR "/lib/libtracekit.so' | grep NEEDED");
    const char *const unwanted[] = {"libunwind", "libdw", "libelf", "libstdc++"};
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
        ck_assert_msg(!strstr(needed, unwanted[i]), "it needs %s", unwanted[i]);
}
END_TEST

/* A block is a whole file if it begins with #include, and a whole program if it has a main. */
START_TEST(the_code_in_the_docs_compiles) {
    run_ok(
        "find '" SOURCE_DIR "/docs' '" SOURCE_DIR "'/*.md -name '*.md' -print0 | xargs -0 awk '"
        "/^```/ { file = \"\"; type = $0 == \"```c\" ? \"c\" : /^```c(pp|\\+\\+)$/ ? \"cpp\" : \"\"; next }"
        "type && /^#include/ { file = \"block\" ++blocks \".\" type;"
        "  printf \"#line %%d \\\"%%s\\\"\\n\", FNR, FILENAME > file }"
        "{ type = \"\" } file { print > file }'");
    glob_t blocks;
    ck_assert_int_eq(glob("block*", 0, NULL, &blocks), 0);
    for (size_t i = 0; i < blocks.gl_pathc; i++) {
        const char *block = blocks.gl_pathv[i];
        bool is_program = run("grep -q 'int main(' %s", block).status == 0;
        if (run("grep -E '^#include <(vulkan|GL|EGL)' %s | gcc -E - >/dev/null", block).status) {
            printf("SKIP a block in the docs: the Vulkan or OpenGL headers are missing\n");
            continue;
        }
        run_ok("%s -Wall -Wextra -Wno-unused -Wno-unused-parameter -Werror" INCLUDE "-I'" SOURCE_DIR
               "/include/tracekit/compat' -DTRACY_ENABLE %s %s",
               strstr(block, ".cpp") ? "g++ -std=c++20" : "gcc", block,
               is_program ? LINK "-lm" : "-fsyntax-only");
    }
    globfree(&blocks);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_headers_and_macros_are_silent, 0, COMPILER_COUNT);
    tcase_add_test(tests, each_header_stands_alone);
    tcase_add_loop_test(tests, disabled_macros_need_no_library, 0, FIRST_CPP_COMPILER + 1);
    tcase_add_loop_test(tests, only_tracekit_names_and_the_documented_hooks_are_exported, 0, 2);
    tcase_add_test(tests, every_declared_function_is_exported);
    tcase_add_test(tests, the_library_loads_no_unwinder_or_debug_reader_or_cpp_runtime);
    tcase_add_test(tests, the_code_in_the_docs_compiles);
}
