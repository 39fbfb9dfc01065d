#include "symbols/lines.h"

enum { ROWS_PER_BOOKMARK = 64 };

enum step { ROW, END_OF_SEQUENCE, END_OF_PROGRAM };

static uint64_t get_signed_leb128(struct tk_cursor *program) {
    const uint8_t *start = program->at;
    uint64_t value = tk_get_varint(program);
    size_t bits = 7 * (size_t)(program->at - start);
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

/* Runs the program until it has made the next row. */
__attribute__((always_inline)) static inline enum step step(const struct tk_line_header *header,
                                                            struct tk_line_row *row) {
    struct tk_cursor program = {row->next, header->program.end, false};
    while (program.at < program.end) {
        uint8_t opcode = *program.at++, special = opcode - header->opcode_base;
        if (opcode >= header->opcode_base) {
            row->address += (uint64_t)(special / header->line_range) * header->instruction_size;
            row->line += (uint32_t)(header->line_base + special % header->line_range);
            row->next = program.at;
            return ROW;
        }
        switch (opcode) {
        case DW_LNS_copy:
            row->next = program.at;
            return ROW;
        case DW_LNS_advance_pc:
            row->address += tk_get_varint(&program) * header->instruction_size;
            break;
        case DW_LNS_const_add_pc:
            row->address += (uint64_t)((UINT8_MAX - header->opcode_base) / header->line_range) *
                            header->instruction_size;
            break;
        case DW_LNS_fixed_advance_pc:
            row->address += tk_get_fixed(&program, 2);
            break;
        case DW_LNS_advance_line:
            row->line += (uint32_t)get_signed_leb128(&program);
            break;
        case DW_LNS_set_file:
            row->file = (uint32_t)tk_get_varint(&program);
            break;
        case 0: {
            struct tk_cursor extended = tk_get_sized(&program);
            opcode = tk_get_byte(&extended);
            row->next = program.at;
            if (opcode == DW_LNE_end_sequence)
                return END_OF_SEQUENCE;
            if (opcode == DW_LNE_set_address)
                row->address = tk_get_fixed(&extended, 8);
            break;
        }
        default:
            for (unsigned i = header->operand_counts[opcode - 1]; i; i--)
                tk_get_varint(&program);
        }
    }
    return END_OF_PROGRAM;
}

static void add_bookmark(struct tk_lines *lines, struct tk_line_row row, uint64_t end) {
    if (end > row.address && tk_push(&lines->bookmarks, row))
        tk_ranges_add(&lines->ranges, row.address, end, lines->bookmarks.count - 1);
}

/* Returns where the next sequence starts, or NULL. */
static const uint8_t *index_sequence(struct tk_lines *lines, const uint8_t *start) {
    const struct tk_line_header header = lines->header;
    struct tk_line_row row = {.next = start, .file = 1, .line = 1};
    enum step last = step(&header, &row);
    /* Linkers move the code that they drop to address 0, or to just below it. */
    bool dropped = row.address + 2 <= 2;
    while (last == ROW) {
        struct tk_line_row bookmark = row;
        for (int i = 0; i < ROWS_PER_BOOKMARK && last == ROW; i++)
            last = step(&header, &row);
        if (!dropped)
            add_bookmark(lines, bookmark, row.address);
    }
    return last == END_OF_SEQUENCE ? row.next : NULL;
}

void tk_lines_load(struct tk_lines *lines, const struct tk_sections *sections,
                   struct tk_pager *pager, uint64_t offset, const char *folder) {
    if (!tk_line_header_read(&lines->header, sections, pager, offset, folder))
        return;
    for (const uint8_t *start = lines->header.program.at; start;)
        start = index_sequence(lines, start);
    tk_ranges_sort(&lines->ranges);
}

bool tk_lines_find(struct tk_lines *lines, uint64_t address, const char **file, uint32_t *line) {
    const struct tk_address_range *range = tk_ranges_find(&lines->ranges, address);
    if (!range)
        return false;
    struct tk_line_row found = lines->bookmarks.items[range->value], row = found;
    while (step(&lines->header, &row) == ROW && row.address <= address)
        found = row;
    *file = tk_lines_file(lines, found.file);
    *line = found.line;
    return true;
}

static const char *join(struct tk_lines *lines, const char *folder, const char *name) {
    if (!name || *name == '/' || !*folder)
        return name;
    size_t folder_size = strlen(folder), name_size = strlen(name) + 1;
    char *path = tk_arena_alloc(&lines->paths, folder_size + 1 + name_size);
    if (path)
        memcpy(mempcpy(mempcpy(path, folder, folder_size), "/", 1), name, name_size);
    return path;
}

const char *tk_lines_file(struct tk_lines *lines, uint64_t number) {
    const struct tk_line_files *folders = &lines->header.folders;
    if (number >= lines->header.files.count || !*lines->header.files.items[number].name)
        return "";
    struct tk_line_file *file = &lines->header.files.items[number];
    if (!file->path && file->folder < folders->count) {
        /* Folder 0 is where the unit was compiled, and the others may be relative to it. */
        file->path = join(lines, folders->items[file->folder].name, file->name);
        if (file->folder)
            file->path = join(lines, folders->items[0].name, file->path);
    }
    return file->path ? file->path : file->name;
}

void tk_lines_free(struct tk_lines *lines) {
    tk_line_header_free(&lines->header);
    tk_array_free(&lines->bookmarks);
    tk_array_free(&lines->ranges);
    tk_arena_free(&lines->paths);
}
