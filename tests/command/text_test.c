#include "testing.h"

#include "base/json.h"

#include <jansson.h>
#include <locale.h>
#include <math.h>
#include <unistd.h>

#define BAD "\xef\xbf\xbd"

static const struct {
    enum tk_text_form form;
    const char *given, *expected;
} escapes[] = {
    {TK_TEXT_UTF8, "caf\xc3\xa9 \xf0\x9f\x8e\xae\n", "caf\xc3\xa9 \xf0\x9f\x8e\xae\n"},
    {TK_TEXT_UTF8, "caf\xe9!", "caf" BAD "!"},
    {TK_TEXT_UTF8, "\xc0\xaf", BAD BAD},                 /* overlong */
    {TK_TEXT_UTF8, "\xed\xa0\x80", BAD BAD BAD},         /* a surrogate */
    {TK_TEXT_UTF8, "\xf4\x90\x80\x80", BAD BAD BAD BAD}, /* past U+10FFFF */
    {TK_TEXT_UTF8, "x\xe2\x82", "x" BAD BAD},
    {TK_TEXT_TERMINAL, "\033[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f"},
    {TK_TEXT_TERMINAL, "\xc2\x9b \xe2\x80\xa8", "\\u009b \\u2028"},
    {TK_TEXT_TERMINAL, "map<int>::at \"a\\b\"", "map<int>::at \"a\\b\""},
    {TK_TEXT_CSV, "plain name", "plain name"},
    {TK_TEXT_CSV, "a,\"b\"\nc", "\"a,\"\"b\"\"\nc\""},
    {TK_TEXT_CSV, "=1+1", "'=1+1"},
    {TK_TEXT_CSV, "+1", "'+1"},
    {TK_TEXT_CSV, "-1", "'-1"},
    {TK_TEXT_CSV, " @SUM(1,2)", "\"' @SUM(1,2)\""},
    {TK_TEXT_XML, "<a b='c'>&\"\001", "&lt;a b=&#39;c&#39;&gt;&amp;&#34;" BAD},
    {TK_TEXT_JSON, "</script><!--a<b", "\"\\u003c/script>\\u003c!--a<b\""},
    {TK_TEXT_JSON, NULL, "\"\""},
};

START_TEST(text_is_escaped_for_where_it_goes) {
    struct tk_buffer out = {0};
    tk_put_text(&out, escapes[_i].given, escapes[_i].form);
    ck_assert_str_eq(tk_buffer_text(&out), escapes[_i].expected);
    tk_array_free(&out);
}
END_TEST

/* jansson accepts only valid UTF-8, so it is the judge of which strings must come back whole. */
START_TEST(any_bytes_make_a_json_string_and_valid_ones_survive) {
    static const char bytes[] =
        "a\"\\<\n\001/s\x7f\x80\xbf\xc2\xc3\xa9\xe2\xa8\xed\xf0\x9f\xf4\xff";
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[8] = "";
        for (size_t i = random_below(&seed, sizeof text); i-- > 0;)
            text[i] = bytes[random_below(&seed, sizeof bytes - 1)];
        struct tk_buffer out = {0};
        tk_put_text(&out, text, TK_TEXT_JSON);
        json_t *read = json_loads(tk_buffer_text(&out), JSON_DECODE_ANY, NULL);
        json_t *valid = json_string(text);
        if (!read || (valid && !json_equal(read, valid)))
            ck_abort_msg("%s", tk_buffer_text(&out));
        json_decref(read);
        json_decref(valid);
        tk_array_free(&out);
    }
}
END_TEST

START_TEST(quantities_have_three_figures_and_a_unit) {
    ck_assert_str_eq(tk_duration_text(0).text, "0 ns");
    ck_assert_str_eq(tk_duration_text(999).text, "999 ns");
    ck_assert_str_eq(tk_duration_text(999999).text, "1.00 ms");
    ck_assert_str_eq(tk_duration_text(9996000).text, "10.0 ms");
    ck_assert_str_eq(tk_duration_text(-16666667).text, "-16.7 ms");
    ck_assert_str_eq(tk_duration_text(1800e9).text, "30.0 min");
    ck_assert_str_eq(tk_size_text(1536).text, "1.50 KiB");
    ck_assert_str_eq(tk_size_text(64 << 20).text, "64.0 MiB");
    ck_assert_str_eq(tk_count_text(UINT64_MAX).text, "18,446,744,073,709,551,615");
    ck_assert_str_eq(tk_real_text(-1200.25).text, "-1,200");
    ck_assert_str_eq(tk_share_text(1, 8).text, "12.5%");
    ck_assert_str_eq(tk_share_text(1, 0).text, "0.0%");
}
END_TEST

