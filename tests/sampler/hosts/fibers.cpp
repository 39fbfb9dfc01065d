// fibers swapcontext|assembly|junk|coroutine: work on stacks that are not the thread's.
extern "C" {
#include "scenario.h"
}

#include <coroutine>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 64 << 10, PAGE = 64 << 10 };

// Saves the registers on this stack and its pointer in *from, then does the reverse with `to`.
extern "C" void switch_stack(void **from, void *to);
#if defined(__x86_64__)
enum { SAVED_WORDS = 8, ENTRY_WORD = 6 };
__asm__(".text\n.type switch_stack, @function\nswitch_stack:\n"
        "push %rbp\npush %rbx\npush %r12\npush %r13\npush %r14\npush %r15\n"
        "mov %rsp, (%rdi)\nmov %rsi, %rsp\n"
        "pop %r15\npop %r14\npop %r13\npop %r12\npop %rbx\npop %rbp\nret\n"
        ".size switch_stack, .-switch_stack\n");
#else
enum { SAVED_WORDS = 22, ENTRY_WORD = 20 };
__asm__(".text\n.type switch_stack, %function\nswitch_stack:\nsub sp, sp, #176\n"
        "stp x19, x20, [sp]\nstp x21, x22, [sp, #16]\nstp x23, x24, [sp, #32]\n"
        "stp x25, x26, [sp, #48]\nstp x27, x28, [sp, #64]\nstp x29, x30, [sp, #80]\n"
        "stp d8, d9, [sp, #96]\nstp d10, d11, [sp, #112]\nstp d12, d13, [sp, #128]\n"
        "stp d14, d15, [sp, #144]\nstr x30, [sp, #160]\nmov x9, sp\nstr x9, [x0]\nmov sp, x1\n"
        "ldp x19, x20, [sp]\nldp x21, x22, [sp, #16]\nldp x23, x24, [sp, #32]\n"
        "ldp x25, x26, [sp, #48]\nldp x27, x28, [sp, #64]\nldp x29, x30, [sp, #80]\n"
        "ldp d8, d9, [sp, #96]\nldp d10, d11, [sp, #112]\nldp d12, d13, [sp, #128]\n"
        "ldp d14, d15, [sp, #144]\nldr x9, [sp, #160]\nadd sp, sp, #176\nret x9\n"
        ".size switch_stack, .-switch_stack\n");
#endif

static ucontext_t main_context, fiber_context;
static void *main_stack, *fiber_stack;
static bool by_context;

extern "C" FRAME void fiber_work() {
    spin(30000);
}

extern "C" FRAME void fiber_entry() {
    for (;;) {
        fiber_work();
        if (by_context)
            swapcontext(&fiber_context, &main_context);
        else
            switch_stack(&fiber_stack, main_stack);
    }
}

// Nothing is mapped above it.
static uint64_t *new_stack() {
    void *pages =
        mmap(nullptr, STACK + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(static_cast<char *>(pages) + STACK, PAGE);
    return static_cast<uint64_t *>(pages);
}

static void run_by_context() {
    by_context = true;
    getcontext(&fiber_context);
    fiber_context.uc_stack.ss_sp = new_stack();
    fiber_context.uc_stack.ss_size = STACK;
    makecontext(&fiber_context, fiber_entry, 0);
    FOR_CPU(100 * MS)
    swapcontext(&main_context, &fiber_context);
}

static uint64_t junk_word(uint64_t &state, const uint64_t *stack) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t near[] = {state, reinterpret_cast<uint64_t>(stack + STACK / 8),
                             reinterpret_cast<uint64_t>(&fiber_entry),
                             reinterpret_cast<uint64_t>(&snprintf)};
    return near[state >> 62] + (state >> 40) % 512;
}

static void run_by_assembly(bool junk) {
    uint64_t state = 1;
    FOR_CPU((junk ? 300 : 100) * MS) {
        uint64_t *stack = new_stack(), *saved = stack + STACK / 8 - SAVED_WORDS - 2 * (state >> 60);
        for (uint64_t *word = saved - 64; junk && word < stack + STACK / 8; word++)
            *word = junk_word(state, stack);
        saved[ENTRY_WORD] = reinterpret_cast<uint64_t>(&fiber_entry);
        fiber_stack = saved;
        for (int i = 0; i < 10; i++)
            switch_stack(&main_stack, fiber_stack);
        munmap(stack, STACK);
    }
}

struct task {
    struct promise_type {
        task get_return_object() {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() noexcept {
            return {};
        }
        std::suspend_always final_suspend() noexcept {
            return {};
        }
        void unhandled_exception() {
        }
        void return_void() {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

static FRAME task fiber_entry_coroutine() {
    for (;;) {
        fiber_work();
        co_await std::suspend_always{};
    }
}

int main(int count, char **arguments) {
    EXPECT(count == 2);
    if (strcmp(arguments[1], "swapcontext") == 0) {
        run_by_context();
    } else if (strcmp(arguments[1], "coroutine") == 0) {
        task coroutine = fiber_entry_coroutine();
        FOR_CPU(100 * MS)
        coroutine.handle.resume();
        coroutine.handle.destroy();
    } else {
        run_by_assembly(strcmp(arguments[1], "junk") == 0);
    }
}
