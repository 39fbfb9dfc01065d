/* Every release opens the profiles of every earlier one. The files in tests/profiles never change:
 * a new format version adds its own. */
#include "profiles.h"

#define PROFILES SOURCE_DIR "/tests/profiles/"

START_TEST(version_1_gives_every_kind_of_record) {
    const struct facts *facts = read_facts(PROFILES "version-1.tracekit");
    const tracekit_totals *totals = facts->totals;
    ck_assert(totals->complete && totals->scopes == 31 && totals->samples == 21 &&
              totals->lost_samples == 4);
    ck_assert(scope_named(facts, "update")->total_ns == 6000000 &&
              scope_named(facts, "update")->self_ns == 3000000);
    ck_assert_str_eq(open_scope_named(facts, "hang")->thread_name, "worker");
    assert_contains(run_ok(TRACEKIT_COMMAND " export " PROFILES
                                            "version-1.tracekit --format folded -o f && cat f"),
                    "main;step;dot 3004\n");

    const tracekit_frame_list *frames = tracekit_get_frame_list(facts->profile, NULL, NULL);
    const tracekit_gpu *gpu = tracekit_get_gpu(facts->profile, NULL, NULL);
    const tracekit_memory *memory = tracekit_get_memory(facts->profile, NULL, NULL, NULL);
    ck_assert(frames->count == 10 && gpu->queue_count == 2 && gpu->queues[0].busy_ns == 300000);
    ck_assert(memory->total.allocated_bytes == 128 && memory->total.leaked_bytes == 28);
    assert_contains(run_ok(TRACEKIT_COMMAND " waits " PROFILES "version-1.tracekit"), "queue");
    tracekit_release(frames);
    tracekit_release(gpu);
    tracekit_release(memory);
}
END_TEST

START_TEST(version_1_gives_fibers) {
    const struct facts *facts = read_facts(PROFILES "version-1-fibers.tracekit");
    /* Two jobs each run three times for 5 us, 1 us apart. The second never ends. */
    const tracekit_scope_row *job = scope_named(facts, "job");
    ck_assert(facts->totals->complete && facts->open->count == 1 &&
              facts->open->scopes[0].suspended);
    ck_assert(job->calls.count == 1 && job->total_ns == 30000 && job->suspended_ns == 2000);
    ck_assert_uint_eq(scope_named(facts, "update")->total_ns, 22500);
}
END_TEST

START_TEST(version_1_gives_a_killed_flight_recorder) {
    const struct facts *facts = read_facts(PROFILES "version-1-ring.tracekit");
    ck_assert(facts->info->state == TRACEKIT_STATE_RECOVERED && !facts->info->skipped_bytes &&
              !facts->totals->damaged_sections);
    ck_assert(facts->totals->scopes == 381946 &&
              scope_named(facts, "load asset")->total_ns == 1502320439);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, version_1_gives_every_kind_of_record);
    tcase_add_test(tests, version_1_gives_fibers);
    tcase_add_test(tests, version_1_gives_a_killed_flight_recorder);
}
