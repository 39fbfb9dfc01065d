/* A plugin, built once for each NAME. A static in an inline function could keep it from unloading.
 */
#include <tracekit/tracekit.h>

template <class T> inline void in_template() {
    TRACEKIT_SCOPE("template " NAME);
    TRACEKIT_COUNTER("counter " NAME, 1);
}

extern "C" void mod_update() {
    TRACEKIT_SCOPE(NAME);
    in_template<int>();
}
