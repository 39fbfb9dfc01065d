/* Frames that are hard to unwind. Each scenario ends in `leaf`. */
#include "scenario.h"

#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

static FRAME void leaf(double ns) {
    burn(ns);
}

static FRAME void huge_frame(void) {
    volatile char bytes[200 << 10];
    bytes[0] = 1;
    leaf(40 * MS);
    bytes[1] = bytes[0];
}

static FRAME void with_alloca(size_t size) {
    volatile char *bytes = alloca(size);
    bytes[0] = 1;
    leaf(2 * MS);
    bytes[1] = bytes[0];
}

static FRAME void realigned(size_t size, int a, int b, int c, int d, int e, int f) {
    _Alignas(128) volatile char aligned[128];
    volatile char *bytes = alloca(size);
    aligned[0] = bytes[0] = (char)(a + b + c + d + e);
    leaf(40 * MS);
    aligned[1] = (char)(aligned[0] + bytes[0] + f);
}

static FRAME void in_vdso(void) {
    FOR_CPU(60 * MS)
    for (int i = 0; i < 1000; i++)
        clock_ns(CLOCK_MONOTONIC);
}

static FRAME void tiny(volatile long *value) {
    volatile long copy[4] = {*value};
    *value = (long)strlen((const char *)&copy[1]);
    END_OF_FRAME();
}

static FRAME void in_prologues(void) {
    volatile long value = 0;
    FOR_CPU(150 * MS)
    for (int i = 0; i < 10000; i++)
        tiny(&value);
}

static FRAME void handler(int signal) {
    (void)signal;
    leaf(40 * MS);
    END_OF_FRAME();
}

static FRAME void signalled(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    END_OF_FRAME();
}

/* It finds its caller through a register that the rule tables do not follow. */
void unusual_rule(void (*run)(double), double ns);
/* It keeps a frame pointer, and has no unwind information. Hidden, since AArch64's GOT cannot hold
 * the address of a local label. */
__attribute__((visibility("hidden"))) void no_unwind_info(void (*run)(double), double ns);
#if defined(__x86_64__)
__asm__(".text\n.type unusual_rule, @function\nunusual_rule:\n.cfi_startproc\n"
        "push %rbx\n.cfi_def_cfa_offset 16\n.cfi_offset rbx, -16\n"
        "mov %rsp, %rbx\n.cfi_def_cfa_register rbx\nsub $64, %rsp\ncall *%rdi\n"
        "mov %rbx, %rsp\n.cfi_def_cfa_register rsp\npop %rbx\n.cfi_def_cfa_offset 8\nret\n"
        ".cfi_endproc\n.size unusual_rule, .-unusual_rule\n"
        ".type no_unwind_info, @function\nno_unwind_info:\n"
        "push %rbp\nmov %rsp, %rbp\nsub $64, %rsp\ncall *%rdi\nleave\nret\n"
        ".size no_unwind_info, .-no_unwind_info\n.fill 32, 1, 0xcc\n");
#else
__asm__(
    ".text\n.type unusual_rule, %function\nunusual_rule:\n.cfi_startproc\n"
    "stp x19, x30, [sp, #-16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x19, -16\n.cfi_offset x30, -8\n"
    "mov x19, sp\n.cfi_def_cfa_register x19\nsub sp, sp, #64\nblr x0\n"
    "mov sp, x19\n.cfi_def_cfa_register sp\nldp x19, x30, [sp], #16\n"
    ".cfi_def_cfa_offset 0\n.cfi_restore x19\n.cfi_restore x30\nret\n"
    ".cfi_endproc\n.size unusual_rule, .-unusual_rule\n"
    ".type no_unwind_info, %function\nno_unwind_info:\n"
    "stp x29, x30, [sp, #-64]!\nmov x29, sp\nblr x0\nldp x29, x30, [sp], #64\nret\n"
    ".size no_unwind_info, .-no_unwind_info\n.fill 32, 1, 0\n");
#endif

SCENARIO(hard_frames) {
    settle();
    huge_frame();
    for (size_t i = 0; i < 30; i++)
        with_alloca(100 + i * 999);
    realigned(100, 1, 2, 3, 4, 5, 6);
    in_vdso();
    in_prologues();
    signalled();
    unusual_rule(leaf, 40 * MS);
    no_unwind_info(leaf, 40 * MS);
    END_OF_FRAME();
}

static FRAME void descend(long depth) {
    if (depth)
        descend(depth - 1);
    else
        leaf(80 * MS);
    END_OF_FRAME();
}

SCENARIO(deep) {
    descend(strtol(argument, NULL, 10));
    END_OF_FRAME();
}

static FRAME void compiled_leaf(double ns) {
    burn(ns);
}

/* Code made at run time is a copy of no_unwind_info, listed as perf expects. */
SCENARIO(jit) {
    char path[64];
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code + 64, (const void *)no_unwind_info, 32);
    EXPECT(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    __builtin___clear_cache(code, code + 4096);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "nonsense\n%lx 1000 replaced\n%lx 20 script: update world\r\n",
            (unsigned long)code, (unsigned long)code + 64);
    fclose(map);
    ((void (*)(void (*)(double), double))(code + 64))(compiled_leaf, 100 * MS);
    printf("pid=%d\n", getpid());
}

static jmp_buf landing;

static FRAME void jump_back(void) {
    spin(20);
    siglongjmp(landing, 1);
}

SCENARIO(long_jumps) {
    settle();
    FOR_CPU(150 * MS)
    for (volatile int i = 0; i < 1000; i++)
        if (!sigsetjmp(landing, 0))
            jump_back();
}
