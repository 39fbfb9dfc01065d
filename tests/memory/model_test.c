/* Random traces of allocations, checked against a list of every block and its lifetime. */
#include "asking.h"
#include "format/memory_records.h"

enum { THREADS = 4, POOLS = 3, ADDRESSES = 24, FUNCTIONS = 5, SCOPES = 3, EVENTS = 1500 };
enum { FRAME_NS = 40000 };

static const char *const pool_names[POOLS] = {"malloc", "textures", "frame arena"};
static const char *const function_names[FUNCTIONS] = {"f0", "f1", "f2", "f3", "f4"};
static const char *const scope_names[SCOPES] = {"(no scope)", "load", "draw"};

struct block {
    uint64_t address, size, begin, end; /* `end` is UINT64_MAX for a leak */
    uint32_t pool, thread, freeing_thread, function, scope;
};

static struct {
    struct block blocks[EVENTS];
    size_t count;
    uint64_t end;
} model;

struct planter {
    struct synth *synth;
    uint64_t *seed, time;
    uint32_t pools[POOLS][2], scopes[SCOPES];
    uint64_t functions[FUNCTIONS], main;
    struct block *live[POOLS][ADDRESSES];
};

static void allocate(struct planter *at, uint32_t thread, uint32_t pool, uint32_t slot) {
    struct block *block = at->live[pool][slot] = &model.blocks[model.count++];
    *block = (struct block){.address = 4096 + slot * 64,
                            .size = random_below(at->seed, 5000),
                            .begin = at->time,
                            .end = UINT64_MAX,
                            .pool = pool,
                            .thread = thread,
                            .function = (uint32_t)random_below(at->seed, FUNCTIONS),
                            .scope = (uint32_t)random_below(at->seed, SCOPES)};
    if (block->scope)
        synth_begin(at->synth, thread, at->time, at->scopes[block->scope]);
    synth_record(
        at->synth, thread, at->time,
        &(struct tk_record){.kind = TK_RECORD_ALLOC,
                            TK_FIELDS(at->pools[pool][0], block->address, block->size),
                            .frames = (uint64_t[]){at->functions[block->function], at->main},
                            .frame_count = 2});
    if (block->scope)
        synth_end(at->synth, thread, at->time);
}

static void end_block(struct planter *at, uint32_t thread, uint32_t pool, uint32_t slot) {
    if (at->live[pool][slot]) {
        at->live[pool][slot]->end = at->time;
        at->live[pool][slot]->freeing_thread = thread;
    }
    at->live[pool][slot] = NULL;
}

static uint32_t any_thread(struct planter *at) {
    return 1 + (uint32_t)random_below(at->seed, THREADS);
}

/* Half of the frees have the address taken again at the very same time, mostly by another thread.
 */
static void plant_event(struct planter *at) {
    uint32_t thread = any_thread(at), pool = (uint32_t)random_below(at->seed, POOLS);
    uint32_t slot = (uint32_t)random_below(at->seed, ADDRESSES);
    if (pool == 2 && !random_below(at->seed, 30)) {
        RECORD(at->synth, thread, at->time, TK_RECORD_POOL_RESET, at->pools[pool][1]);
        for (slot = 0; slot < ADDRESSES; slot++)
            end_block(at, thread, pool, slot);
    } else if (!at->live[pool][slot]) {
        allocate(at, thread, pool, slot);
    } else {
        RECORD(at->synth, thread, at->time, TK_RECORD_FREE, at->pools[pool][1],
               at->live[pool][slot]->address);
        end_block(at, thread, pool, slot);
        if (random_below(at->seed, 2))
            allocate(at, any_thread(at), pool, slot);
    }
}

static void plant(uint64_t *seed) {
    struct planter at = {.synth = synth_open(PROFILE), .seed = seed};
    struct tk_definition property;
    synth_define(at.synth, tk_encode_property(&property, "start", "launch"));
    for (unsigned i = 0; i < THREADS; i++)
        synth_thread(at.synth, "thread");
    for (unsigned i = 2; i < POOLS * 2; i++)
        at.pools[i / 2][i % 2] = synth_site(at.synth, pool_names[i / 2], "");
    for (unsigned i = 1; i < SCOPES; i++)
        at.scopes[i] = synth_site(at.synth, scope_names[i], "");
    for (unsigned i = 0; i < FUNCTIONS; i++)
        at.functions[i] = synth_function(at.synth, function_names[i]);
    at.main = synth_function(at.synth, "main");
    uint32_t frame_site = synth_site(at.synth, "frame", "");
    model.count = 0;
    for (uint64_t i = 0, marks = 0; i < EVENTS; i++) {
        at.time += 10 * (1 + random_below(seed, 60));
        for (; marks * FRAME_NS <= at.time; marks++)
            RECORD(at.synth, 1, marks * FRAME_NS, TK_RECORD_FRAME, frame_site, marks);
        if (!random_below(seed, 150))
            synth_cut(at.synth, at.time);
        plant_event(&at);
    }
    synth_close(at.synth, model.end = at.time + 10);
    open_asked(PROFILE);
}

