#include "sampler/stacks/listed_names.h"

#include "sampler/proc.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add(struct tk_name_list *list, uint64_t start, uint64_t size, const char *name,
                size_t length) {
    const char *copy = start && length ? tk_arena_copy(&list->text, name, length) : NULL;
    if (copy)
        (void)tk_push(&list->names,
                      (struct tk_listed_name){start, start + size, 0, list->names.count, copy});
}

/* "ADDRESS TYPE NAME", and a tab and a module's name, or not. Hidden addresses read as zero. */
static void parse_kernel(char *line, void *list) {
    uint64_t start = strtoull(line, &line, 16);
    if (line[0] && line[1] && line[2] && strchr("tTwW", line[1]))
        add(list, start, 0, line + 3, strcspn(line + 3, "\t"));
}

/* "START SIZE NAME". */
static void parse_jit(char *line, void *list) {
    uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
    size_t blanks = strspn(line, " \t");
    if (blanks)
        add(list, start, size, line + blanks, strcspn(line + blanks, "\r"));
}

static int by_start(const void *left, const void *right) {
    const struct tk_listed_name *a = left, *b = right;
    return a->start != b->start ? TK_COMPARE(a->start, b->start) : TK_COMPARE(a->order, b->order);
}

static void set_reaches(struct tk_name_list *list) {
    uint64_t reach = 0;
    TK_EACH (name, &list->names)
        name->reach = reach = TK_MAX(reach, name->end);
}

void tk_name_list_read_kernel(struct tk_name_list *list) {
    if (list->offset)
        return;
    tk_each_line("/proc/kallsyms", &list->offset, parse_kernel, list);
    tk_sort(&list->names, by_start);
    for (size_t i = 1; i < list->names.count; i++)
        list->names.items[i - 1].end = list->names.items[i].start;
    set_reaches(list);
}

void tk_name_list_read_jit(struct tk_name_list *list) {
    char path[48];
    struct stat status;
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    /* Anyone can put a file in /tmp. */
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid())
        return;
    if ((uint64_t)status.st_size < list->offset)
        tk_name_list_free(list);
    size_t known = list->names.count;
    tk_each_line(path, &list->offset, parse_jit, list);
    if (list->names.count > known) {
        tk_sort(&list->names, by_start);
        set_reaches(list);
    }
}

const char *tk_name_list_find(const struct tk_name_list *list, uint64_t address) {
    const struct tk_listed_name *names = list->names.items, *best = NULL;
    size_t low = 0, high = list->names.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (names[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- && names[low].reach > address)
        if (names[low].end > address && (!best || names[low].order > best->order))
            best = &names[low];
    return best ? best->name : NULL;
}

void tk_name_list_free(struct tk_name_list *list) {
    tk_array_free(&list->names);
    tk_arena_free(&list->text);
    list->offset = 0;
}
