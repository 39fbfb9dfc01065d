/* Built under several names, which are all that differs. */
#include "scenario.h"

static __thread char local[4096];

static FRAME void WORK(double ns) {
    local[sizeof local - 1]++;
    burn(ns);
}

void run(double ns) {
    WORK(ns);
    END_OF_FRAME();
}
