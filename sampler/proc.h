/* What /proc says of this process. These use bare system calls, so none is a cancellation point. */
#ifndef TK_SAMPLER_PROC_H
#define TK_SAMPLER_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Calls `visit` for each line of a file, without its newline. False if it cannot be opened. With
 * `offset` it starts there, and moves it past the last whole line. */
bool tk_each_line(const char *path, uint64_t *offset, void (*visit)(char *line, void *context),
                  void *context);

struct tk_mapping {
    uint64_t start, end;
    bool readable;
    const char *path;
};
void tk_each_mapping(void (*visit)(const struct tk_mapping *mapping, void *context), void *context);

void tk_each_task(void (*visit)(pid_t tid));
/* 0 when /proc is not there. */
unsigned tk_task_count(void);

/* Nanoseconds for which a thread has waited for a CPU. */
bool tk_task_waited(pid_t tid, uint64_t *ns);

enum tk_task_state { TK_TASK_UNKNOWN, TK_TASK_DENIED, TK_TASK_RUNNING, TK_TASK_BLOCKED };
struct tk_blocked_at {
    long call; /* -1 outside a system call */
    uint64_t first_argument, sp, pc;
};
enum tk_task_state tk_task_state(pid_t tid, struct tk_blocked_at *at);

/* Whether the thread blocks this signal, or is waiting to take it with sigwait. */
bool tk_task_holds_back(pid_t tid, int signal);

#endif
