/* Counters, messages and application events. */
#include "planted.h"

#include <math.h>

enum { VALUES = 20000, STEP = 777 };

static int64_t value_at(uint64_t time) {
    return (int64_t)(time * 7919 % 1000) - 500;
}

START_TEST(a_counter_has_one_point_for_each_step) {
    struct synth *synth = synth_open(PLANTED);
    const uint32_t threads[] = {synth_thread(synth, "a"), synth_thread(synth, "b")};
    const uint32_t sites[] = {synth_site(synth, "level", ""), synth_site(synth, "level", "")};
    for (uint64_t time = 0; time < VALUES; time++) {
        plant(synth, threads[time % 3 == 0], time, TK_RECORD_COUNTER, sites[time % 2],
              (uint64_t)value_at(time));
        if (time % 700 == 0)
            synth_cut(synth, time + 1);
    }
    synth_close(synth, VALUES);
    tracekit_profile *profile = open_planted();
    const tracekit_counters *counters = ASK(tracekit_get_counters, profile, NULL,
                                            &(tracekit_counter_options){.resolution_ns = STEP});
    const tracekit_counter *level = counters->counters;
    ck_assert(counters->count == 1 && level->point_count == VALUES / STEP + 1);
    ck_assert(level->values.count == VALUES && level->values.min == -500 &&
              level->values.mean == -0.5);
    for (uint64_t i = 0; i < level->point_count; i++) {
        tracekit_point expected = {.min = INFINITY, .max = -INFINITY};
        for (uint64_t time = i * STEP; time < TK_MIN((i + 1) * STEP, VALUES); time++) {
            double value = (double)value_at(time);
            expected = (tracekit_point){time, expected.count + 1, value, fmin(expected.min, value),
                                        fmax(expected.max, value)};
        }
        ck_assert_mem_eq(&level->points[i], &expected, sizeof expected);
    }
    const tracekit_query part = {
        .begin_ns = 10, .end_ns = 20, .threads = &threads[1], .thread_count = 1};
    level = ASK(tracekit_get_counters, profile, &part, NULL)->counters;
    ck_assert(level->point_count == 3 && level->points[2].time_ns == 18);
}
END_TEST

START_TEST(a_long_counter_loses_no_value_or_peak) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main"), site = synth_site(synth, "level", "");
    uint32_t other = synth_site(synth, "other", "");
    for (uint64_t time = 0; time < VALUES; time++) {
        plant(synth, thread, time, TK_RECORD_COUNTER, site, time == VALUES / 2 ? 9999 : time % 10);
        plant(synth, thread, time, TK_RECORD_COUNTER, other, 1);
        if (time % 100 == 0)
            synth_cut(synth, time + 1);
    }
    synth_close(synth, VALUES);
    tracekit_profile *profile = open_planted();
    for (int repeat = 0; repeat < 2; repeat++) {
        const tracekit_counter_options options = {.name = "level", .resolution_ns = STEP};
        const tracekit_counters *counters = ASK(tracekit_get_counters, profile, NULL, &options);
        const tracekit_counter *level = counters->counters;
        ck_assert(counters->count == 1 && level->values.count == VALUES && level->values.p50 == 5);
        uint64_t count = 0, peak_ns = 0;
        for (const tracekit_point *point = level->points;
             point < level->points + level->point_count; point++) {
            ck_assert_uint_eq(point->time_ns / STEP, (uint64_t)(point - level->points));
            ck_assert(point->last == (double)(point->time_ns % 10) || point->last == 9999);
            count += point->count;
            peak_ns = point->max == 9999 ? point->time_ns : peak_ns;
        }
        ck_assert(count == VALUES && peak_ns - VALUES / 2 < STEP);
    }
}
END_TEST

