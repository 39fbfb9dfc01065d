/* folded, svg and pprof hold the planted costs. */
#include "decode.h"
#include "planted.h"

#include "base/text.h"
#include "format/sample_records.h"
#include "synth.h"

#define FOLDED_ODD_NAME "=a\"b:c\\x0a<i>&\xef\xbf\xbd_2"

static char *folded(tracekit_export_options options, const tracekit_query *query) {
    export_to("out.folded", options, query);
    return run_ok("LC_ALL=C sort out.folded");
}

static char *folded_data(tracekit_export_data data) {
    return folded((tracekit_export_options){.data = data}, NULL);
}

START_TEST(folded_has_each_stack_s_microseconds) {
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_DEFAULT),
                     "main;" FOLDED_ODD_NAME " 5000\nmain;decode 2000\nmain;step;dot 3004\n");
    assert_contains(folded_data(TRACEKIT_DATA_COMBINED), "update;physics;main;step;dot 3004\n");
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_SCOPES), FOLDED_ODD_NAME
                     " 2000\nhang 2000\nload 8000\nupdate 3000\nupdate;physics 3000\n");
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_WAIT), "main;decode 300\n");
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_HEAP), "main;decode 100\nmain;step;dot 28\n");
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_LIVE), "main;step;dot 28\n");
}

START_TEST(folded_keeps_to_the_range_and_threads) {
    ck_assert_str_eq(folded((tracekit_export_options){0},
                            &(tracekit_query){.begin_ns = 1500000, .end_ns = 2000000}),
                     "main;" FOLDED_ODD_NAME " 500\n");
    ck_assert_str_eq(folded((tracekit_export_options){.by_thread = true},
                            &(tracekit_query){.threads = (uint32_t[]){2}, .thread_count = 1}),
                     "worker;main;decode 2000\n");
}

static void plant_sample(struct synth *synth, uint64_t time, uint64_t frame, uint64_t weight,
                         bool blocked) {
    synth_record(synth, 1, time,
                 &(struct tk_record){.kind = TK_RECORD_SAMPLE,
                                     TK_FIELDS(weight, 0, blocked),
                                     .frames = &frame,
                                     .frame_count = 1});
}

START_TEST(rounding_loses_no_time) {
    struct synth *synth = synth_open("planted.tracekit");
    synth_thread(synth, "main");
    for (unsigned i = 0; i < 100; i++)
        plant_sample(synth, 1000 + i, synth_function(synth, tk_count_text(i).text), 1400, false);
    synth_close(synth, 2000);
    export_to("out.folded", (tracekit_export_options){0}, NULL);
    ck_assert_str_eq(run_ok("awk '{ total += $2 } END { print total }' out.folded"), "140\n");
}

START_TEST(a_profile_without_samples_gives_its_scopes) {
    struct synth *synth = synth_open("planted.tracekit");
    synth_begin(synth, synth_thread(synth, "main"), 1000, synth_site(synth, "update", ""));
    synth_end(synth, 1, 8000);
    synth_close(synth, 9000);
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_DEFAULT), "update 7\n");
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_SAMPLES), "");
}

START_TEST(svg_is_xml_whose_boxes_have_their_shares) {
    if (run("command -v python3").status)
        skip_test("it needs python3");
    export_to("out.svg", (tracekit_export_options){0}, NULL);
    char *boxes = run_ok(
        "PYTHONUTF8=1 python3 -c \"import xml.etree.ElementTree as xml\n"
        "for box in xml.parse('out.svg').findall('{*}svg'):\n"
        "  print(box[2].text, *(round(float(box.get(key)[:-1])) for key in ('x', 'width')))\"");
    ck_assert_str_eq(boxes, "all 0 100\nmain 0 100\n" ODD_NAME_AS_UTF8 " 0 50\n"
                            "step 50 30\ndot 50 30\ndecode 80 20\n");
}

static const char *string_at(const json_t *profile, const json_t *message, const char *field) {
    const json_t *text =
        json_array_get(json_object_get(profile, "text"), (size_t)number_in(message, field));
    ck_assert_ptr_nonnull(text);
    return json_string_value(text);
}

static json_t *with_id(const json_t *profile, const char *list, int64_t id) {
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(profile, list), i, item) {
        if (number_in(item, "id") == id)
            return item;
    }
    ck_abort_msg("no %s %lld", list, (long long)id);
    return NULL;
}

