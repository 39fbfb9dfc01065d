#include "tools/viewer/browser.h"

#include "tools/output.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

/* In a session of its own, so that Ctrl-C stops the viewer and not the browser. Returns an errno.
 */
static int start_detached(char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int failure = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

void tk_open_browser(const char *address) {
    if (!is_set("BROWSER") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY")) {
        note(
            "there is no desktop here; open the address in a browser, through a tunnel if need be");
        return;
    }
    /* xdg-open knows $BROWSER's other forms: a list, or a command with arguments. */
    const char *browser = getenv("BROWSER");
    const char *program = browser && *browser && !strpbrk(browser, ": %") ? browser : "xdg-open";
    int failure = start_detached((char *[]){(char *)program, (char *)address, NULL});
    if (failure)
        note("cannot start %s: %s; open the address in a browser", program, strerror(failure));
}