START_TEST(counters_keep_their_types) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main");
    uint32_t ratio = synth_site(synth, "ratio", ""), heap = synth_site(synth, "heap", "");
    plant(synth, thread, 1, TK_RECORD_COUNTER_REAL, ratio, bits_of(0.25));
    plant(synth, thread, 2, TK_RECORD_COUNTER_REAL, ratio, bits_of(NAN));
    plant(synth, thread, 3, TK_RECORD_COUNTER_BYTES, heap, 4096);
    synth_close(synth, 4);
    tracekit_profile *profile = open_planted();
    const tracekit_counter *both = ASK(tracekit_get_counters, profile, NULL, NULL)->counters;
    ck_assert(both[0].type == TRACEKIT_VALUES_BYTES && both[0].points[0].last == 4096);
    ck_assert(both[1].type == TRACEKIT_VALUES_REAL && both[1].point_count == 1 &&
              both[1].values.p50 == 0.25);
    ck_assert_uint_eq(
        ASK(tracekit_get_counters, profile, NULL, &(tracekit_counter_options){.name = "heap"})
            ->count,
        1);
}
END_TEST

static tracekit_profile *plant_notes(void) {
    static const char names[] = "hp\0who\0orc";
    struct synth *synth = synth_open(PLANTED);
    uint32_t first = synth_thread(synth, "a"), second = synth_thread(synth, "b");
    uint32_t load = synth_site(synth, "load", ""), hit = synth_site(synth, "hit", "");
    uint64_t attack = synth_function(synth, "attack");
    plant_text(synth, second, 5, TK_RECORD_MESSAGE, "one");
    synth_begin(synth, first, 10, load);
    plant_text(synth, first, 11, TK_RECORD_MESSAGE, "two");
    plant_text(synth, first, 12, TK_RECORD_MESSAGE, "three");
    plant(synth, first, 13, TK_RECORD_SCOPE_VALUE, bits_of(1.5));
    synth_end(synth, first, 14);
    synth_record(
        synth, second, 25,
        &(struct tk_record){
            .kind = TK_RECORD_EVENT,
            TK_FIELDS(hit, TK_EVENT_INT | TK_EVENT_TEXT << TK_EVENT_TYPE_BITS, (uint64_t)-3, 0),
            .text = names,
            .text_size = sizeof names,
            .frames = &attack,
            .frame_count = 1});
    synth_close(synth, 30);
    return open_planted();
}

#define NOTES(profile, ...) \
    ASK(tracekit_get_messages, profile, NULL, &(tracekit_message_options){__VA_ARGS__})

START_TEST(messages_are_listed_in_order_and_can_be_thinned) {
    tracekit_profile *profile = plant_notes();
    const tracekit_messages *notes = NOTES(profile, .attachments = true);
    const char *const texts[] = {"one", "two", "three", "1.5", "hit hp=-3 who=orc"};
    ck_assert_uint_eq(notes->count, TK_LENGTH(texts));
    for (size_t i = 0; i < TK_LENGTH(texts); i++)
        ck_assert_str_eq(notes->messages[i].text, texts[i]);
    ck_assert_str_eq(notes->messages[3].name, "load");
    notes = NOTES(profile, .resolution_ns = 10, .limit = 2);
    ck_assert(notes->total == 4 && notes->count == 2 && notes->messages[1].count == 2);
    ck_assert_uint_eq(NOTES(profile, .containing = "o")->total, 3);
}
END_TEST

START_TEST(an_event_has_typed_fields_and_a_stack) {
    tracekit_profile *profile = plant_notes();
    const tracekit_note *event = NOTES(profile, .containing = "hit")->messages;
    ck_assert(event->kind == TRACEKIT_NOTE_EVENT && event->field_count == 2);
    ck_assert(event->fields[0].type == TRACEKIT_NOTE_FIELD_INTEGER &&
              event->fields[0].integer == -3);
    ck_assert_str_eq(event->fields[1].text, "orc");
    const tracekit_tree_options events = {.source = TRACEKIT_TREE_EVENTS};
    ck_assert_str_eq(tree_text(ASK(tracekit_get_tree, profile, NULL, &events)),
                     "hit 1/0; attack 1/1;");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_counter_has_one_point_for_each_step);
    tcase_add_test(tests, a_long_counter_loses_no_value_or_peak);
    tcase_add_test(tests, counters_keep_their_types);
    tcase_add_test(tests, messages_are_listed_in_order_and_can_be_thinned);
    tcase_add_test(tests, an_event_has_typed_fields_and_a_stack);
}
