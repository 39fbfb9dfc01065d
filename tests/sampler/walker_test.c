/* The walker, with its cache and its reuse of the outer stack, agrees with the compiler's own
 * unwinder on stacks that change at random. */
#include "sampler/handler/snapshot.h"
#include "sampler/handler/space.h"
#include "sampler/stacks/modules.h"
#include "testing.h"

#include "hosts/scenario.h"

#include <alloca.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

static uint64_t seed = 1;
static unsigned walks, checked;

static uint64_t address_of(uint64_t frame) {
    const struct tk_module *module =
        tk_module_by_id(tk_modules_read_begin(), tk_frame_module(frame));
    uint64_t address = frame - module->code.frame_shift;
    tk_modules_read_end();
    return address;
}

static FRAME void compare(void) {
    void *expected[256];
    struct tk_registers registers;
    tk_registers_here(registers.values);
    struct tk_position start = tk_position_of(&registers);
    start.interrupted = false;
    struct tk_space *space = tk_space();
    struct tk_walked walked =
        tk_walker_walk(&space->for_handler, &start, tk_space_stack(space, start.sp));
    walks++;
    if (walked.end != TK_STEP_END) {
        TRACEKIT_EVENT_WITH_STACK("build the rules");
        usleep(1000);
        return;
    }
    /* A sanitizer adds a frame of its own at the inner end. */
    uint32_t count = (uint32_t)backtrace(expected, 256);
    EXPECT(count == walked.count || (SANITIZED && count == walked.count + 1));
    for (uint32_t i = 1; i < walked.count; i++)
        EXPECT(address_of(walked.frames[walked.count - i]) + 1 == (uintptr_t)expected[count - i]);
    checked++;
}

static void (*const steps[6])(int);

static inline __attribute__((always_inline)) void wander(int depth) {
    compare();
    while (depth < 40 && walks < 30000 && random_below(&seed, 100) < (depth ? 52 : 100))
        steps[random_below(&seed, TK_LENGTH(steps))](depth + 1);
    END_OF_FRAME();
}

/* The twins have frames of one size, so the same depth is reached by different ways. */
static FRAME void twin_one(int depth) {
    wander(depth);
}

static FRAME void twin_two(int depth) {
    wander(depth);
}

/* Its variables are left alone, so they hold the return addresses of earlier calls. */
static FRAME void stale(int depth) {
    char bytes[200];
    __asm__ volatile("" : : "r"(bytes) : "memory");
    wander(depth);
}

static FRAME void varying(int depth) {
    void *bytes = alloca(16 * random_below(&seed, 12));
    __asm__ volatile("" : : "r"(bytes) : "memory");
    wander(depth);
}

static FRAME void varying_twin(int depth) {
    void *bytes = alloca(16 * random_below(&seed, 12));
    __asm__ volatile("" : : "r"(bytes) : "memory");
    wander(depth);
}

static FRAME void aligned(int depth) {
    _Alignas(64) char bytes[64];
    __asm__ volatile("" : : "r"(bytes) : "memory");
    wander(depth);
}

static void (*const steps[6])(int) = {twin_one, twin_two, stale, varying, varying_twin, aligned};

static void *wander_on_thread(void *unused) {
    twin_one(0);
    return unused;
}

START_TEST(walks_agree_with_backtrace) {
    ck_assert(
        tracekit_start(&(tracekit_options){sizeof(tracekit_options), .path = "p.tracekit"}, NULL));
    seed += (uint64_t)_i;
    if (_i)
        pthread_join(start_thread(wander_on_thread, NULL, 0), NULL);
    else
        twin_one(0);
    tracekit_stop();
    ck_assert_uint_gt(checked, 25000);
}
END_TEST

START_TEST(a_stack_is_copied_though_nothing_is_mapped_just_below_it) {
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(mprotect(pages, page, PROT_NONE) == 0);
    const struct tk_stack_range stack = {(uintptr_t)pages, (uintptr_t)pages + 2 * page};
    struct tk_registers registers = {0};
    uint64_t sp = registers.values[TK_REGISTER_SP] = stack.low + page + 16;
    pages[page + 16] = 42;
    const struct tk_snapshot *snapshot = tk_snapshot_take(&registers, stack, 0);
    ck_assert_uint_eq(snapshot->address + snapshot->size, stack.high);
    ck_assert_int_eq(snapshot->bytes[sp - snapshot->address], 42);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_stack_is_copied_though_nothing_is_mapped_just_below_it);
    tcase_add_loop_test(tests, walks_agree_with_backtrace, 0, 2);
}
