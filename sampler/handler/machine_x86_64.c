#include "sampler/handler/machine.h"
#include "sampler/handler/memory.h"

#include <asm/perf_regs.h>

static const struct {
    uint8_t context, perf;
} places[TK_REGISTER_COUNT] = {
    {REG_RAX, PERF_REG_X86_AX},  {REG_RDX, PERF_REG_X86_DX},  {REG_RCX, PERF_REG_X86_CX},
    {REG_RBX, PERF_REG_X86_BX},  {REG_RSI, PERF_REG_X86_SI},  {REG_RDI, PERF_REG_X86_DI},
    {REG_RBP, PERF_REG_X86_BP},  {REG_RSP, PERF_REG_X86_SP},  {REG_R8, PERF_REG_X86_R8},
    {REG_R9, PERF_REG_X86_R9},   {REG_R10, PERF_REG_X86_R10}, {REG_R11, PERF_REG_X86_R11},
    {REG_R12, PERF_REG_X86_R12}, {REG_R13, PERF_REG_X86_R13}, {REG_R14, PERF_REG_X86_R14},
    {REG_R15, PERF_REG_X86_R15}, {REG_RIP, PERF_REG_X86_IP},
};

size_t tk_register_offset(unsigned number) {
    return offsetof(ucontext_t, uc_mcontext.gregs) + places[number].context * sizeof(greg_t);
}

unsigned tk_perf_register(unsigned number) {
    return places[number].perf;
}

/* The length of an indirect call, from the two bytes after its opcode. */
static unsigned indirect_call_length(uint8_t operand, uint8_t index) {
    unsigned mode = operand >> 6, base = operand & 7, indexed = mode != 3 && base == 4;
    bool absolute = mode == 0 && (indexed ? index & 7 : base) == 5;
    return 2 + indexed + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

bool tk_follows_call(uint64_t address) {
    enum { LONGEST = 7, DIRECT = 0xe8, INDIRECT = 0xff };
    uint8_t code[LONGEST + 1] = {0};
    if (tk_peek(code, address - LONGEST, LONGEST) != LONGEST)
        return false;
    for (unsigned length = 2; length <= LONGEST; length++) {
        const uint8_t *call = code + LONGEST - length;
        if (call[0] == INDIRECT && (call[1] >> 3 & 7) == 2 &&
            indirect_call_length(call[1], call[2]) == length)
            return true;
    }
    return code[LONGEST - 5] == DIRECT;
}

uint64_t tk_call_target(uint64_t address) {
    struct __attribute__((packed)) {
        uint8_t opcode;
        int32_t offset;
    } call;
    bool found = tk_peek(&call, address - sizeof call, sizeof call) == sizeof call;
    return found && call.opcode == 0xe8 ? address + call.offset : 0;
}

bool tk_is_signal_return(uint64_t address) {
    /* mov $15, %rax; and the first byte of syscall */
    uint64_t code;
    return tk_peek(&code, address, sizeof code) == sizeof code && code == 0x0f0000000fc0c748;
}

bool tk_left_system_call(const ucontext_t *context) {
    /* The syscall instruction leaves its return address in rcx. */
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

uint64_t tk_least_frame_size(uint64_t function, uint64_t pc) {
    /* The first "sub $size, %rsp" near the start, in its short form or its long one. */
    enum { SEARCHED = 64, LONG_FORM = 7 };
    uint8_t code[SEARCHED + LONG_FORM] = {0};
    size_t size = tk_peek(code, function, pc - function < SEARCHED ? pc - function : SEARCHED);
    for (const uint8_t *at = code; at < code + size; at++) {
        if (at[0] != 0x48 || at[2] != 0xec)
            continue;
        if (at[1] == 0x83)
            return at[3];
        if (at[1] == 0x81)
            return at[3] | at[4] << 8 | at[5] << 16;
    }
    return 0;
}

uint64_t tk_frame_record_reach(uint64_t pc) {
    (void)pc; /* the record is always at the top of a frame */
    return 2 * sizeof(uint64_t);
}
