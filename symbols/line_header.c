#include "symbols/line_header.h"

enum { LONGEST_LENGTH = 12 };

struct reader {
    struct tk_cursor bytes;
    size_t offset_size;
    const struct tk_sections *sections;
    struct tk_pager *pager;
};

static const char *get_shared_string(struct reader *reader, enum tk_debug_section section) {
    struct tk_cursor text = tk_bytes_from(reader->sections->bytes[section],
                                          tk_get_fixed(&reader->bytes, reader->offset_size));
    if (!text.failed)
        tk_page_in_text(reader->pager, (const char *)text.at);
    return tk_get_string(&text);
}

/* A string or a number, as the form says. */
static struct tk_line_file get_value(struct reader *reader, uint64_t form) {
    struct tk_line_file value = {.name = ""};
    struct tk_cursor *bytes = &reader->bytes;
    if (form == DW_FORM_string)
        value.name = tk_get_string(bytes);
    else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        value.name =
            get_shared_string(reader, form == DW_FORM_strp ? TK_DEBUG_STR : TK_DEBUG_LINE_STR);
    else if (form == DW_FORM_udata)
        value.folder = tk_get_varint(bytes);
    else if (form == DW_FORM_data1 || form == DW_FORM_data2)
        value.folder = tk_get_fixed(bytes, form == DW_FORM_data1 ? 1 : 2);
    else if (form == DW_FORM_data4 || form == DW_FORM_data8)
        value.folder = tk_get_fixed(bytes, form == DW_FORM_data4 ? 4 : 8);
    else if (form == DW_FORM_data16 || form == DW_FORM_block)
        tk_get_bytes(bytes, form == DW_FORM_data16 ? 16 : tk_get_varint(bytes));
    else
        bytes->failed = true;
    return value;
}

/* Version 5 lists each column's meaning and form, then the rows. */
static bool read_described(struct reader *reader, struct tk_line_files *list) {
    unsigned columns = tk_get_byte(&reader->bytes);
    const struct tk_cursor descriptions = reader->bytes;
    for (unsigned i = 0; i < 2 * columns; i++)
        tk_get_varint(&reader->bytes);
    uint64_t rows = tk_get_bounded(&reader->bytes, tk_cursor_left(&reader->bytes));
    for (; rows && !reader->bytes.failed; rows--) {
        struct tk_line_file file = {.name = ""};
        struct tk_cursor description = descriptions;
        for (unsigned i = 0; i < columns; i++) {
            uint64_t meaning = tk_get_varint(&description);
            struct tk_line_file value = get_value(reader, tk_get_varint(&description));
            if (meaning == DW_LNCT_path)
                file.name = value.name;
            else if (meaning == DW_LNCT_directory_index)
                file.folder = value.folder;
        }
        if (!tk_push(list, file))
            return false;
    }
    return !reader->bytes.failed;
}

/* Earlier versions number both lists from 1, and end each with an empty name. */
static bool read_plain(struct tk_cursor *bytes, struct tk_line_header *header, const char *folder) {
    struct tk_line_file file = {.name = folder};
    do {
        if (!tk_push(&header->folders, file))
            return false;
    } while (*(file.name = tk_get_string(bytes)));
    while (tk_push(&header->files, file)) {
        if (!*(file.name = tk_get_string(bytes)))
            return !bytes->failed;
        file.folder = tk_get_varint(bytes);
        tk_get_varint(bytes); /* its time */
        tk_get_varint(bytes); /* its size */
    }
    return false;
}

bool tk_line_header_read(struct tk_line_header *header, const struct tk_sections *sections,
                         struct tk_pager *pager, uint64_t offset, const char *folder) {
    struct tk_cursor section = tk_bytes_from(sections->bytes[TK_DEBUG_LINE], offset);
    struct reader reader = {.sections = sections, .pager = pager};
    tk_page_in(pager, section.at, LONGEST_LENGTH);
    header->program = tk_get_unit(&section, &reader.offset_size);
    tk_page_in(pager, header->program.at, tk_cursor_left(&header->program));
    uint64_t version = tk_get_fixed(&header->program, 2);
    if (version >= 5)
        tk_get_bytes(&header->program, 2); /* the sizes of addresses and segment selectors */
    reader.bytes =
        tk_get_bytes(&header->program, tk_get_fixed(&header->program, reader.offset_size));

    header->instruction_size = tk_get_byte(&reader.bytes);
    tk_get_bytes(&reader.bytes, version >= 4 ? 2 : 1); /* operations in one; is_stmt's default */
    header->line_base = (int8_t)tk_get_byte(&reader.bytes);
    header->line_range = tk_get_byte(&reader.bytes);
    header->opcode_base = tk_get_byte(&reader.bytes);
    header->operand_counts = tk_get_bytes(&reader.bytes, header->opcode_base - UINT64_C(1)).at;
    if (reader.bytes.failed || version < 2 || version > 5 || !header->line_range)
        return false;
    if (version < 5)
        return read_plain(&reader.bytes, header, folder);
    return read_described(&reader, &header->folders) && read_described(&reader, &header->files);
}

void tk_line_header_free(struct tk_line_header *header) {
    tk_array_free(&header->folders);
    tk_array_free(&header->files);
}
