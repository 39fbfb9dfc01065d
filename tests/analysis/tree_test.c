#include "analysis/tree.h"
#include "model.h"

#include <stdio.h>

enum { LONGEST_PATH = 1 + 2 * DEEPEST_NEST + DEEPEST_STACK };

/* One sample, or one moment of a nest of scopes: its names from the outside in. */
struct path {
    const char *names[LONGEST_PATH];
    size_t length;
    tracekit_cost cost;
};

/* The model's tree: the costs of each chain of names from a root, by the names run together. */
struct chains {
    struct tk_interner keys;
    TK_ARRAY(struct chain { tracekit_cost self, total; }) costs;
    tracekit_cost total;
};

static struct chain *chain_named(struct chains *chains, const char *const *names, size_t length) {
    char key[LONGEST_PATH * 12] = "";
    for (size_t i = 0; i < length; i++)
        stpcpy(stpcpy(key + strlen(key), names[i]), "/");
    uint32_t id = tk_intern(&chains->keys, key, strlen(key));
    EXPECT(id && tk_extend(&chains->costs, id));
    return &chains->costs.items[id - 1];
}

static void add_cost(tracekit_cost *to, tracekit_cost cost) {
    to->weight += cost.weight;
    to->count += cost.count;
}

static void add_top_down(struct chains *chains, const tracekit_tree_shape *shape,
                         const struct path *path) {
    size_t first = 0;
    while (shape->focus && first < path->length && strcmp(path->names[first], shape->focus) != 0)
        first++;
    for (size_t length = 1; first + length <= path->length; length++) {
        if (shape->max_depth && length > shape->max_depth)
            break;
        struct chain *chain = chain_named(chains, path->names + first, length);
        add_cost(&chain->total, path->cost);
        if (first + length == path->length)
            add_cost(&chain->self, path->cost);
    }
}

static void add_bottom_up(struct chains *chains, const tracekit_tree_shape *shape,
                          const struct path *path) {
    const char *reversed[LONGEST_PATH];
    for (size_t i = 0; i < path->length; i++)
        reversed[i] = path->names[path->length - 1 - i];
    for (size_t first = 0; first < path->length; first++) {
        bool skipped = shape->focus && strcmp(reversed[first], shape->focus) != 0;
        for (size_t inner = 0; inner < first; inner++)
            skipped |= strcmp(reversed[inner], reversed[first]) == 0;
        for (size_t length = 1; !skipped && first + length <= path->length; length++) {
            if (shape->max_depth && length > shape->max_depth)
                break;
            struct chain *chain = chain_named(chains, reversed + first, length);
            add_cost(&chain->total, path->cost);
            if (!first)
                add_cost(&chain->self, path->cost);
        }
    }
}

static void add_path(struct chains *chains, const tracekit_tree_shape *shape,
                     const struct path *path) {
    add_cost(&chains->total, path->cost);
    if (path->cost.weight || path->cost.count)
        (shape->bottom_up ? add_bottom_up : add_top_down)(chains, shape, path);
}

static struct path start_path(const tracekit_tree_options *options, uint32_t thread,
                              const struct moment *scopes) {
    struct path path = {0};
    if (options->by_thread)
        path.names[path.length++] = (const char *[]){"", "t1", "t2", "t3"}[thread];
    for (uint32_t i = 0; scopes && i < scopes->depth; i++)
        path.names[path.length++] = site_name(scopes->sites[i]);
    if (scopes && !scopes->depth)
        path.names[path.length++] = "(no scope)";
    return path;
}

static void add_samples(const struct model *model, const tracekit_query *query,
                        const tracekit_tree_options *options, struct chains *chains) {
    const struct moment *moments[THREADS + 1];
    for (size_t i = 0; i <= THREADS; i++)
        moments[i] = model->moments.items;
    TK_EACH (sample, &model->samples) {
        const struct moment **moment = &moments[sample->thread];
        while ((*moment)->thread != sample->thread || (*moment)->end <= sample->time)
            ++*moment;
        struct path path = start_path(options, sample->thread,
                                      options->source == TRACEKIT_TREE_COMBINED ? *moment : NULL);
        for (uint32_t i = 0; i < sample->depth; i++)
            path.names[path.length++] = sample->functions[i];
        path.cost = (tracekit_cost){options->weight ? sample->faults : sample->weight, 1};
        if (has_thread(query, sample->thread) && has_time(query, sample->time))
            add_path(chains, &options->shape, &path);
    }
}

