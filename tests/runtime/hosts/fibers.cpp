/* Fibers that hop between threads, switched in the way that the argument names. */
#include <coroutine>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <tracekit/tracekit.h>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

namespace {

constexpr int fiber_count = 8, steps = 2000, stack_size = 256 << 10;

struct Fiber {
    uint64_t id = 0;
    bool done = false;
    void (*resume)(Fiber &) = nullptr;
    std::vector<char> stack;
    ucontext_t context{}, *scheduler = nullptr;
    void *pointer = nullptr, *scheduler_pointer = nullptr;
    std::coroutine_handle<> handle;
};

/* The scopes end on another thread than they began on, in one function, where a compiler would like
 * to keep the address of a thread's variable. */
#define FIBER_BODY(yield)                          \
    {                                              \
        TRACEKIT_SCOPE("job");                     \
        for (int step = 0; step < steps; step++) { \
            TRACEKIT_SCOPE("step");                \
            TRACEKIT_BEGIN("before");              \
            yield;                                 \
            TRACEKIT_NEXT("after");                \
            TRACEKIT_END();                        \
        }                                          \
    }                                              \
    fiber->done = true

void context_body(unsigned high, unsigned low) {
    auto *fiber = reinterpret_cast<Fiber *>(uint64_t{high} << 32 | low);
    FIBER_BODY(swapcontext(&fiber->context, fiber->scheduler));
    setcontext(fiber->scheduler);
}

void use_context(Fiber &fiber) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack.data(), 0, stack_size};
    auto address = reinterpret_cast<uint64_t>(&fiber);
    makecontext(&fiber.context, reinterpret_cast<void (*)()>(context_body), 2,
                unsigned(address >> 32), unsigned(address));
    fiber.resume = [](Fiber &self) {
        ucontext_t here;
        self.scheduler = &here;
        swapcontext(&here, &self.context);
        self.scheduler = nullptr;
    };
}

#ifdef __x86_64__
extern "C" void switch_stacks(Fiber *argument, void **save, void *load);
asm(".text\nswitch_stacks: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rsi); mov %rdx, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");

void assembly_body(Fiber *fiber) {
    FIBER_BODY(switch_stacks(fiber, &fiber->pointer, fiber->scheduler_pointer));
    switch_stacks(fiber, &fiber->pointer, fiber->scheduler_pointer);
}

void use_assembly(Fiber &fiber) {
    void **top = reinterpret_cast<void **>(fiber.stack.data() + stack_size) - 2;
    *top = reinterpret_cast<void *>(assembly_body);
    fiber.pointer = top - 6;
    fiber.resume = [](Fiber &self) { switch_stacks(&self, &self.scheduler_pointer, self.pointer); };
}
#else
void use_assembly(Fiber &) {
    _exit(77);
}
#endif

struct Task {
    struct promise_type {
        Task get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() {
            return {};
        }
        std::suspend_never final_suspend() noexcept {
            return {};
        }
        void return_void() {
        }
        void unhandled_exception() {
        }
    };
    std::coroutine_handle<> handle;
};

Task coroutine_body(Fiber *fiber) {
    FIBER_BODY(co_await std::suspend_always{});
}

void use_coroutine(Fiber &fiber) {
    fiber.handle = coroutine_body(&fiber).handle;
    fiber.resume = [](Fiber &self) { self.handle.resume(); };
}

std::mutex lock;
std::deque<Fiber *> queues[2];
int finished;

/* A fiber that one thread has run goes to the other's queue. */
void schedule(int self) {
    for (std::unique_lock<std::mutex> held(lock); finished < fiber_count;) {
        Fiber *fiber = queues[self].empty() ? nullptr : queues[self].front();
        held.unlock();
        if (fiber) {
            TRACEKIT_SCOPE("schedule");
            TRACEKIT_FIBER_ENTER(fiber->id, "worker fiber");
            fiber->resume(*fiber);
            TRACEKIT_FIBER_LEAVE();
        } else {
            usleep(1);
        }
        held.lock();
        if (fiber) {
            queues[self].pop_front();
            fiber->done ? void(finished++) : queues[!self].push_back(fiber);
        }
    }
}

} // namespace

int main(int, char **argv) {
    std::vector<Fiber> fibers(fiber_count);
    for (Fiber &fiber : fibers) {
        fiber.id = reinterpret_cast<uint64_t>(&fiber);
        fiber.stack.resize(stack_size);
        (!strcmp(argv[1], "context")    ? use_context
         : !strcmp(argv[1], "assembly") ? use_assembly
                                        : use_coroutine)(fiber);
        queues[0].push_back(&fiber);
    }
    std::thread other(schedule, 1);
    schedule(0);
    other.join();
}
