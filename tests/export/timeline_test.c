/* perfetto, chrome and firefox each say what was planted. Every test runs for each format. */
#include "facts.h"
#include "planted.h"

#include "base/text.h"
#include "synth.h"
#include "testing.h"

#include <stdio.h>

static size_t count_of(const char *text, const char *part) {
    size_t count = 0, size = strlen(part);
    for (; (text = strchr(text, *part)); text++)
        count += strncmp(text, part, size) == 0;
    return count;
}

START_TEST(each_scope_is_one_slice_whatever_the_chunks) {
    const char *facts = facts_of(_i, NULL);
    for (int start = 1000; start <= 10000; start += 1000) {
        char fact[100];
        snprintf(fact, sizeof fact, "|main: update %d-%d|", start, start + 600);
        assert_contains(facts, fact);
        snprintf(fact, sizeof fact, "|main: physics %d-%d%s|", start + 100, start + 400,
                 start == 1000 ? " text=level one" : "");
        assert_contains(facts, fact);
        snprintf(fact, sizeof fact, "|main: " ODD_NAME_AS_UTF8 " %d-%d|", start + 700, start + 900);
        assert_contains(facts, fact);
        snprintf(fact, sizeof fact, "|frames: frame: frame %d %d-%d|", start / 1000, start,
                 start + 1000);
        assert_contains(facts, fact);
    }
    ck_assert_uint_eq(count_of(facts, "|main: update "), 10);
    ck_assert_uint_eq(count_of(facts, "|main: physics "), 10);
    assert_contains(facts, "|worker: load 1500-9500 value=1.5|");
    assert_contains(facts, "|worker: hang 10000-12000 unfinished=1|");
}

START_TEST(everything_else_with_a_time_is_there) {
    static const char *const expected[] = {
        "|worker: read 1900-1900 size=-5 file=a.png|", "|worker: lost samples 2900-2900 count=4|",
        "|worker: fibers: script 9600-9700|",          "|worker: lock waits: queue 2400-2700|",
        "|worker: state: blocked 2500-2600 cpu=1|",    "|GPU graphics: scene 11400-11700|",
        "|GPU graphics: shadows 11450-11550|",         "|GPU graphics: work: work 11400-11700|",
    };
    static const char *const expected_but_in_firefox[] = {
        "|counter entities 1500 -2|",
        "|counter entities 10500 7|",
        "|counter ratio 1800 1.5|",
        "|counter memory in use 2100 128|",
        "|counter memory in use 2200 28|",
        "|arrow main 11100>worker 11200|",
        "|arrow GPU graphics: work 11700>GPU compute: waits 11750|",
    };
    const char *facts = facts_of(_i, NULL);
    assert_contains(facts, "|worker: " ODD_NAME_AS_UTF8 " 1700-1700|");
    for (size_t i = 0; i < TK_LENGTH(expected); i++)
        assert_contains(facts, expected[i]);
    for (size_t i = 0; _i != TRACEKIT_FORMAT_FIREFOX && i < TK_LENGTH(expected_but_in_firefox); i++)
        assert_contains(facts, expected_but_in_firefox[i]);
}

START_TEST(samples_have_their_times_and_stacks) {
    const char *facts = facts_of(_i, NULL);
    ck_assert_uint_eq(count_of(facts, "|sample "), _i == TRACEKIT_FORMAT_CHROME ? 0 : 21);
    if (_i == TRACEKIT_FORMAT_CHROME)
        return;
    assert_contains(facts, "|sample main 1200 main;step;dot|");
    assert_contains(facts, "|sample main 10800 main;" ODD_NAME_AS_UTF8 "|");
    assert_contains(facts, "|sample worker 5000 main;decode|");
}