static void add_scopes(const struct model *model, const tracekit_query *query,
                       const tracekit_tree_options *options, struct chains *chains) {
    TK_EACH (moment, &model->moments) {
        struct path path = start_path(options, moment->thread, moment);
        path.cost = (tracekit_cost){overlap(query, moment->begin, moment->end),
                                    moment->ending && has_time(query, moment->end - 1)};
        if (moment->depth && has_thread(query, moment->thread))
            add_path(chains, &options->shape, &path);
    }
}

static void check_layout(const tracekit_tree *tree, const tracekit_tree_shape *shape, uint32_t at) {
    const tracekit_node *node = &tree->nodes[at];
    const tracekit_node *next = node->next < tree->count ? &tree->nodes[node->next] : NULL;
    EXPECT(node->next > at && (!next || next->depth <= node->depth));
    EXPECT(node->next == at + 1 || tree->nodes[node->next - 1].depth > node->depth);
    EXPECT_EQUAL(node->parent == TRACEKIT_NO_NODE ? 0 : tree->nodes[node->parent].depth + 1,
                 node->depth);
    if (next && next->depth == node->depth && shape->bottom_up && !shape->focus)
        EXPECT(next->self.weight <= node->self.weight);
    else if (next && next->depth == node->depth)
        EXPECT(next->total.weight <= node->total.weight);
}

static void check_tree(const tracekit_tree *tree, const tracekit_tree_shape *shape,
                       struct chains *chains) {
    size_t kept = 0;
    TK_EACH (chain, &chains->costs)
        kept += (double)chain->total.weight >= shape->min_share * (double)chains->total.weight;
    EXPECT_EQUAL(tree->count, kept);
    EXPECT_EQUAL(tree->total.weight, chains->total.weight);
    EXPECT_EQUAL(tree->total.count, chains->total.count);
    const char *names[LONGEST_PATH];
    for (uint32_t i = 0; i < tree->count; i++) {
        const tracekit_node *node = &tree->nodes[i];
        names[node->depth] = node->label->name;
        const struct chain *chain = chain_named(chains, names, node->depth + 1);
        EXPECT_EQUAL(node->total.weight, chain->total.weight);
        EXPECT_EQUAL(node->total.count, chain->total.count);
        EXPECT_EQUAL(node->self.weight, chain->self.weight);
        EXPECT_EQUAL(node->self.count, chain->self.count);
        check_layout(tree, shape, i);
    }
}

static void check_against_model(const struct model *model, const tracekit_query *query,
                                const tracekit_tree_options *options) {
    struct chains chains = {0};
    (options->source == TRACEKIT_TREE_SCOPES ? add_scopes : add_samples)(model, query, options,
                                                                         &chains);
    const tracekit_tree *tree = tracekit_get_tree(model->profile, query, options, NULL);
    ck_assert_ptr_nonnull(tree);
    check_tree(tree, &options->shape, &chains);
    tracekit_release(tree);
    tk_interner_free(&chains.keys);
    tk_array_free(&chains.costs);
}

START_TEST(trees_match_the_model) {
    struct model *model = random_model((unsigned)_i);
    for (unsigned round = 0; round < (_i % 3 ? 18 : 6); round++) {
        uint64_t bits = random_below(&model->random, 1 << 20);
        bool scopes = round % 3 == TRACEKIT_TREE_SCOPES;
        tracekit_tree_options options = {.source = round % 3,
                                         .weight = !scopes && bits & 1 ? " Page-Faults" : NULL,
                                         .by_thread = bits & 2,
                                         .shape = {.bottom_up = bits & 4,
                                                   .focus = bits & 24 ? NULL
                                                            : scopes  ? "b"
                                                                      : "f1",
                                                   .max_depth = bits & 32 ? bits >> 6 & 3 : 0,
                                                   .min_share = bits & 768 ? 0 : 0.01}};
        tracekit_query query = random_query(model, round / 3);
        check_against_model(model, &query, &options);
    }
}
END_TEST