static void describe_sample(struct tk_buffer *out, const json_t *profile, const json_t *sample) {
    size_t i, j;
    json_t *item, *line;
    json_array_foreach(json_object_get(sample, "location"), i, item) {
        json_array_foreach(json_object_get(with_id(profile, "location", as_number(item)), "line"),
                           j, line) {
            const json_t *function = with_id(profile, "function", number_in(line, "function"));
            tk_put_format(out, "%s ", string_at(profile, function, "name"));
            if (strcmp(string_at(profile, function, "file"), "planted.c") != 0)
                tk_put_format(out, "%s:%s ", string_at(profile, function, "file"),
                              text_in(line, "line"));
        }
    }
    json_array_foreach(json_object_get(sample, "label"), i, item) {
        tk_put_format(out, "%s=%s ", string_at(profile, item, "key"),
                      string_at(profile, item, "text"));
    }
    json_array_foreach(json_object_get(sample, "value"), i, item) {
        const json_t *type = json_array_get(json_object_get(profile, "sample_type"), i);
        tk_put_format(out, "%s=%s ", string_at(profile, type, "type"), json_string_value(item));
    }
}

/* The default type, then each sample between bars: frames from the leaf, labels and values. */
static const char *pprof(tracekit_export_data data) {
    static struct tk_buffer out;
    export_to("out.pprof", (tracekit_export_options){.data = data}, NULL);
    run_ok("gzip -t <out.pprof");
    json_t *profile = decode_protobuf("Profile", "out.pprof"), *sample;
    ck_assert_str_eq(text_in(profile, "text"), "");
    out.count = 0;
    tk_put_format(&out, "%s|", string_at(profile, profile, "default_type"));
    size_t i;
    json_array_foreach(json_object_get(profile, "sample"), i, sample) {
        describe_sample(&out, profile, sample);
        out.items[out.count - 1] = '|';
    }
    json_decref(profile);
    return tk_buffer_text(&out);
}

START_TEST(pprof_has_samples_with_their_threads_and_scopes) {
    const char *samples = pprof(TRACEKIT_DATA_DEFAULT);
    ck_assert(strncmp(samples, "cpu|", 4) == 0);
    assert_contains(
        samples,
        "|dot vector.h:7 step world.c:42 main thread=main scope=physics samples=10 cpu=3004000 page-faults=30|");
    assert_contains(samples, "|" ODD_NAME_AS_UTF8 " main thread=main scope=" ODD_NAME_AS_UTF8
                             " samples=10 cpu=5000000 page-faults=30|");
    assert_contains(samples,
                    "|decode main thread=worker scope=load samples=1 cpu=2000000 page-faults=3|");
}

START_TEST(pprof_has_waits_heaps_and_scopes) {
    ck_assert_str_eq(pprof(TRACEKIT_DATA_WAIT),
                     "delay|decode main thread=worker scope=load contentions=1 delay=300000|");
    const char *heap = pprof(TRACEKIT_DATA_HEAP);
    assert_contains(
        heap,
        "|decode main thread=worker scope=load alloc_objects=1 alloc_space=100 inuse_objects=0 inuse_space=0|");
    assert_contains(heap, "alloc_objects=1 alloc_space=28 inuse_objects=1 inuse_space=28|");
    ck_assert(strncmp(pprof(TRACEKIT_DATA_LIVE), "inuse_space|", 12) == 0);
    assert_contains(pprof(TRACEKIT_DATA_SCOPES),
                    "|physics update thread=main scope=physics calls=10 wall=3000000|");
    assert_contains(pprof(TRACEKIT_DATA_COMBINED), "|decode main load thread=worker");
}

START_TEST(blocked_time_is_not_cpu_time) {
    struct synth *synth = synth_open("planted.tracekit");
    synth_thread(synth, "main");
    struct tk_definition out;
    synth_define(synth, tk_encode_property(&out, TK_PROPERTY_SAMPLE_CLOCK, "wall"));
    plant_sample(synth, 1000, synth_function(synth, "work"), 1000, false);
    plant_sample(synth, 8000, synth_function(synth, "sleep"), 7000, true);
    synth_close(synth, 9000);
    ck_assert_str_eq(pprof(TRACEKIT_DATA_SAMPLES),
                     "wall|work thread=main samples=1 cpu=1000 wall=1000|"
                     "sleep thread=main samples=1 cpu=0 wall=7000|");
    ck_assert_str_eq(pprof(TRACEKIT_DATA_BLOCKED),
                     "off_cpu|sleep thread=main samples=1 off_cpu=7000|");
    ck_assert_str_eq(folded_data(TRACEKIT_DATA_BLOCKED), "sleep 7\n");
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, folded_has_each_stack_s_microseconds);
    tcase_add_test(tests, folded_keeps_to_the_range_and_threads);
    tcase_add_test(tests, rounding_loses_no_time);
    tcase_add_test(tests, a_profile_without_samples_gives_its_scopes);
    tcase_add_test(tests, svg_is_xml_whose_boxes_have_their_shares);
    tcase_add_test(tests, pprof_has_samples_with_their_threads_and_scopes);
    tcase_add_test(tests, pprof_has_waits_heaps_and_scopes);
    tcase_add_test(tests, blocked_time_is_not_cpu_time);
}
