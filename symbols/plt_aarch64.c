#include "symbols/plt.h"

const unsigned tk_plt_machine = EM_AARCH64;

static bool is_adrp_x16(uint32_t word) {
    return (word & 0x9f00001f) == 0x90000010;
}

static bool is_ldr_x17_from_x16(uint32_t word) {
    return (word & 0xffc003ff) == 0xf9400211;
}

static uint64_t slot_address(uint64_t address, uint32_t adrp, uint32_t ldr) {
    const uint64_t sign = 1 << 20;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    return ((address >> 12) + (pages ^ sign) - sign) * 4096 + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

/* A stub is "[bti c] adrp x16; ldr x17; add x16; [autia1716] br x17". */
void tk_plt_decode(struct tk_address_ranges *stubs, const Elf64_Shdr *section,
                   const uint8_t *code) {
    const uint32_t bti = 0xd503245f, autia = 0xd503219f, *words = (const uint32_t *)code;
    for (size_t i = 0; i + 4 <= section->sh_size / 4; i++) {
        if (!is_adrp_x16(words[i]) || !is_ldr_x17_from_x16(words[i + 1]))
            continue;
        uint64_t address = section->sh_addr + i * 4;
        tk_ranges_add(stubs, address - (i && words[i - 1] == bti ? 4 : 0),
                      address + (words[i + 3] == autia ? 20 : 16),
                      slot_address(address, words[i], words[i + 1]));
    }
}
