#include "symbols/plt.h"

const unsigned tk_plt_machine = EM_X86_64;

enum { JUMP_SIZE = 6, BND_PREFIX = 0xf2, SHORT_STUB = 8, LONG_STUB = 16 };

/* The size of "[endbr64] [bnd] jmp *offset(%rip)" at the start of a stub, or 0. */
static size_t match_jump(const uint8_t *code, size_t size) {
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == BND_PREFIX;
    return at + JUMP_SIZE <= size && code[at] == 0xff && code[at + 1] == 0x25 ? at + JUMP_SIZE : 0;
}

void tk_plt_decode(struct tk_address_ranges *stubs, const Elf64_Shdr *section,
                   const uint8_t *code) {
    for (size_t at = 0; at + SHORT_STUB <= section->sh_size;) {
        size_t jump = match_jump(code + at, section->sh_size - at);
        /* Where a stub needs no lazy binding, a two-byte no-op ends it. */
        bool is_short = jump == JUMP_SIZE && memcmp(code + at + jump, "\x66\x90", 2) == 0;
        size_t size = is_short ? SHORT_STUB : LONG_STUB;
        if (jump) {
            int32_t offset;
            memcpy(&offset, code + at + jump - sizeof offset, sizeof offset);
            uint64_t address = section->sh_addr + at;
            tk_ranges_add(stubs, address, address + size, address + jump + (uint64_t)offset);
        }
        at += size;
    }
}
