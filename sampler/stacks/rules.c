#include "sampler/stacks/rules.h"

#include "base/array.h"
#include "sampler/handler/machine.h"
#include "sampler/handler/memory.h"
#include "sampler/stacks/libraries.h"

#include <string.h>

/* The least ELF file in which libdw finds unwind information. */
struct image_header {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
};

enum { LARGEST_COPY = 1 << 30, PADDING = 16 };

/* Finds the span of .eh_frame_hdr and .eh_frame. The header's encodings are those that every linker
 * writes. */
static bool measure(struct tk_unwind_info *info) {
    struct {
        uint8_t version, frames_encoding, count_encoding, table_encoding;
        int32_t frames;
        uint32_t count;
        struct tk_unwind_entry table[];
    } *header = info->header_size < TK_UNWIND_TABLE_OFFSET ? NULL : malloc(info->header_size);
    bool usable = header && tk_peek(header, info->header, info->header_size) == info->header_size &&
                  header->frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
                  header->count_encoding == DW_EH_PE_udata4 &&
                  header->table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && header->count &&
                  header->count <= (info->header_size - sizeof *header) / sizeof *header->table;
    if (usable) {
        int32_t last = INT32_MIN;
        uint32_t length = 0;
        for (uint32_t i = 0; i < header->count; i++)
            last = TK_MAX(last, header->table[i].entry);
        tk_peek(&length, info->header + last, sizeof length);
        uint64_t end = info->header + last + sizeof length + length;
        info->address = TK_MIN(info->header, info->header + 4 + header->frames) & ~UINT64_C(7);
        info->size = TK_MAX(end, info->header + info->header_size) - info->address;
        info->count = header->count;
    }
    free(header);
    return usable && info->size < LARGEST_COPY;
}

static void open_image(struct tk_unwind_info *info) {
    *(struct image_header *)info->image = (struct image_header){
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_DYN,
         .e_machine = TK_ELF_MACHINE,
         .e_version = EV_CURRENT,
         .e_phoff = offsetof(struct image_header, segment),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_phentsize = sizeof(Elf64_Phdr),
         .e_phnum = 1},
        {.p_type = PT_GNU_EH_FRAME,
         .p_offset = sizeof(struct image_header) + info->header - info->address,
         .p_vaddr = info->header,
         .p_filesz = info->header_size}};
    info->elf = tk_dw.elf_memory(info->image, sizeof(struct image_header) + info->size + PADDING);
    info->cfi = info->elf ? tk_dw.dwarf_getcfi_elf(info->elf) : NULL;
}

void tk_unwind_info_load(struct tk_unwind_info *info) {
    info->image =
        measure(info) ? calloc(1, sizeof(struct image_header) + info->size + PADDING) : NULL;
    char *bytes = info->image ? info->image + sizeof(struct image_header) : NULL;
    if (!bytes || tk_peek(bytes, info->address, info->size) != info->size) {
        tk_unwind_info_free(info);
        return;
    }
    info->bytes = bytes;
    info->table = (const void *)(bytes + (info->header - info->address) + TK_UNWIND_TABLE_OFFSET);
    if (tk_libraries.has_libdw)
        open_image(info);
}

void tk_unwind_info_free(struct tk_unwind_info *info) {
    if (info->cfi)
        tk_dw.dwarf_cfi_end(info->cfi);
    if (info->elf)
        tk_dw.elf_end(info->elf);
    free(info->image);
    *info = (struct tk_unwind_info){0};
}

