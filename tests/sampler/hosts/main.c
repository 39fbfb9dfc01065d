/* sampled SCENARIO [ARGUMENT] */
#include "scenario.h"

#include <dirent.h>
#include <string.h>
#include <tracekit/tracekit.h>

static struct {
    const char *name;
    void (*run)(const char *argument);
} scenarios[128];
static size_t scenario_count;
static double cpu_before_main;

void add_scenario(const char *name, void (*run)(const char *argument)) {
    scenarios[scenario_count].name = name;
    scenarios[scenario_count++].run = run;
}

static int count_lines(const char *path, const char *word) {
    char line[512];
    int count = 0;
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file))
        count += strstr(line, word) != NULL;
    if (file)
        fclose(file);
    return count;
}

void settle(void) {
    for (int i = 0; i < 30 && count_lines("/proc/self/maps", "[perf_event]") < 2; i++)
        usleep(10000);
    usleep(30000);
}

void print_total(void) {
    double total = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_main;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[300];
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        if (count_lines(path, "tracekit"))
            total -= clock_ns((clockid_t)(~(unsigned)strtol(task->d_name, NULL, 10) << 3 | 6));
    }
    if (tasks)
        closedir(tasks);
    printf("total=%.0f\n", total);
}

int count_entries(const char *path) {
    int count = 0;
    DIR *folder = opendir(path);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

int main(int count, char **arguments) {
    cpu_before_main = cpu_ns();
    TRACEKIT_THREAD_NAME("main");
    for (size_t i = 0; count > 1 && i < scenario_count; i++) {
        if (strcmp(scenarios[i].name, arguments[1]) == 0) {
            scenarios[i].run(count > 2 ? arguments[2] : "");
            return 0;
        }
    }
    return 2;
}