START_TEST(a_repeated_list_of_functions_matches_the_model) {
    struct model *model = random_model((unsigned)_i);
    for (unsigned round = 0; round < 10; round++) {
        tracekit_query query = random_query(model, round % 4 ? round : 0);
        const tracekit_tree_options options = {.weight = round % 3 ? NULL : "page-faults",
                                               .shape = {.bottom_up = true, .max_depth = 1}};
        check_against_model(model, &query, &options);
    }
}
END_TEST

static struct synth *synth;

static uint64_t address(uint32_t module, uint64_t offset, uint32_t count,
                        const struct tk_symbol_level *levels) {
    struct tk_definition out;
    synth_define(synth, tk_encode_symbol(
                            &out, &(struct tk_symbol){tk_frame(module, offset), count, levels}));
    return tk_frame(module, offset);
}

#define LEVELS(...)                                                                   \
    sizeof((struct tk_symbol_level[]){__VA_ARGS__}) / sizeof(struct tk_symbol_level), \
        (struct tk_symbol_level[]) {                                                  \
        __VA_ARGS__                                                                   \
    }

static void sample(uint64_t time, uint64_t weight, unsigned flags, const uint64_t *frames) {
    plant_sample(synth, 1, time, (struct tk_sample){.weight_ns = weight}, flags, frames);
}

static void start_game(void) {
    struct tk_definition out;
    synth = synth_open(PLANTED);
    synth_thread(synth, "main");
    synth_define(synth, tk_encode_module(&out, &(struct tk_module_info){.id = 1,
                                                                        .base = 0x1000,
                                                                        .size = 4096,
                                                                        .path = "/planted/game",
                                                                        .build_id = ""}));
    synth_define(synth, tk_encode_module(&out, &(struct tk_module_info){.id = 2,
                                                                        .type = TK_MODULE_KERNEL,
                                                                        .size = 4096,
                                                                        .path = "[kernel]",
                                                                        .build_id = ""}));
}

static tracekit_profile *plant_inlines(void) {
    start_game();
    uint64_t main_at = address(1, 1, LEVELS({"main", "main.c", 5, 1}));
    uint64_t first = address(1, 2, LEVELS({"step(float)", "step.c", 11, 10}));
    uint64_t second = address(1, 3, LEVELS({"step(float)", "step.c", 11, 10}));
    uint64_t inlined =
        address(1, 4, LEVELS({"dot", "vec.h", 3, 2}, {"step(float)", "step.c", 12, 10}));
    sample(10, 1, 0, STACK(main_at, first));
    sample(20, 2, 0, STACK(main_at, second));
    sample(30, 4, 0, STACK(main_at, inlined));
    sample(40, 8, 0, STACK(main_at, first, first));
    synth_close(synth, 50);
    return open_planted();
}

#define TREE(profile, ...) \
    ASK(tracekit_get_tree, profile, NULL, &(tracekit_tree_options){__VA_ARGS__})

/* Most names are rare, and two sites share each. */
START_TEST(a_pruned_tree_of_many_names_is_the_whole_tree_pruned) {
    enum { SITES = 4096, CALLS = 200000, DEPTH = 8 };
    struct synth *synth = synth_open(PLANTED);
    uint32_t thread = synth_thread(synth, "main");
    for (int i = 0; i < SITES; i++) {
        char name[16];
        snprintf(name, sizeof name, "name %d", i / 2);
        synth_site(synth, name, "");
    }
    uint64_t seed = 7, time = 0;
    for (int call = 0; call < CALLS; call++) {
        for (int depth = 0; depth < DEPTH; depth++) {
            unsigned sites = SITES >> random_below(&seed, 12);
            synth_begin(synth, thread, time += 3, 1 + (uint32_t)random_below(&seed, sites));
        }
        for (int depth = 0; depth < DEPTH; depth++)
            synth_end(synth, thread, time += 1 + random_below(&seed, 9));
        if (call % 10000 == 0)
            synth_cut(synth, ++time);
    }
    synth_close(synth, time + 1);
    tracekit_profile *profile = open_planted();
    tracekit_tree_options options = {TRACEKIT_TREE_SCOPES, .by_thread = _i};
    const tracekit_tree *whole = ASK(tracekit_get_tree, profile, NULL, &options);
    options.shape.min_share = 0.001;
    const tracekit_tree *pruned = ASK(tracekit_get_tree, profile, NULL, &options);
    ck_assert_mem_eq(&pruned->total, &whole->total, sizeof whole->total);
    size_t kept = 0;
    for (const tracekit_node *node = whole->nodes; node < whole->nodes + whole->count; node++) {
        if ((double)node->total.weight < options.shape.min_share * (double)whole->total.weight)
            continue;
        ck_assert_uint_lt(kept, pruned->count);
        const tracekit_node *same = &pruned->nodes[kept++];
        EXPECT(same->label->name == node->label->name && same->depth == node->depth);
        EXPECT(!memcmp(&same->self, &node->self, sizeof node->self));
        EXPECT(!memcmp(&same->total, &node->total, sizeof node->total));
    }
    ck_assert_uint_eq(kept, pruned->count);
    ck_assert_uint_gt(kept, 100);
    ck_assert_uint_gt(whole->count, 1000000);
}
END_TEST

