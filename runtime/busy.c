#include "runtime/emit.h"

static __thread unsigned depth;

bool tk_is_busy(void) {
    return depth > 0;
}

void tk_busy_begin(void) {
    depth++;
}

void tk_busy_end(void) {
    depth--;
}
