#include "sampler/proc.h"

#include "base/array.h"
#include "sampler/handler/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long open_file(const char *path) {
    return syscall(SYS_openat, (long)AT_FDCWD, path, (long)(O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

static bool read_task_file(pid_t tid, const char *name, char *text, size_t capacity) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    long fd = open_file(path);
    if (fd < 0)
        return false;
    long size = syscall(SYS_read, fd, text, capacity - 1);
    syscall(SYS_close, fd);
    text[TK_MAX(size, 0)] = '\0';
    return size > 0;
}

bool tk_each_line(const char *path, uint64_t *offset, void (*visit)(char *line, void *context),
                  void *context) {
    long fd = open_file(path), size;
    if (fd < 0)
        return false;
    char text[16 << 10];
    uint64_t position = offset ? *offset : 0;
    size_t held = 0;
    bool skipping = false; /* the rest of a line that is longer than the buffer */
    syscall(SYS_lseek, fd, position, (long)SEEK_SET);
    while ((size = syscall(SYS_read, fd, text + held, sizeof text - held)) > 0) {
        char *line = text, *end = text + held + size;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            if (!skipping)
                visit(line, context);
            skipping = false;
        }
        if (line == text && end == text + sizeof text)
            line = end, skipping = true;
        position += (uint64_t)(line - text);
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    syscall(SYS_close, fd);
    if (offset)
        *offset = position;
    return true;
}

struct mapping_visitor {
    void (*visit)(const struct tk_mapping *mapping, void *context);
    void *context;
};

static void parse_mapping(char *line, void *context) {
    const struct mapping_visitor *visitor = context;
    struct tk_mapping mapping = {.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return;
    mapping.end = strtoull(line + 1, &line, 16);
    mapping.readable = line[0] && line[1] == 'r';
    mapping.path = line + strcspn(line, "/[");
    visitor->visit(&mapping, visitor->context);
}

void tk_each_mapping(void (*visit)(const struct tk_mapping *mapping, void *context),
                     void *context) {
    tk_each_line("/proc/thread-self/maps", NULL, parse_mapping,
                 &(struct mapping_visitor){visit, context});
}

void tk_each_task(void (*visit)(pid_t tid)) {
    long fd = open_file("/proc/self/task"), size;
    _Alignas(struct dirent64) char entries[8 << 10];
    while (fd >= 0 && (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size; at += ((const struct dirent64 *)(entries + at))->d_reclen) {
            long tid = strtol(entries + at + offsetof(struct dirent64, d_name), NULL, 10);
            if (tid > 0)
                visit((pid_t)tid);
        }
    }
    if (fd >= 0)
        syscall(SYS_close, fd);
}

unsigned tk_task_count(void) {
    struct stat status;
    return stat("/proc/self/task", &status) == 0 ? (unsigned)status.st_nlink - 2 : 0;
}

bool tk_task_waited(pid_t tid, uint64_t *ns) {
    char text[96], *rest;
    if (!read_task_file(tid, "schedstat", text, sizeof text))
        return false;
    strtoull(text, &rest, 10);
    *ns = strtoull(rest, &rest, 10);
    return strtoull(rest, NULL, 10) != 0; /* a kernel that does not count says "0 0 0" */
}

enum tk_task_state tk_task_state(pid_t tid, struct tk_blocked_at *at) {
    char text[256], *rest;
    if (!read_task_file(tid, "syscall", text, sizeof text))
        return errno == EACCES || errno == EPERM ? TK_TASK_DENIED : TK_TASK_UNKNOWN;
    if (text[0] == 'r')
        return TK_TASK_RUNNING;
    /* The call, its arguments if it is one, sp and pc. */
    *at = (struct tk_blocked_at){.call = strtol(text, &rest, 10)};
    at->first_argument = strtoull(rest, NULL, 16);
    while (*rest == ' ') {
        at->sp = at->pc;
        at->pc = strtoull(rest + 1, &rest, 16);
    }
    return at->pc ? TK_TASK_BLOCKED : TK_TASK_UNKNOWN;
}

bool tk_task_holds_back(pid_t tid, int signal) {
    static const char label[] = "\nSigBlk:";
    char text[4096];
    const char *line =
        read_task_file(tid, "status", text, sizeof text) ? strstr(text, label) : NULL;
    uint64_t mask = line ? strtoull(line + strlen(label), NULL, 16) : 0, awaited = 0;
    struct tk_blocked_at at;
    if (tk_task_state(tid, &at) == TK_TASK_BLOCKED && at.call == SYS_rt_sigtimedwait)
        tk_peek(&awaited, at.first_argument, sizeof awaited);
    return (mask | awaited) >> (signal - 1) & 1;
}