START_TEST(inlines_are_shown_or_folded) {
    tracekit_profile *profile = plant_inlines();
    const tracekit_tree *tree = TREE(profile, 0);
    ck_assert_str_eq(tree_text(tree), "main 15/0; step(float) 15/3;  step(float) 8/8;  dot 4/4;");
    const tracekit_label *dot = tree->nodes[3].label;
    ck_assert(dot->flags == TRACEKIT_LABEL_INLINED && dot->line == 2 &&
              !strcmp(dot->file, "vec.h"));
    ck_assert_str_eq(tree_text(TREE(profile, .shape.fold_inlines = true)),
                     "main 15/0; step(float) 15/7;  step(float) 8/8;");
    ck_assert_str_eq(tree_text(TREE(profile, .shape = {.bottom_up = true, .focus = "step"})),
                     "step(float) 15/11; step(float) 8/8;  main 8/8; main 7/3;");
}
END_TEST

START_TEST(nodes_group_by_line_or_address) {
    tracekit_profile *profile = plant_inlines();
    const tracekit_tree *tree =
        TREE(profile, .shape = {.grouping = TRACEKIT_BY_LINE, .max_depth = 2});
    ck_assert_str_eq(tree_text(tree), "main 15/0; step(float) 11/3; step(float) 4/0;");
    ck_assert(tree->nodes[1].label->line == 11 && tree->nodes[2].label->line == 12);
    tree = TREE(profile, .shape = {.grouping = TRACEKIT_BY_ADDRESS, .max_depth = 2});
    ck_assert_str_eq(tree_text(tree),
                     "main 15/0; step(float) 9/1; step(float) 4/0; step(float) 2/2;");
    ck_assert_uint_eq(tree->nodes[3].label->address, 0x1003);
    ck_assert_str_eq(tree_text(TREE(profile, .shape = {.by_count = true, .min_share = 0.5})),
                     "main 15/0; step(float) 15/3;");
}
END_TEST

START_TEST(lines_count_each_sample_once) {
    tracekit_profile *profile = plant_inlines();
    const tracekit_lines *lines = ASK(tracekit_get_lines, profile, NULL, "step.c");
    ck_assert(lines->known && lines->count == 2 && lines->total.count == 4);
    const tracekit_line expected[] = {{11, {11, 3}, {11, 3}}, {12, {0, 0}, {4, 1}}};
    for (size_t i = 0; i < TK_LENGTH(expected); i++) {
        ck_assert_uint_eq(lines->lines[i].line, expected[i].line);
        ck_assert(!memcmp(&lines->lines[i].self, &expected[i].self, sizeof(tracekit_cost)));
        ck_assert(!memcmp(&lines->lines[i].total, &expected[i].total, sizeof(tracekit_cost)));
    }
    ck_assert(!ASK(tracekit_get_lines, profile, NULL, "other.c")->known);
}
END_TEST

