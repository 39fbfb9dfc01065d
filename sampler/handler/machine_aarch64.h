/* AArch64: see machine.h. */
#ifndef TK_SAMPLER_HANDLER_MACHINE_AARCH64_H
#define TK_SAMPLER_HANDLER_MACHINE_AARCH64_H

#include <stdint.h>

enum {
    TK_REGISTER_FP = 29,
    TK_REGISTER_RETURN = 30, /* the link register */
    TK_REGISTER_SP = 31,
    TK_REGISTER_PC = 32,
    TK_REGISTER_COUNT = 33,
    TK_HAS_LINK_REGISTER = 1,
    TK_RED_ZONE = 0,
    TK_SIGNAL_CONTEXT_OFFSET = 128, /* a siginfo_t comes first */
    TK_ELF_MACHINE = 183,
};

#define TK_KERNEL_BASE UINT64_C(0xffff800000000000)
#define TK_LIBUNWIND_FILE "libunwind-aarch64.so.8"

/* Takes off a pointer authentication code. The hint is XPACLRI, which older processors ignore. */
static inline uint64_t tk_plain_address(uint64_t address) {
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
}

/* Sets the registers that a walk from this very place needs, as if a call had just returned. */
static inline __attribute__((always_inline)) void tk_registers_here(uint64_t *values) {
    __asm__ volatile("stp x29, x30, [%0, #29*8]\n\t"
                     "mov x16, sp\n\t"
                     "adr x17, .\n\t"
                     "stp x16, x17, [%0, #31*8]"
                     :
                     : "r"(values)
                     : "x16", "x17", "x30", "memory");
}

#endif