struct choice {
    tracekit_query query;
    uint64_t begin, end;
    uint32_t thread; /* 0 for all */
    int pool, scope; /* -1 for all */
};

static void choose(uint64_t *seed, struct choice *choice) {
    *choice = (struct choice){
        .end = UINT64_MAX, .pool = (int)random_below(seed, POOLS + 1) - 1, .scope = -1};
    if (random_below(seed, 4)) {
        choice->query.begin_ns = choice->begin = random_below(seed, model.end / 2);
        choice->query.end_ns = choice->end = choice->begin + 1 + random_below(seed, model.end / 2);
    }
    if (!random_below(seed, 3)) {
        choice->thread = 1 + (uint32_t)random_below(seed, THREADS);
        choice->query.threads = &choice->thread;
        choice->query.thread_count = 1;
    }
}

static const char *pool_of(const struct choice *choice) {
    return choice->pool < 0 ? NULL : pool_names[choice->pool];
}

static bool is_chosen(const struct choice *choice, const struct block *block) {
    return (!choice->thread || block->thread == choice->thread) &&
           (choice->pool < 0 || block->pool == (uint32_t)choice->pool) &&
           (choice->scope < 0 || block->scope == (uint32_t)choice->scope);
}

static bool is_in(const struct choice *choice, const struct block *block,
                  tracekit_allocation_set set) {
    bool live = block->end >= choice->end;
    return is_chosen(choice, block) && block->begin >= choice->begin &&
           block->begin < choice->end &&
           (set == TRACEKIT_ALLOCATIONS_ALL || live == (set == TRACEKIT_ALLOCATIONS_LIVE));
}

/* After everything that happened before a time. */
static uint64_t bytes_before(const struct choice *choice, uint64_t time) {
    uint64_t bytes = 0;
    for (const struct block *block = model.blocks; block < model.blocks + model.count; block++)
        if (is_chosen(choice, block) && block->begin < time && block->end >= time)
            bytes += block->size;
    return bytes;
}

static tracekit_memory_usage expected_usage(const struct choice *choice) {
    tracekit_memory_usage usage = {.peak_bytes = bytes_before(choice, choice->begin),
                                   .end_bytes = bytes_before(choice, choice->end)};
    for (const struct block *block = model.blocks; block < model.blocks + model.count; block++) {
        if (!is_in(choice, block, TRACEKIT_ALLOCATIONS_ALL))
            continue;
        bool leaked = is_in(choice, block, TRACEKIT_ALLOCATIONS_LIVE);
        uint64_t bytes = bytes_before(choice, block->begin + 1);
        usage.allocations++;
        usage.allocated_bytes += block->size;
        usage.leaked_allocations += leaked;
        usage.leaked_bytes += leaked ? block->size : 0;
        usage.peak_bytes = bytes > usage.peak_bytes ? bytes : usage.peak_bytes;
    }
    return usage;
}

static void check_usage(const tracekit_memory_usage *found, const struct choice *choice) {
    const tracekit_memory_usage expected = expected_usage(choice), none = {0};
    found = found ? found : &none;
    ck_assert_uint_eq(found->allocations, expected.allocations);
    ck_assert_uint_eq(found->allocated_bytes, expected.allocated_bytes);
    ck_assert_uint_eq(found->leaked_allocations, expected.leaked_allocations);
    ck_assert_uint_eq(found->leaked_bytes, expected.leaked_bytes);
    ck_assert_uint_eq(found->peak_bytes, expected.peak_bytes);
    ck_assert_uint_eq(found->end_bytes, expected.end_bytes);
}

static void check_frames(const tracekit_memory *memory, struct choice choice) {
    for (size_t i = 0; i < memory->frame_count; i++) {
        const tracekit_memory_frame *frame = &memory->frames[i];
        choice.begin = (frame->number - 1) * FRAME_NS;
        choice.end = choice.begin + FRAME_NS;
        tracekit_memory_usage expected = expected_usage(&choice);
        ck_assert_uint_eq(frame->allocations, expected.allocations);
        ck_assert_uint_eq(frame->allocated_bytes, expected.allocated_bytes);
        ck_assert_uint_eq(frame->peak_bytes, expected.peak_bytes);
        ck_assert_uint_eq(frame->end_bytes, expected.end_bytes);
    }
}