START_TEST(width_counts_terminal_columns) {
    const char *text = "a\u65e5e\u0301z";
    ck_assert_uint_eq(tk_text_width(text, strlen(text)), 5);
    ck_assert_uint_eq(tk_text_fit(text, strlen(text), 2), 1);
    ck_assert_uint_eq(tk_text_fit(text, strlen(text), 4), strlen(text) - 1);
}
END_TEST

START_TEST(numbers_ignore_the_hosts_decimal_comma) {
    char *folder = getcwd(NULL, 0);
    setenv("LOCPATH", folder, 1);
    free(folder);
    run("printf 'LC_NUMERIC\\ndecimal_point \",\"\\nthousands_sep \"\"\\ngrouping -1\\n"
        "END LC_NUMERIC\\n' >comma && localedef -c -i ./comma ./xx");
    if (!setlocale(LC_NUMERIC, "xx"))
        skip_test("localedef could not make a locale; it needs the package locales");
    unsetenv("LOCPATH"); /* glibc's newlocale leaks a copy of it */
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    struct tk_buffer out = {0};
    tk_put_real(&out, 0.1);
    tk_put_format(&out, " %.1f %s", 2.5, tk_duration_text(1500).text);
    ck_assert_str_eq(tk_buffer_text(&out), "0.1 2.5 1.50 us");
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    tk_array_free(&out);
}
END_TEST

START_TEST(json_holds_every_kind_of_value) {
    struct tk_json json = {0};
    tk_json_object(&json, NULL);
    tk_json_array(&json, "a\"");
    tk_json_unsigned(&json, NULL, UINT64_MAX);
    tk_json_integer(&json, NULL, INT64_MIN);
    tk_json_real(&json, NULL, 0.1 + 0.2);
    tk_json_real(&json, NULL, NAN);
    tk_json_fixed(&json, NULL, -50, 3);
    tk_json_fixed(&json, NULL, 7000, 3);
    tk_json_object(&json, NULL);
    tk_json_end_object(&json);
    tk_json_end_array(&json);
    tk_json_bool(&json, "b", true);
    tk_json_string(&json, "c", NULL);
    tk_json_end_object(&json);
    ck_assert(tk_json_finish(&json));
    ck_assert_str_eq(tk_buffer_text(&json.buffer),
                     "{\"a\\\"\":[18446744073709551615,-9223372036854775808,0.30000000000000004,"
                     "null,-0.05,7,{}],\"b\":true,\"c\":null}");
    tk_array_free(&json.buffer);
}
END_TEST

static bool stream_numbers(const char *path, size_t count) {
    struct tk_json json = {.file = fopen(path, "w"), .line_depth = 1};
    tk_json_array(&json, NULL);
    for (size_t i = 0; i < count; i++)
        tk_json_unsigned(&json, NULL, i);
    tk_json_end_array(&json);
    ck_assert_uint_lt(json.buffer.capacity, 1 << 18);
    bool written = tk_json_finish(&json);
    fclose(json.file);
    return written;
}

START_TEST(json_streams_in_bounded_memory_and_reports_a_full_disk) {
    ck_assert(stream_numbers("out.json", 200000));
    json_t *list = json_load_file("out.json", 0, NULL);
    ck_assert_int_eq(json_integer_value(json_array_get(list, 199999)), 199999);
    json_decref(list);
    ck_assert(!stream_numbers("/dev/full", 200000));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, text_is_escaped_for_where_it_goes, 0, TK_LENGTH(escapes));
    tcase_add_test(tests, any_bytes_make_a_json_string_and_valid_ones_survive);
    tcase_add_test(tests, quantities_have_three_figures_and_a_unit);
    tcase_add_test(tests, width_counts_terminal_columns);
    tcase_add_test(tests, numbers_ignore_the_hosts_decimal_comma);
    tcase_add_test(tests, json_holds_every_kind_of_value);
    tcase_add_test(tests, json_streams_in_bounded_memory_and_reports_a_full_disk);
}
