/* Macros before main, after it, in exceptions, and on threads that are still running at exit. */
#include <atomic>
#include <stdexcept>
#include <thread>
#include <tracekit/tracekit.h>

namespace game {

struct Global {
    Global() {
        TRACEKIT_FUNCTION();
    }
    ~Global() {
        TRACEKIT_FUNCTION();
    }
} global;

struct PerThread {
    int value = 0;
    ~PerThread() {
        TRACEKIT_FUNCTION();
    }
};
thread_local PerThread per_thread;

template <class T> struct World {
    void step(T) const {
        TRACEKIT_FUNCTION();
    }
};

void fail() {
    TRACEKIT_SCOPE("thrown through");
    throw std::runtime_error("expected");
}

} // namespace game

int main() {
    static std::atomic<bool> running;
    game::World<int>().step(1);
    game::World<float>().step(1);
    try {
        game::fail();
    } catch (const std::exception &) {
        TRACEKIT_SCOPE("caught");
    }
    std::thread([] { game::per_thread.value++; }).join();
    std::thread([] {
        for (;; running = true) {
            TRACEKIT_SCOPE("endless");
        }
    }).detach();
    while (!running)
        std::this_thread::yield();
}
