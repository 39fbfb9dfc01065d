// An unmodified C++ program, or plugin. It fails if an operator misbehaves.
#include <cstdint>
#include <new>

#define FUNCTION __attribute__((noinline)) static

namespace {

struct Small {
    char bytes[24];
};

struct alignas(256) Wide {
    char bytes[256];
};

void *volatile seen;
volatile std::size_t too_much = SIZE_MAX / 4;
int handler_calls;

template <class T> T *keep(T *block) {
    seen = block;
    return block;
}

} // namespace

// Eight allocations, of 6 * 24 + 6 * 256 bytes in all.
FUNCTION bool use_each_operator() {
    delete keep(new Small);
    delete[] keep(new Small[2]);
    delete keep(new (std::nothrow) Small);
    delete[] keep(new (std::nothrow) Small[2]);
    delete keep(new Wide);
    delete[] keep(new Wide[2]);
    delete keep(new (std::nothrow) Wide);
    delete[] keep(new (std::nothrow) Wide[2]);
    return reinterpret_cast<std::uintptr_t>(seen) % alignof(Wide) == 0;
}

FUNCTION bool run_out_of_memory() {
    if (keep(new (std::nothrow) char[too_much]))
        return false;
    std::set_new_handler([] {
        handler_calls++;
        std::set_new_handler(nullptr);
    });
    try {
        keep(new char[too_much]);
    } catch (const std::bad_alloc &) {
        return handler_calls == 1;
    }
    return false;
}

FUNCTION void leak_one() {
    keep(new Small);
}

extern "C" int use_operators() {
    bool ok = use_each_operator() && run_out_of_memory();
    leak_one();
    return ok ? 0 : 1;
}

int main() {
    return use_operators();
}
