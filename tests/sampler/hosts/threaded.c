/* The smallest host with a thread, for building in many ways. As a plugin, it has `run`. */
#include "scenario.h"

#include <dlfcn.h>
#include <signal.h>
#include <tracekit/tracekit.h>

static FRAME void *on_thread(void *unused) {
    burn(150 * MS);
    return unused;
}

FRAME void run(void) {
    TRACEKIT_FUNCTION();
    pthread_join(start_thread(on_thread, NULL, 0), NULL);
    burn(150 * MS);
}

/* With an argument, it runs that plugin. */
int main(int count, char **arguments) {
    sigset_t all, old;
    sigfillset(&all);
    EXPECT(sigprocmask(SIG_BLOCK, &all, &old) == 0 &&
           pthread_sigmask(SIG_SETMASK, &old, NULL) == 0);
    void *plugin = count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    (plugin ? (void (*)(void))dlsym(plugin, "run") : run)();
    EXPECT(count == 1 || (plugin && dlclose(plugin) == 0));
    return 0;
}
