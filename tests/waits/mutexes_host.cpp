// The C++ wrapper, with the standard library's guards. It fails if a lock does not lock.
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <tracekit/tracekit.h>

static tracekit_lockable<std::mutex> counter_lock{"counter"};
static tracekit_lockable<std::recursive_mutex> nested{"nested"};
static tracekit_lockable<std::shared_timed_mutex> table{"table"};

static bool count_on_two_threads() {
    int counter = 0;
    const auto count = [&] {
        for (int i = 0; i < 10000; i++) {
            const std::lock_guard<decltype(counter_lock)> guard(counter_lock);
            counter++;
        }
    };
    std::thread other(count);
    count();
    other.join();
    return counter == 20000;
}

static bool time_out_on_a_reader() {
    const std::shared_lock<decltype(table)> reading(table);
    bool taken = true;
    std::thread([&] { taken = table.try_lock_for(std::chrono::milliseconds(5)); }).join();
    return !taken;
}

static bool wait_on_a_condition() {
    std::unique_lock<decltype(nested)> guard(nested);
    if (!nested.try_lock())
        return false;
    nested.unlock();
    std::condition_variable_any never;
    never.wait_for(guard, std::chrono::milliseconds(1));
    return true;
}

int main() { // NOLINT(bugprone-exception-escape): that fails the test
    return count_on_two_threads() && time_out_on_a_reader() && wait_on_a_condition() ? 0 : 1;
}
