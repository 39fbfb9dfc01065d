/* Runs a command, and prints its time and peak memory. Usage: command_cost LABEL COMMAND... */
#include "bench/measure.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    double start = now_ns();
    pid_t child;
    int status;
    struct rusage usage;
    if (argc < 3 || posix_spawn(&child, argv[2], &quiet, NULL, argv + 2, environ) ||
        wait4(child, &status, 0, &usage) < 0 || status)
        return 1;
    char unit[32];
    snprintf(unit, sizeof unit, "s, %ld MiB", usage.ru_maxrss / 1024);
    print_row(argv[1], (now_ns() - start) / 1e9, unit, 0);
}