START_TEST(doubtful_frames_are_marked) {
    start_game();
    uint64_t jit = address(1, 1, LEVELS({"jit", "", 0, 0}));
    uint64_t kernel = address(2, 1, LEVELS({"sys_read", "", 0, 0}));
    sample(10, 8, 0, STACK(jit | TK_FRAME_GUESSED, kernel));
    sample(20, 4, TK_STACK_CUT, STACK(address(1, 0x20, 0, NULL)));
    sample(30, 2, 0, (const uint64_t[]){0});
    sample(40, 1, 0, STACK(tk_frame(1, 0x30)));
    synth_close(synth, 50);
    tracekit_profile *profile = open_planted();
    const tracekit_tree *tree = TREE(profile, .shape.no_lookup = true);
    ck_assert_str_eq(tree_text(tree), "jit 8/0; sys_read 8/8;(cut stack) 4/0; game+0x1020 4/4;"
                                      "(no stack) 2/2;game+0x1030 1/1;");
    ck_assert_uint_eq(tree->nodes[0].label->flags, TRACEKIT_LABEL_GUESSED);
    ck_assert_str_eq(tree->nodes[0].label->module, "game");
    ck_assert_uint_eq(tree->nodes[1].label->flags, TRACEKIT_LABEL_KERNEL);
    ck_assert_uint_eq(tree->nodes[3].label->flags, TRACEKIT_LABEL_UNNAMED);
    ck_assert_uint_eq(tree->nodes[5].label->flags, TRACEKIT_LABEL_UNNAMED | TRACEKIT_LABEL_PENDING);
    for (int repeat = 0; repeat < 2; repeat++)
        ck_assert_str_eq(tree_text(TREE(profile, .shape = {.bottom_up = true, .max_depth = 1})),
                         "sys_read 8/8;game+0x1020 4/4;(no stack) 2/2;game+0x1030 1/1;jit 8/0;"
                         "(cut stack) 4/0;");
}
END_TEST

START_TEST(a_scope_holds_the_stack_from_its_own_function) {
    start_game();
    uint32_t site = synth_site(synth, "physics", "");
    uint64_t main_at = address(1, 1, LEVELS({"main", "main.c", 5, 1}));
    uint64_t namesake = address(1, 2, LEVELS({"Game::planted()", "game.c", 1, 1}));
    uint64_t owner = address(1, 3, LEVELS({"World::planted(float)", "src/planted.c", 1, 1}));
    uint64_t solve = address(1, 4, LEVELS({"solve", "solve.c", 1, 1}));
    plant_scope(synth, 1, site, 10, 30);
    sample(5, 1, 0, STACK(main_at));
    sample(20, 4, 0, STACK(main_at, namesake, owner, solve));
    synth_cut(synth, 25);
    synth_cut(synth, 35);
    /* It reaches the profile two chunks after its time. */
    synth_record(synth, 1, 40,
                 &(struct tk_record){.kind = TK_RECORD_SAMPLE,
                                     TK_FIELDS(2),
                                     .time = SYNTH_START_MONOTONIC + 15,
                                     .frames = &solve,
                                     .frame_count = 1});
    synth_close(synth, 50);
    tracekit_profile *profile = open_planted();
    const tracekit_tree_options combined = {.source = TRACEKIT_TREE_COMBINED};
    ck_assert_str_eq(
        tree_text(ASK(tracekit_get_tree, profile, &(tracekit_query){.end_ns = 21}, &combined)),
        "physics 6/0; World::planted(float) 4/0;  solve 4/4; solve 2/2;"
        "(no scope) 1/0; main 1/1;");
}
END_TEST

/* Signatures as gcc and clang write them, and the names that their functions have as symbols. */
static const char *const cpp_functions[][2] = {
    {"void b2World::Step(float, int32)", "b2World::Step(float, int)"},
    {"T* ns::Pool<T>::take() const [with T = Body]", "ns::Pool<Body>::take() const"},
    {"void {anonymous}::load(Level&)", "load"},
    {"play(int)::<lambda()>", "play(int)::{lambda()#1}::operator()() const"},
    {"auto play(int)::(anonymous class)::operator()() const",
     "play(int)::$_0::operator()() const"}};

START_TEST(a_cpp_scope_holds_the_stack_from_its_own_function) {
    start_game();
    struct tk_definition out;
    struct tk_site site = {synth_site(synth, "", ""), 1,       0, "scope",
                           cpp_functions[_i][0],      "a.cpp", ""};
    synth_define(synth, tk_encode_site(&out, &site));
    uint64_t outer = address(1, 1, LEVELS({"main", "a.cpp", 5, 1}));
    uint64_t owner = address(1, 2, LEVELS({cpp_functions[_i][1], "a.cpp", 1, 1}));
    plant_scope(synth, 1, site.id, 10, 30);
    sample(20, 4, 0, STACK(outer, owner));
    synth_close(synth, 50);
    const tracekit_tree *tree = ASK(tracekit_get_tree, open_planted(), NULL,
                                    &(tracekit_tree_options){.source = TRACEKIT_TREE_COMBINED});
    ck_assert_uint_eq(tree->count, 2);
    ck_assert_str_eq(tree->nodes[1].label->name, cpp_functions[_i][1]);
}
END_TEST