/* How many functions begin at or before the address. */
static uint32_t functions_up_to(const struct tk_unwind_info *info, uint64_t address) {
    uint32_t low = 0, high = info->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (info->header + info->table[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t tk_unwind_info_function(const struct tk_unwind_info *info, uint64_t address) {
    uint32_t count = functions_up_to(info, address);
    return count ? info->header + info->table[count - 1].function : 0;
}

enum saved { UNDEFINED, UNCHANGED, AT_OFFSET, AT_FRAME_POINTER, ELSEWHERE };

/* Where the caller's value of a register is; an offset counts from the caller's stack pointer. */
static enum saved find_saved(Dwarf_Frame *frame, int number, int64_t *offset) {
    Dwarf_Op room[3], *ops;
    size_t count;
    if (tk_dw.dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return ELSEWHERE;
    if (!count)
        return ops ? UNDEFINED : UNCHANGED;
    if (count > 2 || (count == 2 && ops[0].atom != DW_OP_call_frame_cfa))
        return ELSEWHERE;
    const Dwarf_Op *last = &ops[count - 1];
    *offset = last->atom == DW_OP_plus_uconst ? (int64_t)last->number : 0;
    if (last->atom == DW_OP_call_frame_cfa || (count == 2 && last->atom == DW_OP_plus_uconst))
        return AT_OFFSET;
    return last->atom == DW_OP_breg0 + TK_REGISTER_FP && !last->number ? AT_FRAME_POINTER
                                                                       : ELSEWHERE;
}

/* The linker's expression for a PLT: sp + 8 + ((pc & 15) >= n) * 8. */
static bool is_stub_expression(const Dwarf_Op *ops, size_t count) {
    return count == 9 && ops[0].atom == DW_OP_breg0 + TK_REGISTER_SP &&
           ops[2].atom == DW_OP_lit15 && ops[3].atom == DW_OP_and && ops[5].atom == DW_OP_ge;
}

static struct tk_rule translate(Dwarf_Frame *frame, int return_register) {
    const struct tk_rule complex = {.kind = TK_RULE_COMPLEX};
    int64_t return_offset = 0, fp_offset = 0;
    enum saved return_address = find_saved(frame, return_register, &return_offset);
    enum saved fp = find_saved(frame, TK_REGISTER_FP, &fp_offset);
    Dwarf_Op *ops;
    size_t count;
    if (return_address == UNDEFINED)
        return (struct tk_rule){.kind = TK_RULE_END};
    bool in_link = TK_HAS_LINK_REGISTER && return_address == UNCHANGED &&
                   return_register == TK_REGISTER_RETURN;
    if ((return_address != AT_OFFSET && !in_link) || fp == ELSEWHERE ||
        tk_dw.dwarf_frame_cfa(frame, &ops, &count) != 0)
        return complex;
    if (is_stub_expression(ops, count))
        return (struct tk_rule){.kind = TK_RULE_PLT,
                                .sp_offset = (int32_t)ops[0].number,
                                .fp_offset = ops[4].atom - DW_OP_lit0};
    if (count == 2 && ops[0].atom == DW_OP_breg0 + TK_REGISTER_FP && ops[1].atom == DW_OP_deref &&
        fp == AT_FRAME_POINTER)
        return (struct tk_rule){.kind = TK_RULE_REALIGNED, .sp_offset = (int32_t)ops[0].number};
    if (count != 1 || ops[0].atom != DW_OP_bregx || ops[0].number2 > INT32_MAX ||
        (ops[0].number != TK_REGISTER_SP && ops[0].number != TK_REGISTER_FP))
        return complex;
    int64_t size = (int64_t)ops[0].number2;
    /* After a realigning function's epilogue, gcc still says AT_FRAME_POINTER: it is unchanged. */
    return (struct tk_rule){.kind = ops[0].number == TK_REGISTER_SP ? TK_RULE_SP : TK_RULE_FP,
                            .flags = (fp == AT_OFFSET ? TK_RULE_SAVES_FP : 0) |
                                     (in_link ? TK_RULE_IN_LINK : 0),
                            .sp_offset = (int32_t)size,
                            .return_offset = (int32_t)(size + return_offset),
                            .fp_offset = fp == AT_OFFSET ? (int32_t)(size + fp_offset) : 0};
}

/* The rule at an address. `*end` comes in as the next function's start, and may be lowered. */
static struct tk_rule rule_at(const struct tk_unwind_info *info, uint64_t address, uint64_t *end) {
    Dwarf_Frame *frame;
    if (!info->cfi)
        return (struct tk_rule){.kind = info->count && tk_libraries.has_libunwind ? TK_RULE_COMPLEX
                                                                                  : TK_RULE_NONE};
    if (tk_dw.dwarf_cfi_addrframe(info->cfi, address, &frame) != 0)
        return (struct tk_rule){.kind = TK_RULE_NONE};
    /* The row's start is wrong after DW_CFA_restore_state, so only its end is used. */
    Dwarf_Addr row_end = 0;
    bool is_signal = false;
    int return_register = tk_dw.dwarf_frame_info(frame, NULL, &row_end, &is_signal);
    *end = row_end > address ? TK_MIN(row_end, *end) : *end;
    struct tk_rule rule =
        is_signal ? (struct tk_rule){.kind = TK_RULE_SIGNAL} : translate(frame, return_register);
    free(frame);
    return rule;
}

static bool continues(struct tk_rule previous, struct tk_rule rule) {
    previous.start = rule.start;
    previous.flags &= ~TK_RULE_BEGINS_FUNCTION;
    return memcmp(&previous, &rule, sizeof rule) == 0;
}

struct tk_rule_block *tk_rules_build(const struct tk_unwind_info *info, uint64_t start) {
    TK_ARRAY(struct tk_rule) rules = {0};
    bool fits = true;
    for (uint64_t address = start, end; fits && address - start < 1u << TK_BLOCK_BITS;
         address = end) {
        uint32_t next = functions_up_to(info, address);
        end = next < info->count ? info->header + info->table[next].function : UINT64_MAX;
        struct tk_rule rule = rule_at(info, address, &end);
        rule.start = (uint16_t)(address - start);
        if (next && info->header + info->table[next - 1].function == address)
            rule.flags |= TK_RULE_BEGINS_FUNCTION;
        if (!rules.count || !continues(tk_last(&rules), rule))
            fits = tk_push(&rules, rule);
    }
    size_t size = rules.count * sizeof *rules.items;
    struct tk_rule_block *block = fits && size ? malloc(sizeof *block + size) : NULL;
    if (block) {
        block->count = (uint32_t)rules.count;
        memcpy(block->rules, rules.items, size);
    }
    tk_array_free(&rules);
    return block;
}
