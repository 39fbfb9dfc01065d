#include "sampler/clocks/perf.h"

#include "base/array.h"
#include "sampler/handler/handler.h"
#include "sampler/handler/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct tk_perf_counter tk_perf_counters[TK_COUNTERS] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
};

static struct perf_event_attr event(uint32_t type, uint64_t config) {
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = type,
                                    .config = config,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static struct perf_event_attr task_clock(uint64_t period_ns, uint64_t sample_type) {
    struct perf_event_attr attributes = event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    attributes.sample_period = period_ns;
    attributes.sample_type = sample_type;
    return attributes;
}

static int open_event(struct perf_event_attr attributes, pid_t tid, int leader) {
    return (int)syscall(SYS_perf_event_open, &attributes, (long)tid, -1L, (long)leader,
                        PERF_FLAG_FD_CLOEXEC);
}

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool map_ring(struct tk_ring *ring, int fd, size_t size) {
    size = size ? TK_MAX(size, page_size()) : 0;
    char *pages = fd < 0
                      ? MAP_FAILED
                      : mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (pages != MAP_FAILED)
        *ring = (struct tk_ring){(struct perf_event_mmap_page *)pages, pages + page_size(), size};
    return pages != MAP_FAILED;
}

static bool open_ring(struct tk_ring *ring, struct perf_event_attr attributes, pid_t tid,
                      int leader, size_t size) {
    int fd = open_event(attributes, tid, leader);
    bool mapped = map_ring(ring, fd, size);
    if (fd >= 0)
        close(fd);
    return mapped;
}

void tk_perf_close(struct tk_ring *ring) {
    if (ring->header)
        munmap(ring->header, page_size() + ring->size);
    *ring = (struct tk_ring){0};
}

int tk_perf_refusal(bool in_kernel) {
    struct perf_event_attr attributes = task_clock(0, 0);
    attributes.exclude_kernel = !in_kernel;
    /* The kernel checks permission before it looks for the thread, and no thread has this id. */
    open_event(attributes, INT_MAX, -1);
    return errno == ESRCH ? 0 : errno;
}

const char *tk_perf_cure(int refusal, bool in_kernel) {
    if (refusal == EACCES)
        return in_kernel ? "set kernel.perf_event_paranoid to 1, or give the program CAP_PERFMON"
                         : "set kernel.perf_event_paranoid to 2, or give the program CAP_PERFMON";
    return refusal == EPERM ? "let the sandbox pass perf_event_open (Docker: --cap-add PERFMON)"
                            : "use a kernel and a sandbox that provide perf_event_open";
}

bool tk_perf_open_keeper(struct tk_ring *ring) {
    return open_ring(ring, event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY), 0, -1, 0);
}

static struct perf_event_attr counter(unsigned index) {
    return event(tk_perf_counters[index].type, tk_perf_counters[index].config);
}

unsigned tk_perf_count_counters(void) {
    unsigned count = 0;
    for (int fd; count < TK_COUNTERS && (fd = open_event(counter(count), 0, -1)) >= 0; count++)
        close(fd);
    return count;
}

bool tk_perf_open_clock(struct tk_perf_clock *clock, pid_t tid, uint64_t period_ns,
                        unsigned counters) {
    struct perf_event_attr attributes = task_clock(period_ns, counters ? PERF_SAMPLE_READ : 0);
    attributes.read_format = PERF_FORMAT_GROUP;
    attributes.disabled = 1;
    int fd = open_event(attributes, tid, -1);
    bool opened = map_ring(&clock->ring, fd, counters ? 1 : 0);
    for (unsigned i = 0; opened && i < counters; i++)
        if (!open_ring(&clock->counters[i], counter(i), tid, fd, 0))
            break;
    /* The signal is chosen before O_ASYNC is set: the default one, SIGIO, would kill the host. */
    opened = opened && fcntl(fd, F_SETSIG, TK_SAMPLE_SIGNAL) == 0 &&
             fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, tid}) == 0 &&
             fcntl(fd, F_SETFL, O_ASYNC) == 0 && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
    if (fd >= 0)
        close(fd);
    if (!opened)
        tk_perf_close_clock(clock);
    return opened;
}

void tk_perf_close_clock(struct tk_perf_clock *clock) {
    tk_perf_close(&clock->ring);
    for (unsigned i = 0; i < TK_COUNTERS; i++)
        tk_perf_close(&clock->counters[i]);
}

bool tk_perf_open_kernel(struct tk_ring *ring, pid_t tid, uint64_t period_ns) {
    struct perf_event_attr attributes =
        task_clock(period_ns, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER);
    attributes.exclude_kernel = 0;
    attributes.exclude_user = attributes.exclude_callchain_user = 1;
    attributes.sample_regs_user = UINT64_C(1) << tk_perf_register(TK_REGISTER_SP) |
                                  UINT64_C(1) << tk_perf_register(TK_REGISTER_PC);
    return open_ring(ring, attributes, tid, -1, 16 << 10);
}

bool tk_perf_open_switches(struct tk_ring *ring, pid_t tid, size_t size) {
    struct perf_event_attr attributes = event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    attributes.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    attributes.context_switch = attributes.sample_id_all = 1;
    return open_ring(ring, attributes, tid, -1, size);
}

uint64_t tk_perf_register_mask(void) {
    uint64_t mask = 0;
    for (unsigned i = 0; i < TK_REGISTER_COUNT; i++)
        mask |= UINT64_C(1) << tk_perf_register(i);
    return mask;
}

bool tk_perf_open_stacks(struct tk_ring *ring, pid_t tid, uint64_t period_ns, bool in_kernel) {
    struct perf_event_attr attributes =
        task_clock(period_ns, PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_USER |
                                  PERF_SAMPLE_STACK_USER);
    attributes.exclude_kernel = !in_kernel;
    attributes.sample_regs_user = tk_perf_register_mask();
    attributes.sample_stack_user = TK_PERF_STACK_BYTES;
    return open_ring(ring, attributes, tid, -1, 512 << 10);
}