static void check_summary(const struct choice *choice) {
    const tracekit_memory *memory =
        ASK(memory, &choice->query, &(tracekit_memory_options){pool_of(choice), true});
    check_usage(&memory->total, choice);
    ck_assert_uint_eq(memory->fault_count + memory->earlier_frees + memory->untracked_bytes, 0);
    ck_assert_uint_eq(memory->allocated_by->total.weight, memory->total.allocated_bytes);
    ck_assert_uint_eq(memory->leaked_by->total.weight, memory->total.leaked_bytes);
    uint64_t highest_step = 0;
    for (size_t i = 0; i < TRACEKIT_MEMORY_STEPS; i++)
        highest_step = memory->step_peaks[i] > highest_step ? memory->step_peaks[i] : highest_step;
    ck_assert_uint_eq(highest_step, memory->total.peak_bytes);
    struct choice part = *choice;
    for (part.scope = 0; part.scope < SCOPES; part.scope++)
        check_usage(ROW_NAMED(memory->scopes, memory->scope_count, scope_names[part.scope]), &part);
    part.scope = -1;
    for (part.pool = 0; choice->pool < 0 && part.pool < POOLS; part.pool++)
        check_usage(ROW_NAMED(memory->pools, memory->pool_count, pool_names[part.pool]), &part);
    ck_assert(choice->end != UINT64_MAX || memory->frame_count == (model.end - 10) / FRAME_NS);
    check_frames(memory, *choice);
}

static void check_curve(const struct choice *choice, uint64_t resolution) {
    const tracekit_memory_curve *curve =
        ASK(memory_curve, &choice->query,
            &(tracekit_memory_curve_options){pool_of(choice), resolution});
    ck_assert_uint_eq(curve->begin_bytes, bytes_before(choice, choice->begin));
    ck_assert_uint_eq(curve->pool_count, POOLS);
    ck_assert_uint_le(curve->count, model.end / (resolution + !resolution) + 1);
    uint64_t peak = curve->begin_bytes;
    for (size_t i = 0; i < curve->count; i++) {
        ck_assert_uint_eq(curve->points[i].bytes,
                          bytes_before(choice, curve->points[i].end_ns + 1));
        peak = curve->points[i].max_bytes > peak ? curve->points[i].max_bytes : peak;
    }
    ck_assert_uint_eq(peak, expected_usage(choice).peak_bytes);
}

static void check_listed(const tracekit_allocation *listed, const struct block *block) {
    bool leaked = block->end == UINT64_MAX;
    ck_assert_uint_eq(listed->address, block->address);
    ck_assert_uint_eq(listed->size, block->size);
    ck_assert_uint_eq(listed->begin_ns, block->begin);
    ck_assert_uint_eq(listed->end_ns, leaked ? model.end : block->end);
    ck_assert_int_eq(listed->fate, leaked ? TRACEKIT_FATE_LIVE : TRACEKIT_FATE_FREED);
    ck_assert_uint_eq(listed->thread, block->thread);
    ck_assert_uint_eq(listed->freeing_thread, block->freeing_thread);
    ck_assert_str_eq(listed->pool, pool_names[block->pool]);
    ck_assert_str_eq(listed->scope, block->scope ? scope_names[block->scope] : "");
    ck_assert_uint_eq(listed->depth, 2);
    ck_assert_str_eq(listed->stack[0]->name, function_names[block->function]);
}

static void check_node(const struct choice *choice, const tracekit_memory_tree_options *options,
                       const tracekit_tree *tree, uint32_t node) {
    enum { LIMIT = 7 };
    const tracekit_allocations *list =
        ASK(allocations, &choice->query,
            &(tracekit_allocation_options){*options, true, node, true, LIMIT});
    tracekit_cost cost = {0, 0};
    for (const struct block *block = model.blocks; block < model.blocks + model.count; block++) {
        if (!is_in(choice, block, options->set) ||
            strcmp(function_names[block->function], tree->nodes[node].label->name) != 0)
            continue;
        if (cost.count < LIMIT)
            check_listed(&list->allocations[cost.count], block);
        cost.weight += block->size;
        cost.count++;
    }
    ck_assert_uint_eq(list->matching, cost.count);
    ck_assert_uint_eq(tree->nodes[node].self.count, cost.count);
    ck_assert_uint_eq(tree->nodes[node].self.weight, cost.weight);
}

static void check_tree(const struct choice *choice, tracekit_allocation_set set, bool bottom_up) {
    const tracekit_memory_tree_options options = {
        .pool = pool_of(choice), .set = set, .shape.bottom_up = bottom_up};
    const tracekit_tree *tree = ASK(memory_tree, &choice->query, &options);
    uint64_t count = 0;
    for (size_t i = 0; i < model.count; i++)
        count += is_in(choice, &model.blocks[i], set);
    ck_assert_uint_eq(tree->total.count, count);
    for (uint32_t node = 0; node < tree->count; node++)
        if (*tree->nodes[node].label->name == 'f')
            check_node(choice, &options, tree, node);
}

START_TEST(every_answer_matches_the_model) {
    uint64_t seed = (uint64_t)_i + 1;
    plant(&seed);
    for (unsigned round = 0; round < 4; round++) {
        struct choice choice;
        choose(&seed, &choice);
        check_summary(&choice);
        check_curve(&choice, round * 3000);
        check_tree(&choice, (tracekit_allocation_set)random_below(&seed, 3), round % 2);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_answer_matches_the_model, 0, 12);
}
