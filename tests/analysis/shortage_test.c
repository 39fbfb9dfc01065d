/* When memory runs short a query fails or gets the right answer, and the profile stays usable. */
#include "model.h"

#include <errno.h>

static long until_failure = -1;

static bool fails_now(void) {
    bool fails = __atomic_fetch_sub(&until_failure, 1, __ATOMIC_RELAXED) == 0;
    errno = fails ? ENOMEM : errno;
    return fails;
}

#define WRAP(name, parameters, arguments)                    \
    void *__real_##name parameters;                          \
    void *__wrap_##name parameters {                         \
        return fails_now() ? NULL : __real_##name arguments; \
    }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))

enum { QUESTIONS = 12 };

/* Each of these returns a sum that depends on the answer, or 0 if there was none. */
static uint64_t sum_of_tree(const tracekit_tree *tree) {
    uint64_t sum = tree != NULL;
    for (size_t i = 0; tree && i < tree->count; i++)
        sum += tree->nodes[i].total.weight;
    tracekit_release(tree);
    return sum;
}

static uint64_t sum_of_timeline(const tracekit_timeline *timeline) {
    uint64_t sum = timeline != NULL;
    for (size_t lane = 0; timeline && lane < timeline->lane_count; lane++)
        for (size_t i = 0; i < timeline->lanes[lane].span_count; i++)
            sum += timeline->lanes[lane].spans[i].busy_ns;
    tracekit_release(timeline);
    return sum;
}

static uint64_t sum_of_scopes(const tracekit_scopes *scopes) {
    uint64_t sum = scopes != NULL;
    for (size_t i = 0; scopes && i < scopes->count; i++)
        sum += scopes->rows[i].total_ns + (uint64_t)scopes->rows[i].calls.p50;
    tracekit_release(scopes);
    return sum;
}

#define SUM_OF(field, question)                        \
    __extension__({                                    \
        __auto_type answer = (question);               \
        uint64_t sum = answer ? answer->field + 1 : 0; \
        tracekit_release(answer);                      \
        sum;                                           \
    })

static uint64_t ask(tracekit_profile *profile, const tracekit_query *query, unsigned question) {
    const tracekit_tree_options tree = {
        .source = question % 3,
        .shape = {.bottom_up = question > 1, .max_depth = question == 3 ? 1 : 3}};
    const tracekit_timeline_options timeline = {.source = question % 3, .resolution_ns = 500};
    const tracekit_message_options notes = {.attachments = true};
    if (question < 4)
        return sum_of_tree(tracekit_get_tree(profile, query, &tree, &last_error));
    if (question < 7)
        return sum_of_timeline(tracekit_get_timeline(profile, query, &timeline, &last_error));
    if (question == 7)
        return sum_of_scopes(tracekit_get_scopes(profile, query, NULL, &last_error));
    if (question == 8)
        return SUM_OF(count, tracekit_get_open_scopes(profile, query, &last_error));
    if (question == 9)
        return SUM_OF(count, tracekit_get_messages(profile, query, &notes, &last_error));
    if (question == 10)
        return SUM_OF(count, tracekit_get_lines(profile, query, "planted.c", &last_error));
    return SUM_OF(running_ns,
                  tracekit_find_call(profile, query, "a", TRACEKIT_FIND_LONGEST, &last_error));
}

START_TEST(any_one_allocation_may_fail) {
    struct model *model = random_model(5);
    const tracekit_query query = {.begin_ns = model->end / 8, .end_ns = model->end / 2};
    uint64_t expected = ask(model->profile, &query, (unsigned)_i);
    unsigned refusals = 0;
    for (long allocations = 0, left = -1; left < 0; allocations += 1 + allocations / 100) {
        tracekit_profile *profile = tracekit_profile_open(PLANTED, NULL);
        if (allocations % 2)
            EXPECT(ask(profile, &(tracekit_query){.end_ns = 1}, (unsigned)_i));
        until_failure = allocations;
        uint64_t answer = ask(profile, &query, (unsigned)_i);
        left = until_failure;
        until_failure = -1;
        EXPECT(answer ? answer == expected : strstr(last_error.message, "memory") != NULL);
        EXPECT_EQUAL(ask(profile, &query, (unsigned)_i), expected);
        EXPECT_EQUAL(SUM_OF(damaged_sections, tracekit_get_totals(profile, NULL, NULL)), 1);
        refusals += !answer;
        tracekit_profile_close(profile);
    }
    ck_assert_uint_gt(refusals, 10);
}
END_TEST

START_TEST(a_profile_opens_whole_or_not_at_all) {
    struct model *model = random_model(5);
    uint64_t expected = ask(model->profile, NULL, 7);
    for (long allocations = 0, left = -1; left < 0; allocations++) {
        until_failure = allocations;
        tracekit_profile *profile = tracekit_profile_open(PLANTED, &last_error);
        left = until_failure;
        until_failure = -1;
        if (!profile) {
            assert_contains(last_error.message, "memory");
            continue;
        }
        EXPECT_EQUAL(ask(profile, NULL, 7), expected);
        EXPECT_EQUAL(SUM_OF(damaged_sections, tracekit_get_totals(profile, NULL, NULL)), 1);
        tracekit_profile_close(profile);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_profile_opens_whole_or_not_at_all);
    tcase_add_loop_test(tests, any_one_allocation_may_fail, 0, QUESTIONS);
}
