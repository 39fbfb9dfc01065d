/* Runs frames until its input ends. After a line of input it has a scope called "late". */
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <tracekit/tracekit.h>
#include <unistd.h>

int main(void) {
    puts("started");
    fflush(stdout);
    for (bool late = false;;) {
        TRACEKIT_FRAME();
        TRACEKIT_SCOPE("tick");
        char line[16];
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 5) > 0) {
            if (read(STDIN_FILENO, line, sizeof line) <= 0)
                return 0;
            late = true;
        }
        if (late) {
            TRACEKIT_SCOPE("late");
        }
    }
}
