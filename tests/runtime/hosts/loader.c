/* Usage: loader ROUNDS PLUGIN... Loads, runs and unloads each in turn, and prints how often one
 * stayed. */
#include "host.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
    TRACEKIT_SCOPE("loader");
    int stayed = 0;
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        for (int i = 2; i < argc; i++) {
            void *plugin = dlopen(argv[i], RTLD_NOW);
            EXPECT(plugin);
            ((void (*)(void))dlsym(plugin, "mod_update"))();
            dlclose(plugin);
            stayed += dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD) != NULL;
        }
    }
    printf("%d", stayed);
    return 0;
}
