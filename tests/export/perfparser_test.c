/* The stream is read here by the rules that Hotspot applies: ids count up and come before their
 * use, and a message has no bytes left over. ./consumers runs Hotspot itself. */
#include "planted.h"

#include "base/arena.h"
#include "base/text.h"
#include "synth.h"
#include "testing.h"

#include <inttypes.h>
#include <tracekit/export.h>

enum { MOST = 64 };
static const uint64_t none = UINT32_MAX;

static struct tk_buffer facts;
static struct tk_arena texts;
static struct tk_cursor message;
static const char *strings[MOST], *attributes[MOST];
static struct {
    uint64_t parent, line;
    const char *symbol;
} locations[MOST];
static size_t string_count, attribute_count, location_count;
static uint64_t last_time;

static uint64_t number(size_t size) {
    uint64_t value = 0;
    while (size--)
        value = value << 8 | tk_get_byte(&message);
    return value;
}

static uint64_t id_below(size_t count) {
    uint64_t id = number(4);
    ck_assert_uint_lt(id, count);
    return id;
}

static size_t next_id(size_t *count) {
    ck_assert_uint_eq(number(4), *count);
    ck_assert_uint_lt(*count, MOST);
    return (*count)++;
}

static const char *string(void) {
    return strings[id_below(string_count)];
}

static const char *bytes(void) {
    struct tk_cursor text = tk_get_bytes(&message, number(4));
    return tk_arena_copy(&texts, text.at, tk_cursor_left(&text));
}

static void read_header(const char *what) {
    ck_assert_uint_eq(number(4), 1000);
    uint64_t tid = number(4), time = (number(8) - SYNTH_START_MONOTONIC) / 1000;
    ck_assert_uint_ge(time, last_time);
    last_time = time;
    tk_put_format(&facts, "|%s %" PRIu64 " %" PRIu64 " cpu %" PRIu64, what, tid, time, number(4));
}

static void read_sample(void) {
    read_header("sample");
    for (uint64_t frames = number(4); frames; frames--)
        for (uint64_t place = id_below(location_count); place != none;) {
            uint64_t function = locations[place].parent;
            ck_assert(!locations[place].symbol && function != none);
            tk_put_format(&facts, " %s:%" PRIu64, locations[function].symbol,
                          locations[place].line);
            place = locations[function].parent;
        }
    tk_put_format(&facts, " guessed=%" PRIu64, number(1));
    for (uint64_t costs = number(4); costs; costs--) {
        const char *name = attributes[id_below(attribute_count)];
        tk_put_format(&facts, " %s=%" PRIu64, name, number(8));
    }
}

static void read_trace_point(void) {
    enum { BYTE_ARRAY = 12 };
    read_sample();
    for (uint64_t fields = number(4); fields; fields--) {
        tk_put_format(&facts, " %s=", string());
        uint64_t type = number(4);
        ck_assert_uint_eq(number(1), false);
        if (type == BYTE_ARRAY)
            tk_put_literal(&facts, bytes());
        else
            tk_put_integer(&facts, (int64_t)number(8));
    }
}

static void read_location(void) {
    size_t id = next_id(&location_count);
    number(8 + 4 + 4); /* address, file, pid */
    locations[id].line = number(4);
    number(4); /* column */
    locations[id].parent = number(4);
    ck_assert(locations[id].parent == none || locations[id].parent < id);
}

static void read_message(void) {
    size_t id;
    switch (number(1)) {
    case 0:
        read_header("start");
        number(4);
        break;
    case 1:
        read_header("end");
        break;
    case 2:
        read_header("name");
        tk_put_format(&facts, " %s", string());
        break;
    case 3:
        read_location();
        break;
    case 4:
        id = id_below(location_count);
        locations[id].symbol = string();
        ck_assert_str_eq(string(), "game");
        ck_assert_str_eq(string(), "/planted/game");
        ck_assert_uint_eq(number(1), false);
        break;
    case 5:
        id = next_id(&string_count);
        strings[id] = bytes();
        break;
    case 6:
        read_header("lost");
        break;
    case 10:
        number(4), string(), string(), number(4);
        break;
    case 11:
        id = next_id(&attribute_count);
        number(4 + 8);
        attributes[id] = string();
        number(1 + 8);
        break;
    case 12:
        read_header("switch");
        tk_put_literal(&facts, number(1) ? " out" : " in");
        break;
    case 13:
        read_sample();
        break;
    case 14:
        read_trace_point();
        break;
    default:
        ck_abort_msg("an unknown message");
    }
    ck_assert(!message.failed && tk_cursor_left(&message) == 0);
}

static bool gather(void *buffer, const void *bytes, size_t size) {
    tk_put_bytes(buffer, bytes, size);
    return true;
}

static const char *facts_of(const char *path) {
    struct tk_buffer file = {0};
    tracekit_profile *profile = tracekit_profile_open(path, NULL);
    ck_assert(tracekit_export_stream(profile, NULL,
                                     &(tracekit_export_options){TRACEKIT_FORMAT_PERFPARSER}, gather,
                                     &file, NULL));
    tracekit_profile_close(profile);
    struct tk_cursor stream = tk_cursor_over(file.items, file.count);
    ck_assert_mem_eq(tk_get_bytes(&stream, 16).at, "QPERFSTREAM\0\x11\0\0\0", 16);
    while (tk_cursor_left(&stream)) {
        uint32_t size;
        memcpy(&size, tk_get_bytes(&stream, sizeof size).at, sizeof size);
        message = tk_get_bytes(&stream, size);
        read_message();
    }
    tk_array_free(&file);
    tk_put_byte(&facts, '|');
    return tk_buffer_text(&facts);
}

START_TEST(the_stream_holds_what_was_planted) {
    plant_profile("planted.tracekit");
    const char *facts = facts_of("planted.tracekit");
    assert_contains(facts, "|start 1001 0 cpu 0|name 1001 0 cpu 0 worker|");
    assert_contains(
        facts,
        "|sample 1000 1200 cpu 1 dot:7 step:42 main:1 guessed=0 task-clock=300400 page-faults=3|");
    assert_contains(facts, "|sample 1000 10800 cpu 1 " ODD_NAME_AS_UTF8
                           ":2 main:1 guessed=1 task-clock=500000 page-faults=3|");
    assert_contains(facts,
                    "|sample 1001 1900 cpu 0 decode:3 main:1 guessed=0 read=1 size=-5 file=a.png|");
    assert_contains(facts, "|switch 1001 2500 cpu 1 out|switch 1001 2600 cpu 1 in|");
    assert_contains(facts, "|lost 1001 2900 cpu 0|");
}

START_TEST(a_thread_ends_after_its_last_record) {
    struct synth *synth = synth_open("short.tracekit");
    struct tk_thread_info thread = {synth_thread(synth, "short"), 1234, 2000, 5000, "short"};
    struct tk_definition out;
    synth_define(synth, tk_encode_thread(&out, &thread));
    synth_record(synth, thread.id, 5000,
                 &(struct tk_record){.kind = TK_RECORD_LOST_SAMPLES, TK_FIELDS(1, 1, 0)});
    synth_close(synth, 9000);
    ck_assert_str_eq(
        facts_of("short.tracekit"),
        "|start 1234 2 cpu 0|name 1234 2 cpu 0 short|lost 1234 5 cpu 0|end 1234 5 cpu 0|");
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_stream_holds_what_was_planted);
    tcase_add_test(tests, a_thread_ends_after_its_last_record);
}
