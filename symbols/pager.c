#include "symbols/pager.h"

#include "base/descriptor.h"
#include "symbols/sections.h"

#include <unistd.h>

/* UNIT_START has room for a header and the top entry. */
enum { PAGE = 4096, UNIT_START = 512 };

size_t tk_paged_section_size = 8 << 20;

/* Reads pages from `first` up to `end`. No descriptor is kept, so the file is opened each time. */
static bool read_pages(struct tk_paged_section *section, size_t first, size_t end) {
    struct stat status;
    int fd = tk_open_regular_file(section->path, &status);
    if (fd < 0)
        return false;
    size_t start = first * PAGE, size = TK_MIN(end * PAGE, section->size) - start;
    bool intact = tk_read_at(fd, section->bytes + start, size, section->offset + start) &&
                  tk_is_unchanged(fd, &section->status);
    close(fd);
    if (intact)
        memset(section->loaded + first, true, end - first);
    return intact;
}

bool tk_pager_add(struct tk_pager *pager, void *bytes, const struct tk_elf_file *file,
                  const Elf64_Shdr *header) {
    size_t pages = (header->sh_size + PAGE - 1) / PAGE;
    struct tk_paged_section section = {
        bytes,       calloc(pages, 1), header->sh_size, header->sh_offset, strdup(file->path),
        file->status};
    /* libdw looks at the end of a string section as it begins. */
    if (section.loaded && section.path && read_pages(&section, pages - 1, pages) &&
        tk_push(&pager->sections, section))
        return true;
    free(section.loaded);
    free(section.path);
    return false;
}

void tk_pager_free(struct tk_pager *pager) {
    TK_EACH (section, &pager->sections) {
        free(section->loaded);
        free(section->path);
    }
    tk_array_free(&pager->sections);
    tk_array_free(&pager->units);
}

static struct tk_paged_section *section_of(struct tk_pager *pager, const void *bytes) {
    TK_EACH (section, &pager->sections) {
        if ((uintptr_t)bytes - (uintptr_t)section->bytes < section->size)
            return section;
    }
    return NULL;
}

void tk_page_in(struct tk_pager *pager, const void *bytes, size_t size) {
    struct tk_paged_section *section = section_of(pager, bytes);
    if (!section)
        return;
    size_t start = (size_t)((const uint8_t *)bytes - section->bytes);
    size_t page = start / PAGE,
           end = (start + TK_MIN(size, section->size - start) + PAGE - 1) / PAGE;
    for (const uint8_t *flag; (flag = memchr(section->loaded + page, false, end - page));) {
        size_t first = (size_t)(flag - section->loaded);
        for (page = first; page < end && !section->loaded[page];)
            page++;
        if (!read_pages(section, first, page))
            tk_libdw_escape();
    }
}

const char *tk_page_in_text(struct tk_pager *pager, const char *text) {
    const struct tk_paged_section *section = section_of(pager, text);
    if (!section)
        return text;
    for (size_t at = (size_t)((const uint8_t *)text - section->bytes); at < section->size;) {
        size_t size = TK_MIN(PAGE - at % PAGE, section->size - at);
        tk_page_in(pager, section->bytes + at, size);
        if (memchr(section->bytes + at, '\0', size))
            return text;
        at += size;
    }
    return NULL;
}

void tk_page_in_unit_starts(struct tk_pager *pager, struct tk_cursor info) {
    while (section_of(pager, info.at) && !info.failed) {
        const uint8_t *start = info.at;
        tk_page_in(pager, start, UNIT_START);
        tk_get_unit(&info, NULL);
        if (!tk_ranges_add(&pager->units, (uintptr_t)start, (uintptr_t)info.at, false))
            tk_libdw_escape();
    }
    tk_ranges_sort(&pager->units);
}

void tk_page_in_unit(struct tk_pager *pager, const Dwarf_Die *entry) {
    struct tk_address_range *unit =
        (struct tk_address_range *)tk_ranges_find(&pager->units, (uintptr_t)entry->addr);
    if (unit && !unit->value) {
        tk_page_in(pager, (const void *)unit->begin, unit->end - unit->begin);
        unit->value = true;
    }
}
