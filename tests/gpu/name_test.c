/* Stored arguments give the name that printf would have. */
#include "base/array.h"
#include "format/gpu_name.h"
#include "testing.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

static const char *name_of(const char *text, va_list arguments) {
    static char name[TK_GPU_NAME_SIZE];
    uint8_t stored[104];
    struct tk_gpu_format format;
    tk_gpu_parse_format(&format, text);
    size_t size = tk_gpu_pack_arguments(&format, arguments, stored, sizeof stored);
    ck_assert_uint_le(size, sizeof stored);
    size_t length = tk_gpu_format_name(&format, stored, size, name);
    ck_assert_uint_eq(length, strlen(name));
    return name;
}

static const char *formatted(const char *text, ...) {
    va_list arguments;
    va_start(arguments, text);
    const char *name = name_of(text, arguments);
    va_end(arguments);
    return name;
}

static void assert_as_printf(const char *text, ...) {
    char expected[TK_GPU_NAME_SIZE];
    va_list arguments, again;
    va_start(arguments, text);
    va_copy(again, arguments);
    vsnprintf(expected, sizeof expected, text, again);
    const char *name = name_of(text, arguments);
    if (strcmp(name, expected) != 0)
        ck_abort_msg("\"%s\" gave \"%s\", not \"%s\"", text, name, expected);
    va_end(again);
    va_end(arguments);
}

START_TEST(common_names_match_printf) {
    assert_as_printf("Shadow cascade %d", 2);
    assert_as_printf("%s: %ux%u, %d%%", "Bloom", 1920u, 1080u, -5);
    assert_as_printf("%zu %lld %hhd %hu %c %p", SIZE_MAX, LLONG_MIN, 200, 70000, 'x',
                     (void *)0x1234);
    assert_as_printf("[%*d] [%-*s] [%.*s] [%*.*f]", -4, 7, 6, "ab", 3, "abcdef", 8, 2, 3.14159);
    assert_as_printf("%Lf %g %e %f %f", 1.5L, 0.1, 1e100, INFINITY, NAN);
    assert_as_printf("%.0f %.0f %.1f %.2f %f %f", 0.5, 1.5, 0.25, -0.001, 5e-324, -0.0);
}

START_TEST(random_conversions_match_printf) {
    static const char *const flags[] = {"", "", "-", "+", " ", "0", "#", "-+", "0#", "+0"};
    static const char *const amounts[] = {"", "", "1", "7", "20", ".0", ".3", "9.2", "12.9", "."};
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char text[32], letter = "diuxXofffeg"[random_below(&seed, 11)];
        uint64_t number = random_below(&seed, UINT64_MAX) >> random_below(&seed, 64);
        number = random_below(&seed, 2) ? number : 0 - number;
        bool wide = random_below(&seed, 2);
        snprintf(text, sizeof text, "<%%%s%s%s%c>", flags[random_below(&seed, TK_LENGTH(flags))],
                 amounts[random_below(&seed, TK_LENGTH(amounts))], wide ? "l" : "", letter);
        if (strchr("feg", letter))
            assert_as_printf(text, ldexp((double)(int64_t)number, -(int)random_below(&seed, 70)));
        else if (wide)
            assert_as_printf(text, number);
        else
            assert_as_printf(text, (unsigned)number);
    }
}

START_TEST(what_cannot_be_stored_stays_text) {
    int untouched = 7;
    ck_assert_str_eq(formatted("%d then %n and %d", 1, &untouched, 2), "1 then %n and %d");
    ck_assert_int_eq(untouched, 7);
    ck_assert_str_eq(formatted("%2$d %1$d", 1, 2), "%2$d %1$d");
    ck_assert_str_eq(formatted("%d%", 50), "50%");
    ck_assert_str_eq(formatted("%s", (const char *)NULL), "(null)");
}

START_TEST(a_long_string_is_cut_and_leaves_room_for_what_follows) {
    char text[1000] = {0};
    memset(text, 'x', sizeof text - 1);
    const char *name = formatted("%s #%d", text, 42);
    ck_assert_uint_gt(strspn(name, "x"), 64);
    ck_assert_str_eq(name + strspn(name, "x"), " #42");
    ck_assert_uint_eq(strlen(formatted("%999999999999d", 1)), TK_GPU_NAME_SIZE - 1);
}

START_TEST(any_format_with_any_bytes_gives_a_bounded_name) {
    uint64_t seed = 2;
    for (int i = 0; i < 50000; i++) {
        char text[24] = {0}, name[TK_GPU_NAME_SIZE];
        uint8_t bytes[24];
        for (size_t at = 0; at < sizeof text - 1; at++) {
            text[at] = "%%%%*.-#09hlLdsfxpcna"[random_below(&seed, 21)];
            bytes[at] = (uint8_t)random_below(&seed, 256);
        }
        struct tk_gpu_format format;
        tk_gpu_parse_format(&format, text);
        size_t length = tk_gpu_format_name(&format, bytes, random_below(&seed, sizeof bytes), name);
        if (length >= sizeof name || name[length])
            ck_abort_msg("\"%s\" gave a name of %zu bytes", text, length);
    }
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, common_names_match_printf);
    tcase_add_test(tests, random_conversions_match_printf);
    tcase_add_test(tests, what_cannot_be_stored_stays_text);
    tcase_add_test(tests, a_long_string_is_cut_and_leaves_room_for_what_follows);
    tcase_add_test(tests, any_format_with_any_bytes_gives_a_bounded_name);
}
