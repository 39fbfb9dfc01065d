/* x86-64: see machine.h. */
#ifndef TK_SAMPLER_HANDLER_MACHINE_X86_64_H
#define TK_SAMPLER_HANDLER_MACHINE_X86_64_H

#include <stdint.h>

enum {
    TK_REGISTER_FP = 6,
    TK_REGISTER_SP = 7,
    TK_REGISTER_PC = 16,
    TK_REGISTER_RETURN = 16, /* the column of the unwind tables that holds the return address */
    TK_REGISTER_COUNT = 17,
    TK_HAS_LINK_REGISTER = 0,
    TK_RED_ZONE = 128,
    TK_SIGNAL_CONTEXT_OFFSET = 0, /* from the stack pointer, once a handler has returned */
    TK_ELF_MACHINE = 62,
};

#define TK_KERNEL_BASE UINT64_C(0xffffff0000000000)
#define TK_LIBUNWIND_FILE "libunwind-x86_64.so.8"

static inline uint64_t tk_plain_address(uint64_t address) {
    return address;
}

/* Sets the registers that a walk from this very place needs, as if a call had just returned. */
static inline __attribute__((always_inline)) void tk_registers_here(uint64_t *values) {
    __asm__ volatile("movq %%rbx, 3*8(%0)\n\t"
                     "movq %%rbp, 6*8(%0)\n\t"
                     "movq %%rsp, 7*8(%0)\n\t"
                     "leaq 0(%%rip), %%rax\n\t"
                     "movq %%rax, 16*8(%0)"
                     :
                     : "D"(values)
                     : "rax", "memory");
}

#endif
