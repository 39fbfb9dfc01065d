#include "runtime/clock.h"

#include <tracekit/parse.h>

bool tk_ticks_are_ns;
static struct tk_tick_scale origin;

/* The kernel withdraws a counter that it finds to drift between cores, or to stop. */
static bool counter_is_trusted(void) {
    char sources[256] = " ";
    const char *setting = secure_getenv("TRACEKIT_TSC");
    bool trusted;
    if (setting && tracekit_parse_switch(setting, &trusted))
        return trusted;
    tk_read_small_file("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                       sources + 1, sizeof sources - 1);
    return strstr(sources, " tsc ") || strstr(sources, " arch_sys_counter ");
}

/* Of several tries, the one least stretched by an interrupt. */
static struct tk_tick_scale read_both(void) {
    struct tk_tick_scale best = {0};
    for (uint64_t try = 0, shortest = UINT64_MAX; try < 4; try++) {
        uint64_t before = tk_monotonic_ns(), ticks = tk_clock_ticks(), after = tk_monotonic_ns();
        if (after - before < shortest) {
            shortest = after - before;
            best =
                (struct tk_tick_scale){ticks, tk_ticks_are_ns ? ticks : before + shortest / 2, 1};
        }
    }
    return best;
}

void tk_clock_choose(void) {
    if (origin.ns)
        return;
    tk_ticks_are_ns = !counter_is_trusted();
    origin = read_both();
}

struct tk_tick_scale tk_clock_read(void) {
    struct tk_tick_scale now = read_both();
    if (now.ticks > origin.ticks && now.ns > origin.ns)
        now.ns_per_tick = (double)(now.ns - origin.ns) / (double)(now.ticks - origin.ticks);
    return now;
}

/* Times short loops of every length. A clock that moves in steps gives differences in clusters. */
static double step_in_ticks(void) {
    enum { RANGE = 1024, LOOPS = 400, SMALLEST_STEP = 8, CLUSTERS = 4 };
    bool seen[RANGE] = {0};
    for (unsigned length = 0; length < 2 * LOOPS; length++) {
        uint64_t begin = tk_clock_ticks();
        for (unsigned i = 0; i < length % LOOPS; i++)
            __asm__ __volatile__("");
        uint64_t ticks = tk_clock_ticks() - begin;
        if (ticks < RANGE)
            seen[ticks] = true;
    }
    unsigned first = 0, last = 0, clusters = 0, narrowest = RANGE, widest = 0;
    for (unsigned ticks = 3; ticks < RANGE && clusters <= CLUSTERS; ticks++) {
        if (!seen[ticks] || seen[ticks - 1])
            continue;
        if (clusters++) {
            narrowest = TK_MIN(narrowest, ticks - last);
            widest = TK_MAX(widest, ticks - last);
        } else {
            first = ticks;
        }
        last = ticks;
    }
    bool regular = clusters > CLUSTERS && narrowest >= SMALLEST_STEP && widest <= narrowest + 2;
    return regular ? (double)(last - first) / CLUSTERS : 1;
}

uint64_t tk_clock_step_ns(double ns_per_tick) {
    enum { TRIES = 3, LARGEST = 50 };
    double ticks = 1;
    for (int try = 0; try < TRIES && ticks == 1; try++)
        ticks = step_in_ticks();
    uint64_t step = (uint64_t)(TK_MIN(ticks * ns_per_tick, LARGEST) + 0.3);
    return TK_MAX(step, 1);
}
