/* What the GPU headers promise to a build. */
#include "testing.h"

#define STRICT                                                                             \
    " -O2 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Werror -I" SOURCE_DIR \
    "/include "
#define EVERY_MACRO SOURCE_DIR "/tests/gpu/every_macro.c"

static const char *const compilers[] = {C_COMPILER " -std=c99", CXX_COMPILER " -std=c++11 -x c++"};

START_TEST(the_macros_compile_silently) {
    run_ok("%s" STRICT "%s -c " EVERY_MACRO, compilers[_i], VULKAN_FLAGS);
    assert_contains(run_ok("nm -u every_macro.o"), "tracekit_gpu_push_format");
}

START_TEST(disabled_they_need_no_library) {
    run_ok("%s" STRICT "%s -O0 -DTRACEKIT_DISABLE -c " EVERY_MACRO, compilers[_i], VULKAN_FLAGS);
    ck_assert_ptr_null(strstr(run_ok("nm -u every_macro.o"), "tracekit"));
}

START_TEST(a_format_is_checked_against_its_arguments) {
    struct outcome outcome = run("%s" STRICT "'-DFORMAT=\"%%f\"' -c " EVERY_MACRO, compilers[_i]);
    ck_assert_int_ne(outcome.status, 0);
    assert_contains(outcome.err, "double");
}

/* The system's headers, less the graphics ones. */
START_TEST(the_adapters_build_without_graphics_headers) {
    run_ok("mkdir include && ln -s /usr/include/* include && rm -f include/vulkan include/*GL* && "
           "flags=$(" C_COMPILER
           " -E -v -x c /dev/null 2>&1 | sed -n 's|^ \\(/[^ ]*\\)$|-isystem \\1|p' | "
           "sed 's| /usr/include$| include|; s| /usr/local/include$| include|') && " C_COMPILER
           " -nostdinc $flags -D_GNU_SOURCE -Wall -Wextra -Werror -c -I" SOURCE_DIR " -I" SOURCE_DIR
           "/include " SOURCE_DIR "/runtime/gpu/*/*.c");
    const char *symbols = run_ok("nm *.o 2>&1");
    assert_contains(symbols, "tracekit_gl_create");
    ck_assert_ptr_null(strstr(symbols, "tracekit_vulkan_create"));
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_macros_compile_silently, 0, 2);
    tcase_add_loop_test(tests, disabled_they_need_no_library, 0, 2);
    tcase_add_loop_test(tests, a_format_is_checked_against_its_arguments, 0, 2);
    tcase_add_test(tests, the_adapters_build_without_graphics_headers);
}
