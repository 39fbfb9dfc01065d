/* The DWARF sections that naming needs, held in memory, and libdw's view of them.
 *
 * libdw never sees the file itself. It would map it, inflate sections that are of no use here, and
 * open other files by paths that it finds inside. */
#ifndef TK_SYMBOLS_SECTIONS_H
#define TK_SYMBOLS_SECTIONS_H

#include "symbols/pager.h"

enum tk_debug_section {
    TK_DEBUG_INFO,
    TK_DEBUG_ABBREV,
    TK_DEBUG_STR,
    TK_DEBUG_STR_OFFSETS,
    TK_DEBUG_RNGLISTS,
    TK_DEBUG_RANGES,
    TK_DEBUG_ADDR,
    TK_DEBUG_ARANGES,
    TK_DEBUG_LINE,
    TK_DEBUG_LINE_STR,
    TK_DEBUG_SECTIONS
};

/* A zeroed one is empty. */
struct tk_sections {
    struct tk_cursor bytes[TK_DEBUG_SECTIONS]; /* may be changed to show libdw other bytes */
    struct tk_mapping {
        void *address;
        size_t size;
    } owned[TK_DEBUG_SECTIONS];
    bool split; /* the names end in ".dwo" */
    void *headers;
    Elf *elf;
    Dwarf *dwarf;
};

/* Takes the sections, inflated, in a form that later changes to the file cannot reach. The largest
 * are left to the pager, unless that is NULL. Free them also after a failure. */
bool tk_sections_load(struct tk_sections *sections, const struct tk_elf_file *file, bool split,
                      struct tk_pager *pager);
/* Sets `dwarf`. When libdw runs out of memory it calls tk_libdw_escape. */
bool tk_sections_begin(struct tk_sections *sections);
void tk_sections_free(struct tk_sections *sections);

/* What is left of the bytes from `offset` on. Empty and failed when that is past their end. */
static inline struct tk_cursor tk_bytes_from(struct tk_cursor bytes, uint64_t offset) {
    bytes = tk_cursor_over(bytes.at, tk_cursor_left(&bytes));
    tk_get_bytes(&bytes, offset);
    if (bytes.failed)
        bytes.at = bytes.end;
    return bytes;
}

/* A little-endian integer of up to eight bytes. */
static inline uint64_t tk_get_fixed(struct tk_cursor *cursor, size_t size) {
    uint64_t value = 0;
    struct tk_cursor bytes = tk_get_bytes(cursor, size);
    memcpy(&value, bytes.at, TK_MIN(tk_cursor_left(&bytes), sizeof value));
    return value;
}

/* The contents of a unit, which begins with its length. Sets `*offset_size`, unless NULL, to the
 * size of the offsets in it. */
static inline struct tk_cursor tk_get_unit(struct tk_cursor *cursor, size_t *offset_size) {
    uint64_t size = tk_get_fixed(cursor, 4);
    if (offset_size)
        *offset_size = size == UINT32_MAX ? 8 : 4;
    return tk_get_bytes(cursor, size == UINT32_MAX ? tk_get_fixed(cursor, 8) : size);
}

#endif
