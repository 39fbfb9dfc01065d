/* Waits, holds and holders, from planted lock records. */
#include "format/wait_records.h"
#include "tests/memory/asking.h"

enum { A = 1, B, C, ASSETS = 1, LOAD, DRAW, LOCK = 0x1000 };
#define US UINT64_C(1000)

static struct synth *synth;

static void begin(void) {
    synth = synth_open(PROFILE);
    for (int i = A; i <= C; i++)
        synth_thread(synth, "thread");
    synth_site(synth, "assets", "");
    synth_site(synth, "load", "");
    synth_site(synth, "draw", "");
}

static void at(uint64_t us, uint32_t thread, uint8_t kind) {
    RECORD(synth, thread, us * US, kind, LOCK, ASSETS);
}

static const tracekit_lock *finish(uint64_t us) {
    synth_close(synth, us * US);
    open_asked(PROFILE);
    const tracekit_locks *locks = ASK(locks, NULL);
    ck_assert_uint_eq(locks->count, 1);
    return locks->locks;
}

/* The loop swaps the threads, so that the release and the acquisition sort each way. */
START_TEST(a_wait_names_its_holder_and_both_scopes) {
    uint32_t holder = _i ? A : B, waiter = A + B - holder;
    begin();
    synth_begin(synth, holder, 0, LOAD);
    synth_begin(synth, waiter, 0, DRAW);
    at(10, holder, TK_RECORD_LOCK_ACQUIRED);
    synth_cut(synth, 20 * US);
    synth_record(synth, waiter, 30 * US,
                 &(struct tk_record){.kind = TK_RECORD_LOCK_WAIT,
                                     TK_FIELDS(LOCK, ASSETS),
                                     .frames = (uint64_t[]){synth_function(synth, "find_mesh")},
                                     .frame_count = 1});
    synth_cut(synth, 50 * US);
    at(100, holder, TK_RECORD_LOCK_RELEASE);
    at(100, waiter, TK_RECORD_LOCK_ACQUIRED);
    at(105, waiter, TK_RECORD_LOCK_RELEASE);
    const tracekit_lock *lock = finish(200);
    ck_assert(lock->acquisitions == 2 && lock->waits == 1 && lock->wait_ns == 70 * US);
    ck_assert(lock->hold_ns == 95 * US && lock->max_hold_ns == 90 * US);
    ck_assert(lock->holder_count == 1 && lock->holders->thread == holder);
    ck_assert_str_eq(lock->holders->scope, "load");

    const tracekit_query middle = {.begin_ns = 60 * US, .end_ns = 80 * US};
    lock = ASK(locks, &middle)->locks;
    ck_assert(lock->acquisitions == 0 && lock->wait_ns == 20 * US && lock->hold_ns == 20 * US);
    const tracekit_lock_waits *waits = ASK(lock_waits, &middle, 0);
    ck_assert(waits->count == 1 && waits->waits->holder == holder && !waits->waits->unfinished);
    ck_assert_str_eq(waits->waits->scope, "draw");
    ck_assert_uint_eq(own_cost(ASK(wait_tree, &middle, NULL), "find_mesh").weight, 20 * US);
    ck_assert_uint_eq(ASK(lock_waits, &(tracekit_query){.begin_ns = 100 * US}, 0)->count, 0);
    const tracekit_query other = {.threads = &holder, .thread_count = 1};
    ck_assert_uint_eq(ASK(locks, &other)->locks->waits, 0);
}
END_TEST

START_TEST(many_short_holds_outweigh_one_longer_one) {
    begin();
    at(0, A, TK_RECORD_LOCK_WAIT);
    for (uint64_t us = 0; us < 100; us += 10) {
        at(us, B, TK_RECORD_LOCK_ACQUIRED);
        at(us + 9, B, TK_RECORD_LOCK_RELEASE);
    }
    at(100, C, TK_RECORD_LOCK_ACQUIRED);
    at(130, C, TK_RECORD_LOCK_RELEASE);
    at(131, A, TK_RECORD_LOCK_ACQUIRED);
    ck_assert_uint_eq(finish(200)->holders->thread, B);
}
END_TEST

START_TEST(a_writer_waits_for_the_reader_that_stays_longest) {
    begin();
    at(0, B, TK_RECORD_LOCK_ACQUIRED);
    at(1, C, TK_RECORD_LOCK_ACQUIRED);
    at(10, A, TK_RECORD_LOCK_WAIT);
    at(20, C, TK_RECORD_LOCK_RELEASE);
    at(90, B, TK_RECORD_LOCK_RELEASE);
    at(91, A, TK_RECORD_LOCK_GAVE_UP);
    const tracekit_lock *lock = finish(200);
    ck_assert(lock->holders->thread == B && lock->hold_ns == 109 * US && lock->wait_ns == 81 * US);
}
END_TEST

START_TEST(a_recursive_lock_is_held_once_and_a_fiber_may_carry_it_to_another_thread) {
    begin();
    at(0, A, TK_RECORD_LOCK_ACQUIRED);
    at(10, A, TK_RECORD_LOCK_ACQUIRED);
    at(20, A, TK_RECORD_LOCK_RELEASE);
    at(50, B, TK_RECORD_LOCK_RELEASE);
    const tracekit_lock *lock = finish(200);
    ck_assert(lock->acquisitions == 2 && lock->hold_ns == 50 * US);
}
END_TEST

