/* time_command LABEL RUNS COMMAND...: a command's median wall time and its peak memory. */
#include "bench/measure.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RUNS = 100 };

static int run_silently(char **words) {
    pid_t child = fork();
    if (child == 0) {
        int null = open("/dev/null", O_WRONLY);
        dup2(null, STDOUT_FILENO);
        dup2(null, STDERR_FILENO);
        execvp(words[0], words);
        _exit(127);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

int main(int count, char **words) {
    size_t runs = count > 3 ? strtoul(words[2], NULL, 10) : 0;
    if (runs < 1 || runs > MOST_RUNS) {
        fprintf(stderr, "usage: time_command LABEL RUNS COMMAND...\n");
        return 2;
    }
    double times[MOST_RUNS];
    for (size_t i = 0; i < runs; i++) {
        double began = now_ns();
        if (run_silently(words + 3) != 0) {
            fprintf(stderr, "%s: the command failed\n", words[1]);
            return 1;
        }
        times[i] = (now_ns() - began) / 1e6;
    }
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    char label[256];
    snprintf(label, sizeof label, "%s (%ld MiB)", words[1], usage.ru_maxrss / 1024);
    print_row(label, median(times, runs), "ms", 0);
    return 0;
}
