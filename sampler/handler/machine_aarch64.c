#include "sampler/handler/machine.h"
#include "sampler/handler/memory.h"

size_t tk_register_offset(unsigned number) {
    /* sp and pc follow x30. */
    return offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}

unsigned tk_perf_register(unsigned number) {
    return number;
}

bool tk_follows_call(uint64_t address) {
    uint32_t code;
    if (address % sizeof code || tk_peek(&code, address - sizeof code, sizeof code) != sizeof code)
        return false;
    /* BL; BLR; BLRAA and its kin. */
    return (code & 0xfc000000) == 0x94000000 || (code & 0xfffffc1f) == 0xd63f0000 ||
           (code & 0xfefff800) == 0xd63f0800;
}

uint64_t tk_call_target(uint64_t address) {
    uint32_t code;
    bool found = tk_peek(&code, address - sizeof code, sizeof code) == sizeof code;
    return found && (code & 0xfc000000) == 0x94000000
               ? address - sizeof code + (int32_t)(code << 6) / 16
               : 0;
}

bool tk_is_signal_return(uint64_t address) {
    /* mov x8, #139; svc #0. The vDSO's copy has no unwind information. */
    uint64_t code;
    return tk_peek(&code, address, sizeof code) == sizeof code && code == 0xd4000001d2801168;
}

bool tk_left_system_call(const ucontext_t *context) {
    (void)context; /* no register shows it */
    return false;
}

uint64_t tk_least_frame_size(uint64_t function, uint64_t pc) {
    (void)function, (void)pc; /* the frame record may be at the very bottom of a frame */
    return 0;
}

/* Looks back for the store of the record. "stp x29, x30, [sp, #-N]!" also makes the whole frame. */
uint64_t tk_frame_record_reach(uint64_t pc) {
    enum { AT_ONCE = 64, RECORD = 2 * sizeof(uint64_t) };
    uint32_t code[AT_ONCE];
    for (uint64_t end = pc; pc - end < TK_SMALLEST_PAGE;) {
        uint64_t start = (end - 1) & -(uint64_t)sizeof code;
        if (tk_peek(code, start, sizeof code) != sizeof code)
            break;
        for (size_t i = (end - start) / sizeof *code; i--;) {
            if ((code[i] & 0xffe07fff) == 0xa9a07bfd)
                return (64 - (code[i] >> 15 & 63)) * sizeof(uint64_t);
            if ((code[i] & 0xffc07fff) == 0xa9007bfd)
                return RECORD;
        }
        end = start;
    }
    return RECORD;
}
