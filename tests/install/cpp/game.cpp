#include <ctime>
#include <tracekit/tracekit.h>

namespace game {
volatile unsigned sink;

__attribute__((noinline)) void hot_spot() {
    for (unsigned i = 0; i < 1000000; i++)
        sink = sink + i;
}
} // namespace game

int main() {
    while (std::clock() < CLOCKS_PER_SEC / 10) {
        TRACEKIT_SCOPE("update");
        game::hot_spot();
        TRACEKIT_FRAME();
    }
}