START_TEST(a_blocked_sample_is_cut_to_the_range) {
    start_game();
    plant_property(synth, TK_PROPERTY_SAMPLE_CLOCK, "wall");
    synth_cut(synth, 500);
    plant_sample(synth, 1, 1000, (struct tk_sample){.weight_ns = 900, .blocked = true}, 0,
                 STACK(address(1, 1, LEVELS({"poll", "", 0, 0}))));
    synth_close(synth, 2000);
    tracekit_profile *profile = open_planted();
    const tracekit_query query = {.begin_ns = 50, .end_ns = 300};
    ck_assert_str_eq(tree_text(ASK(tracekit_get_tree, profile, &query, NULL)), "poll 200/200;");
}
END_TEST

START_TEST(a_value_that_was_not_counted_is_an_error) {
    tracekit_profile *profile = plant_inlines();
    ck_assert(!tracekit_get_tree(profile, NULL, &(tracekit_tree_options){.weight = "cycles"},
                                 &last_error));
    assert_contains(last_error.message, "did not count cycles");
    ck_assert(!tracekit_get_tree(profile, NULL, &(tracekit_tree_options){.weight = "bogus"},
                                 &last_error));
    assert_contains(last_error.message, "no value \"bogus\"");
}
END_TEST

START_TEST(a_node_lists_the_paths_in_its_total) {
    struct model *model = random_model((unsigned)_i + 1);
    struct tk_selection selection;
    ck_assert(tk_select(&selection, model->profile, NULL, NULL));
    struct tk_paths paths = {0};
    for (size_t i = 0; i < 60; i++) {
        uint32_t path = 0;
        for (uint32_t depth = 0; depth < model->samples.items[i].depth; depth++)
            path = tk_path_step(&paths, path, TK_STEP_TEXT,
                                (uintptr_t)model->samples.items[i].functions[depth]);
        tk_path_charge(&paths, path, model->samples.items[i].weight, 1);
    }
    const tracekit_tree_shape shape = {.bottom_up = _i & 1, .focus = _i & 2 ? "f1" : NULL};
    const tracekit_tree *tree = must_have(tk_tree_build(&selection, &paths, &shape, "ns"));
    bool members[60 * DEEPEST_STACK + 1];
    ck_assert_uint_gt(tree->count, 0);
    for (uint32_t node = 0; node < tree->count; node++) {
        uint64_t weight = 0;
        EXPECT(tk_tree_members(&selection, &paths, &shape, node, members));
        for (size_t i = 0; i < paths.nodes.count; i++)
            weight += members[i] ? paths.nodes.items[i].cost.weight : 0;
        EXPECT_EQUAL(weight, tree->nodes[node].total.weight);
    }
    tk_paths_free(&paths);
    tk_answer(&selection, NULL, true);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_pruned_tree_of_many_names_is_the_whole_tree_pruned, 0, 2);
    tcase_add_loop_test(tests, trees_match_the_model, 0, SEEDS);
    tcase_add_loop_test(tests, a_repeated_list_of_functions_matches_the_model, 0, SEEDS / 2);
    tcase_add_test(tests, inlines_are_shown_or_folded);
    tcase_add_test(tests, nodes_group_by_line_or_address);
    tcase_add_test(tests, lines_count_each_sample_once);
    tcase_add_test(tests, doubtful_frames_are_marked);
    tcase_add_test(tests, a_scope_holds_the_stack_from_its_own_function);
    tcase_add_loop_test(tests, a_cpp_scope_holds_the_stack_from_its_own_function, 0,
                        TK_LENGTH(cpp_functions));
    tcase_add_test(tests, a_blocked_sample_is_cut_to_the_range);
    tcase_add_test(tests, a_value_that_was_not_counted_is_an_error);
    tcase_add_loop_test(tests, a_node_lists_the_paths_in_its_total, 0, 4);
}
