/* The commands scopes, tree and timeline. */
#include "planted.h"

#include <jansson.h>

#define HOSTILE "=a,\"b\"\n\x1b[31m\xff"

static void plant_game(void) {
    struct synth *synth = synth_open(PLANTED);
    uint32_t first = synth_thread(synth, "main"), second = synth_thread(synth, "worker");
    uint32_t update = synth_site(synth, "update", "game"),
             physics = synth_site(synth, "physics", "game");
    uint32_t hostile = synth_site(synth, HOSTILE, ""), heap = synth_site(synth, "heap", "");
    uint64_t outer = synth_function(synth, "run"), solve = synth_function(synth, "solve");
    synth_begin(synth, first, 0, update);
    plant_scope(synth, first, physics, 100, 200);
    synth_begin(synth, first, 300, physics);
    plant_text(synth, first, 310, TK_RECORD_SCOPE_TEXT, "island 7");
    synth_end(synth, first, 600);
    plant(synth, first, 700, TK_RECORD_COUNTER_BYTES, heap, 2048);
    synth_end(synth, first, 1000);
    plant_sample(synth, first, 400, (struct tk_sample){.weight_ns = 50}, 0, STACK(outer, solve));
    synth_fiber_enter(synth, second, 10, 42, "job");
    plant_scope(synth, second, hostile, 20, 30);
    synth_fiber_leave(synth, second, 40);
    synth_close(synth, 2000);
}

#define TRACEKIT(arguments) run_ok(TRACEKIT_COMMAND " %s " PLANTED, arguments)

static json_t *parsed(const char *arguments) {
    static json_t *last;
    json_decref(last);
    json_error_t error;
    last = json_loads(TRACEKIT(arguments), 0, &error);
    ck_assert_msg(last, "%s", error.text);
    return last;
}

START_TEST(scopes_prints_the_fixed_columns) {
    plant_game();
    const char *csv = TRACEKIT("scopes --csv");
    ck_assert_ptr_eq(strstr(csv, "name,count,total_ns,self_ns,min_ns,p50_ns,p99_ns,max_ns,"), csv);
    assert_contains(csv, "\nupdate,1,1000,600,1000,1000,1000,1000,");
    assert_contains(csv, "\nphysics,2,400,400,100,100,300,300,200,");
    assert_contains(TRACEKIT("scopes --csv --by group"), "\ngame,3,1000,1000,");
    assert_contains(TRACEKIT("scopes --csv --from 150ns --to 250ns"), "\nphysics,1,50,50,100,");
    assert_contains(TRACEKIT("scopes --csv --histogram --name update"),
                    "count\nupdate,1000,1000,1\n");
    assert_contains(TRACEKIT("scopes --name physics"), "Attached: island 7");
    const char *name;
    int count;
    ck_assert(!json_unpack(parsed("scopes --json --sort count"), "[{s:s,s:i}]", "name", &name,
                           "count", &count));
    ck_assert(strcmp(name, "physics") == 0 && count == 2);
}
END_TEST

START_TEST(tree_chooses_a_source_that_has_an_answer) {
    plant_game();
    const char *text = TRACEKIT("tree");
    assert_contains(text, "  [update]");
    assert_contains(text, "   [physics]");
    assert_contains(text, "     solve");
    assert_contains(TRACEKIT("tree --csv --callers solve"),
                    "\nsolve,function,0,50,1,50,1,1,1,ns,planted.c,2,game,,\nrun,");
    assert_contains(TRACEKIT("tree --csv --callers physics"), "\nupdate,scope,1,400,");
    const char *name;
    int total;
    ck_assert(!json_unpack(parsed("tree --json --source scopes --thread main"), "{s:i,s:[{s:s}]}",
                           "total", &total, "nodes", "name", &name));
    ck_assert(total == 1000 && strcmp(name, "update") == 0);
}
END_TEST

START_TEST(timeline_has_every_part) {
    plant_game();
    int begin, fiber, samples;
    const char *note, *function;
    ck_assert(!json_unpack(
        parsed("timeline --json"),
        "{s:{s:[{s:[{},{s:i}]}]}, s:{s:[{s:i}]}, s:{s:i,s:[{s:s}]}, s:[{s:s}], s:[{}]}", "scopes",
        "lanes", "spans", "begin_ns", &begin, "fibers", "lanes", "fiber", &fiber, "samples",
        "samples", &samples, "labels", "name", &function, "notes", "text", &note, "counters"));
    ck_assert(begin == 100 && fiber == 42 && samples == 1);
    ck_assert(strcmp(note, "island 7") == 0 && strcmp(function, "run") == 0);
    assert_contains(TRACEKIT("timeline"), "2.00 KiB");
    assert_contains(TRACEKIT("timeline --list --from 150ns --to 250ns"), "began earlier, goes on");
    assert_contains(TRACEKIT("timeline --csv --from 150ns --to 250ns"), "cut_before cut_after");
    assert_contains(TRACEKIT("timeline --csv --resolution 500ns"),
                    "\nscopes,main,100,600,400,2,1,physics,merged\n");
    assert_contains(
        TRACEKIT("timeline --source scopes --resolution 20ns"),
        "main\n  |update------------------------------------------\n       |phys     |physics------\n");
}
END_TEST

START_TEST(names_stay_text) {
    plant_game();
    const char *const commands[] = {"scopes --histogram", "tree --source scopes", "timeline",
                                    "timeline --resolution 1ns --to 50ns"};
    for (size_t i = 0; i < TK_LENGTH(commands); i++) {
        const char *text = TRACEKIT(commands[i]);
        ck_assert(!strchr(text, '\x1b') && !strchr(text, '\xff'));
        assert_contains(text, "=a,\"b\"\\");
    }
    assert_contains(TRACEKIT("scopes --csv"), "\"'=a,\"\"b\"\"\n");
    assert_contains(TRACEKIT("timeline --csv"), "\"'=a,\"\"b\"\"\n");
}
END_TEST

START_TEST(what_cannot_be_done_exits_with_2) {
    plant_game();
    const char *const cases[][2] = {{"scopes --name nothing", "nothing named \"nothing\""},
                                    {"tree --callers nothing", "nothing named \"nothing\""},
                                    {"scopes --name phsyics", "did you mean \"physics\"?"},
                                    {"tree --callers SOL", "did you mean \"solve\"?"},
                                    {"tree --callees run --flat", "top-down"},
                                    {"tree --min 101", "0 to 100"},
                                    {"tree --weight cycles", "did not count cycles"},
                                    {"timeline --json --frames 3", "no frames"}};
    for (size_t i = 0; i < TK_LENGTH(cases); i++) {
        struct outcome outcome = run(TRACEKIT_COMMAND " %s " PLANTED, cases[i][0]);
        ck_assert(outcome.status == 2 && !*outcome.out);
        assert_contains(outcome.err, cases[i][1]);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, scopes_prints_the_fixed_columns);
    tcase_add_test(tests, tree_chooses_a_source_that_has_an_answer);
    tcase_add_test(tests, timeline_has_every_part);
    tcase_add_test(tests, names_stay_text);
    tcase_add_test(tests, what_cannot_be_done_exits_with_2);
}
