#include "testing.h"

#include "base/bytes.h"
#include "base/descriptor.h"
#include "base/function_name.h"
#include "base/interner.h"

#include <fcntl.h>
#include <stdio.h>
#include <tracekit/parse.h>
#include <unistd.h>

START_TEST(the_map_agrees_with_an_array) {
    enum { KEYS = 500 };
    uint64_t model[KEYS] = {0}, seed = 1;
    struct tk_map map = {0};
    for (int step = 0; step < 50000; step++) {
        uint64_t index = random_below(&seed, KEYS), key = index << (index % 3 * 20);
        if (random_below(&seed, 2)) {
            model[index] = 1 + random_below(&seed, 1000);
            ck_assert(tk_map_put(&map, key, model[index]));
        } else {
            ck_assert_uint_eq(tk_map_remove(&map, key), model[index]);
            model[index] = 0;
        }
    }
    for (uint64_t index = 0; index < KEYS; index++)
        ck_assert_uint_eq(tk_map_get(&map, index << (index % 3 * 20)), model[index]);
    tk_map_free(&map);
}
END_TEST

START_TEST(equal_text_is_interned_once) {
    struct tk_interner interner = {0};
    for (int i = 0; i < 4000; i++) {
        char text[16];
        ck_assert_uint_eq(
            tk_intern(&interner, text, (size_t)snprintf(text, sizeof text, "%d", i % 1000)),
            i % 1000 + 1);
    }
    ck_assert_ptr_eq(tk_intern_text(&interner, "7"), interner.entries.items[7].bytes);
    tk_interner_free(&interner);
}
END_TEST

START_TEST(varints_survive_and_a_short_read_fails) {
    struct tk_buffer buffer = {0};
    for (int bit = 0; bit < 64; bit++) {
        tk_put_varint(&buffer, UINT64_C(1) << bit);
        tk_put_signed(&buffer, 0 - (UINT64_C(1) << bit));
    }
    struct tk_cursor cursor = tk_cursor_over(buffer.items, buffer.count);
    for (int bit = 0; bit < 64; bit++) {
        ck_assert_uint_eq(tk_get_varint(&cursor), UINT64_C(1) << bit);
        ck_assert_uint_eq(tk_get_signed(&cursor), 0 - (UINT64_C(1) << bit));
    }
    ck_assert(!cursor.failed && !tk_get_varint(&cursor) && cursor.failed);
    tk_array_free(&buffer);
}
END_TEST

START_TEST(values_are_read_as_people_type_them) {
    static const struct {
        bool (*parse)(const char *, uint64_t *);
        const char *text;
        uint64_t value; /* 0: refused */
    } cases[] = {
        {tracekit_parse_duration, "20ms", 20000000},
        {tracekit_parse_duration, " 16.6 MS\r\n", 16600000},
        {tracekit_parse_duration, "16,6ms", 16600000},
        {tracekit_parse_duration, "20", 20000000},
        {tracekit_parse_duration, "250\u00b5s", 250000},
        {tracekit_parse_duration, "\".5s\"", 500000000},
        {tracekit_parse_duration, "ms", 0},
        {tracekit_parse_duration, "-1ms", 0},
        {tracekit_parse_duration, "20 parsecs", 0},
        {tracekit_parse_size, "64M", 64 << 20},
        {tracekit_parse_size, "64 MiB", 64 << 20},
        {tracekit_parse_size, "1.5gb", 3u << 29},
        {tracekit_parse_size, "99999999999999G", 0},
        {tracekit_parse_rate, "1,000", 1000},
        {tracekit_parse_rate, "1kHz", 1000},
        {tracekit_parse_rate, "1000 Hz\r", 1000},
        {tracekit_parse_rate, "fast", 0},
        {tracekit_parse_rate, "", 0},
    };
    for (size_t i = 0; i < TK_LENGTH(cases); i++) {
        uint64_t value = 0;
        ck_assert_msg(cases[i].parse(cases[i].text, &value) == (cases[i].value != 0) &&
                          value == cases[i].value,
                      "%s", cases[i].text);
    }
    bool on = false;
    ck_assert(tracekit_parse_switch(" Yes\r", &on) && on && tracekit_parse_switch("OFF", &on) &&
              !on && !tracekit_parse_switch("2", &on));
}
END_TEST

START_TEST(a_descriptor_that_the_host_took_is_left_alone) {
    struct tk_descriptor ours = {0};
    ck_assert(tk_descriptor_open(&ours, "ours", O_WRONLY | O_CREAT, 0600));
    int taken = dup2(open("theirs", O_WRONLY | O_CREAT, 0600), ours.fd);
    ck_assert(tk_write_at(tk_descriptor_get(&ours), "a", 1, 0));
    tk_descriptor_close(&ours);
    ck_assert_int_eq(write(taken, "b", 1), 1);
    ck_assert_str_eq(run_ok("cat ours theirs"), "ab");
}
END_TEST

START_TEST(a_function_is_named_without_its_types) {
    static const char *const cases[][2] = {
        {"update_world", "update_world"},
        {"void update(struct world *, int)", "update"},
        {"const char *name_of(int)", "name_of"},
        {"void ns::World<T>::step(float) const [with T = int]", "ns::World::step"},
        {"virtual std::map<int, std::pair<int, int> >& Scene::nodes()", "Scene::nodes"},
        {"World::~World()", "World::~World"},
        {"void {anonymous}::Mesh::draw()", "Mesh::draw"},
        {"void (anonymous namespace)::Mesh::draw()", "Mesh::draw"},
        {"bool Vec::operator<(const Vec&) const", "Vec::operator<"},
        {"void Job::operator()(int)", "Job::operator()"},
        {"Handle::operator bool() const", "Handle::operator bool"},
        {"main()::<lambda(int)>", "main::lambda"},
        {"auto main()::(anonymous class)::operator()(int) const", "main::lambda"},
        {"int operator_count()", "operator_count"},
        {"decltype(auto) get(T&&) [with T = int]", "get"},
    };
    for (size_t i = 0; i < TK_LENGTH(cases); i++) {
        char name[64];
        tk_name_from_signature(cases[i][0], name, sizeof name);
        ck_assert_str_eq(name, cases[i][1]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_map_agrees_with_an_array);
    tcase_add_test(tests, equal_text_is_interned_once);
    tcase_add_test(tests, varints_survive_and_a_short_read_fails);
    tcase_add_test(tests, values_are_read_as_people_type_them);
    tcase_add_test(tests, a_descriptor_that_the_host_took_is_left_alone);
    tcase_add_test(tests, a_function_is_named_without_its_types);
}
