#include "symbols/bounds.h"

#include "symbols/sections.h"

/* The table that linkers write: both fields count from the table's own address. */
struct table {
    uint8_t version, entries_encoding, count_encoding, row_encoding;
    int32_t entries;
    uint32_t count;
    struct row {
        int32_t function, entry;
    } rows[];
};

static bool is_usable(const struct tk_buffer *bytes) {
    const struct table *table = (const struct table *)bytes->items;
    return bytes->count >= sizeof *table && table->version == 1 &&
           table->entries_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
           table->count_encoding == DW_EH_PE_udata4 &&
           table->row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
           table->count <= (bytes->count - sizeof *table) / sizeof(struct row);
}

void tk_bounds_load(struct tk_function_bounds *bounds, const struct tk_elf_file *file) {
    const Elf64_Shdr *table = tk_elf_section(file, ".eh_frame_hdr");
    const Elf64_Shdr *entries = tk_elf_section(file, ".eh_frame");
    if (tk_elf_copy(file, table, &bounds->table) && is_usable(&bounds->table) &&
        tk_elf_copy(file, entries, &bounds->entries)) {
        bounds->table_address = table->sh_addr;
        bounds->entries_address = entries->sh_addr;
    } else {
        tk_bounds_free(bounds);
    }
}

uint64_t tk_bounds_find(const struct tk_function_bounds *bounds, uint64_t address) {
    const struct table *table = (const struct table *)bounds->table.items;
    size_t low = 0, high = table ? table->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bounds->table_address + (uint64_t)table->rows[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return 0;
    /* After its length and its CIE, an entry has the function's start and size. The start agrees
     * with the table's only when they are in the usual encoding, the one that is read here. */
    uint64_t start = bounds->table_address + (uint64_t)table->rows[low - 1].function;
    uint64_t place = bounds->table_address + (uint64_t)table->rows[low - 1].entry + 8;
    struct tk_cursor entry =
        tk_bytes_from(tk_cursor_over(bounds->entries.items, bounds->entries.count),
                      place - bounds->entries_address);
    bool agrees = place + (uint64_t)(int32_t)tk_get_fixed(&entry, 4) == start;
    return agrees && address - start < tk_get_fixed(&entry, 4) ? start : 0;
}

void tk_bounds_free(struct tk_function_bounds *bounds) {
    tk_array_free(&bounds->table);
    tk_array_free(&bounds->entries);
}