START_TEST(a_range_cuts_slices_and_leaves_out_the_rest) {
    const char *facts = facts_of(_i, &(tracekit_query){.begin_ns = 3300000, .end_ns = 4050000});
    assert_contains(facts, "|main: update 3300-3600|");
    assert_contains(facts, "|main: physics 3300-3400|");
    assert_contains(facts, "|main: update 4000-4050 unfinished=1|");
    assert_contains(facts, "|worker: load 3300-4050 unfinished=1|");
    ck_assert_uint_eq(count_of(facts, "|main: "), 4);
    ck_assert_uint_eq(count_of(facts, "|worker: l"), 1);
    ck_assert_uint_eq(count_of(facts, "|GPU"), 0);
    ck_assert_uint_eq(count_of(facts, "|sample "), _i != TRACEKIT_FORMAT_CHROME);

    facts = facts_of(_i, &(tracekit_query){.threads = (uint32_t[]){2}, .thread_count = 1});
    ck_assert_uint_eq(count_of(facts, "|main: update"), 0);
    assert_contains(facts, "|worker: load 1500-9500");
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorts the facts in place. The caller frees the list. */
static char **sorted(char *facts, size_t *count) {
    TK_ARRAY(char *) list = {0};
    for (char *fact; (fact = strsep(&facts, "|"));)
        if (*fact && !tk_push(&list, fact))
            abort();
    tk_sort(&list, by_text);
    *count = list.count;
    return list.items;
}

/* Short and empty scopes, many of which begin or end just where a chunk does. */
static void plant_random_scopes(struct tk_buffer *expected, unsigned edges) {
    enum { THREADS = 3, SITES = 4, DEPTH = 6 };
    struct synth *synth = synth_open("planted.tracekit");
    struct {
        uint64_t begins[DEPTH], sites[DEPTH], depth;
    } threads[THREADS] = {0};
    for (unsigned i = 1; i <= THREADS; i++)
        synth_thread(synth, tk_count_text(i).text);
    for (unsigned i = 1; i <= SITES; i++)
        synth_site(synth, tk_count_text(i).text, "");
    uint64_t seed = 7, time = 1;
    for (unsigned edge = 0, open = 0; edge < edges || open; edge++) {
        if (random_below(&seed, edges / 40) == 0)
            synth_cut(synth, 1000 * ++time);
        time += random_below(&seed, 3);
        uint32_t id = 1 + (uint32_t)random_below(&seed, THREADS);
        __typeof__(*threads) *thread = &threads[id - 1];
        if (edge < edges && thread->depth < DEPTH && (!thread->depth || random_below(&seed, 2))) {
            thread->begins[thread->depth] = time;
            thread->sites[thread->depth] = 1 + random_below(&seed, SITES);
            synth_begin(synth, id, 1000 * time, (uint32_t)thread->sites[thread->depth++]);
            open++;
        } else if (thread->depth) {
            thread->depth--, open--;
            synth_end(synth, id, 1000 * time);
            tk_put_format(expected, "%u: %u %u-%u|", id, (unsigned)thread->sites[thread->depth],
                          (unsigned)thread->begins[thread->depth], (unsigned)time);
        }
    }
    synth_close(synth, 1000 * (time + 1));
}

START_TEST(random_scopes_come_back_as_they_were_recorded) {
    struct tk_buffer expected = {0};
    /* Enough, for firefox, to pass through its temporary file. */
    plant_random_scopes(&expected, _i == TRACEKIT_FORMAT_FIREFOX ? 400000 : 10000);
    size_t expected_count, count;
    char **expected_facts = sorted((char *)tk_buffer_text(&expected), &expected_count);
    char **facts = sorted((char *)facts_of(_i, NULL), &count);
    ck_assert_uint_eq(count, expected_count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(facts[i], expected_facts[i]) != 0)
            ck_abort_msg("\"%s\" in place of \"%s\"", facts[i], expected_facts[i]);
    free((void *)facts);
    free((void *)expected_facts);
    tk_array_free(&expected);
}

void add_tests(TCase *tests) {
    const TTest *const all[] = {
        each_scope_is_one_slice_whatever_the_chunks, everything_else_with_a_time_is_there,
        samples_have_their_times_and_stacks, a_range_cuts_slices_and_leaves_out_the_rest,
        random_scopes_come_back_as_they_were_recorded};
    for (size_t i = 0; i < TK_LENGTH(all); i++)
        tcase_add_loop_test(tests, all[i], TRACEKIT_FORMAT_PERFETTO, TRACEKIT_FORMAT_FIREFOX + 1);
}
