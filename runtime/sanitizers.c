#include "runtime/sanitizers.h"

#include "base/os.h"

#include <string.h>

void tk_abandon(void *state, size_t size) {
    void *copy = __lsan_register_root_region ? tk_map_pages(size) : NULL;
    if (copy)
        tk_show_to_leak_checker(memcpy(copy, state, size), size);
    memset(state, 0, size);
}