START_TEST(a_holder_is_found_without_its_acquisition_or_after_its_release) {
    begin();
    if (_i)
        at(5, B, TK_RECORD_LOCK_RELEASE);
    at(10, A, TK_RECORD_LOCK_WAIT);
    if (!_i)
        at(50, B, TK_RECORD_LOCK_RELEASE);
    at(51, A, TK_RECORD_LOCK_ACQUIRED);
    ck_assert_uint_eq(finish(200)->holders->thread, B);
}
END_TEST

START_TEST(announcing_a_wait_for_a_free_lock_is_no_contention) {
    begin();
    at(10, A, TK_RECORD_LOCK_WAIT);
    at(11, A, TK_RECORD_LOCK_ACQUIRED);
    ck_assert_uint_eq(finish(200)->waits, 0);
}
END_TEST

START_TEST(a_pause_ends_what_is_open) {
    begin();
    at(0, B, TK_RECORD_LOCK_ACQUIRED);
    at(10, A, TK_RECORD_LOCK_WAIT);
    RECORD(synth, C, 30 * US, TK_RECORD_PAUSE, 1);
    RECORD(synth, C, 100 * US, TK_RECORD_PAUSE, 0);
    const tracekit_lock *lock = finish(200);
    ck_assert(lock->hold_ns == 30 * US && lock->wait_ns == 20 * US);
    ck_assert(!ASK(lock_waits, NULL, 0)->waits->unfinished);
}
END_TEST

enum { LOCKS = 3, TICKS = 2000 };

struct model {
    uint32_t owners[LOCKS], wanted[C + 1]; /* the second is a lock's index plus one */
    tracekit_lock totals;
};

/* Each thread wants or holds one lock at a time. */
static void take_turn(struct model *model, uint32_t thread, uint64_t time, uint32_t lock,
                      bool counts) {
    lock = model->wanted[thread] ? model->wanted[thread] - 1 : lock;
    uint32_t *owner = &model->owners[lock];
    if (*owner == thread) {
        RECORD(synth, thread, time, TK_RECORD_LOCK_RELEASE, LOCK + lock);
        *owner = model->wanted[thread] = 0;
        return;
    }
    if (!*owner) {
        RECORD(synth, thread, time, TK_RECORD_LOCK_ACQUIRED, LOCK + lock, ASSETS);
        model->totals.acquisitions += counts;
        *owner = thread;
    } else if (!model->wanted[thread]) {
        RECORD(synth, thread, time, TK_RECORD_LOCK_WAIT, LOCK + lock, ASSETS);
    }
    model->wanted[thread] = lock + 1;
}

START_TEST(totals_match_a_count_of_ticks) {
    uint64_t seed = (uint64_t)_i + 1, tick_ns = 10 * US;
    uint64_t first = random_below(&seed, TICKS / 2), past = TICKS - random_below(&seed, TICKS / 3);
    struct model model = {0};
    begin();
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        bool counts = tick >= first && tick < past;
        if (!random_below(&seed, 200))
            synth_cut(synth, tick * tick_ns);
        for (uint32_t thread = C; thread >= A; thread--)
            if (!random_below(&seed, 3))
                take_turn(&model, thread, tick * tick_ns, (uint32_t)random_below(&seed, LOCKS),
                          counts);
        for (uint32_t thread = A; counts && thread <= C; thread++)
            if (model.wanted[thread])
                *(model.owners[model.wanted[thread] - 1] == thread ? &model.totals.hold_ns
                                                                   : &model.totals.wait_ns) +=
                    tick_ns;
    }
    finish(TICKS * 10);
    const tracekit_lock *lock =
        ASK(locks, &(tracekit_query){.begin_ns = first * tick_ns, .end_ns = past * tick_ns})->locks;
    ck_assert_uint_eq(lock->acquisitions, model.totals.acquisitions);
    ck_assert_uint_eq(lock->hold_ns, model.totals.hold_ns);
    ck_assert_uint_eq(lock->wait_ns, model.totals.wait_ns);
    for (size_t i = 0; i < lock->holder_count; i++)
        ck_assert_uint_ne(lock->holders[i].thread, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_wait_names_its_holder_and_both_scopes, 0, 2);
    tcase_add_test(tests, many_short_holds_outweigh_one_longer_one);
    tcase_add_test(tests, a_writer_waits_for_the_reader_that_stays_longest);
    tcase_add_test(tests, a_recursive_lock_is_held_once_and_a_fiber_may_carry_it_to_another_thread);
    tcase_add_loop_test(tests, a_holder_is_found_without_its_acquisition_or_after_its_release, 0,
                        2);
    tcase_add_test(tests, announcing_a_wait_for_a_free_lock_is_no_contention);
    tcase_add_test(tests, a_pause_ends_what_is_open);
    tcase_add_loop_test(tests, totals_match_a_count_of_ticks, 0, 20);
}
