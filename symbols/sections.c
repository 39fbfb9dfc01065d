#include "symbols/sections.h"

#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum { NAME_SIZE = 24, COMPRESS_ZSTD = 2, MAX_COMPRESSION_RATIO = 1100 };

static void write_name(char name[NAME_SIZE], enum tk_debug_section section, bool split) {
    static const char *const names[TK_DEBUG_SECTIONS] = {
        "info",   "abbrev", "str",     "str_offsets", "rnglists",
        "ranges", "addr",   "aranges", "line",        "line_str"};
    snprintf(name, NAME_SIZE, ".debug_%s%s", names[section], split ? ".dwo" : "");
}

static struct tk_mapping map_file(int fd, size_t size, uint64_t offset) {
    void *address = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);
    return (struct tk_mapping){address == MAP_FAILED ? NULL : address, size};
}

/* Memory that goes back to the system when it is freed, and stays out of the host's core dump. */
static struct tk_mapping allocate(size_t size, int advice) {
    void *address = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address == MAP_FAILED)
        return (struct tk_mapping){0};
    madvise(address, size, MADV_DONTDUMP);
    madvise(address, size, advice);
    return (struct tk_mapping){address, size};
}

static void release(struct tk_mapping *mapping) {
    if (mapping->address)
        munmap(mapping->address, mapping->size);
    *mapping = (struct tk_mapping){0};
}

static struct tk_mapping copy(const struct tk_elf_file *file, const Elf64_Shdr *header) {
    struct tk_mapping bytes = allocate(header->sh_size, MADV_HUGEPAGE);
    if (bytes.address && !tk_elf_read(file, bytes.address, bytes.size, header->sh_offset))
        release(&bytes);
    return bytes;
}

static bool inflate_zlib(struct tk_mapping out, const void *stored, size_t size) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, stored, size, out.address,
                                                       out.size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

/* Replaces a compressed section with its contents, or with nothing. */
static void inflate_section(struct tk_mapping *section) {
    struct tk_mapping out = {0};
    const Elf64_Chdr *header = section->address;
    if (header && section->size > sizeof *header &&
        header->ch_size / MAX_COMPRESSION_RATIO <= section->size)
        out = allocate(header->ch_size, MADV_HUGEPAGE);
    if (out.address) {
        size_t size = section->size - sizeof *header;
        bool done = header->ch_type == COMPRESS_ZSTD
                        ? ZSTD_decompress(out.address, out.size, header + 1, size) == out.size
                        : inflate_zlib(out, header + 1, size);
        if (!done)
            release(&out);
    }
    release(section);
    *section = out;
}

/* The one file that is safe to map: the kernel refuses to let a running program be written to. */
static bool is_this_program(const struct tk_elf_file *file) {
    struct stat program;
    return stat("/proc/self/exe", &program) == 0 && program.st_dev == file->status.st_dev &&
           program.st_ino == file->status.st_ino;
}

static struct tk_mapping leave_to_pager(struct tk_pager *pager, const struct tk_elf_file *file,
                                        const Elf64_Shdr *header) {
    struct tk_mapping bytes = allocate(header->sh_size, MADV_NOHUGEPAGE);
    if (bytes.address && !tk_pager_add(pager, bytes.address, file, header))
        release(&bytes);
    return bytes;
}

static bool load_section(struct tk_sections *sections, enum tk_debug_section section,
                         const struct tk_elf_file *file, const Elf64_Shdr *header,
                         struct tk_pager *pager) {
    struct tk_mapping *owned = &sections->owned[section];
    bool may_page = section == TK_DEBUG_INFO || section == TK_DEBUG_STR || section == TK_DEBUG_LINE;
    size_t lead = 0;
    if (header->sh_flags & SHF_COMPRESSED) {
        *owned = copy(file, header);
        inflate_section(owned);
    } else if (is_this_program(file)) {
        lead = header->sh_offset % (size_t)getpagesize();
        *owned = map_file(file->fd, lead + header->sh_size, header->sh_offset - lead);
    } else if (pager && may_page && file->path && header->sh_size >= tk_paged_section_size) {
        *owned = leave_to_pager(pager, file, header);
    } else {
        *owned = copy(file, header);
    }
    if (owned->address)
        sections->bytes[section] =
            tk_cursor_over((char *)owned->address + lead, owned->size - lead);
    return owned->address;
}

bool tk_sections_load(struct tk_sections *sections, const struct tk_elf_file *file, bool split,
                      struct tk_pager *pager) {
    sections->split = split;
    for (int i = 0; i < TK_DEBUG_SECTIONS; i++) {
        char name[NAME_SIZE];
        write_name(name, i, split);
        const Elf64_Shdr *header = tk_elf_section(file, name);
        if (header && header->sh_size && !load_section(sections, i, file, header, pager))
            return false;
    }
    return true;
}

/* An ELF file of section headers alone. libelf is then told where each section's bytes are. */
struct headers {
    Elf64_Ehdr file;
    Elf64_Shdr none, names_header, sections[TK_DEBUG_SECTIONS];
    char names[1 + TK_DEBUG_SECTIONS][NAME_SIZE];
};

enum { NAMES_INDEX = 1, FIRST_INDEX = 2 };

static void write_headers(struct headers *headers, const struct tk_sections *sections) {
    headers->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct headers, none),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = FIRST_INDEX + TK_DEBUG_SECTIONS,
        .e_shstrndx = NAMES_INDEX};
    headers->names_header = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                         .sh_offset = offsetof(struct headers, names),
                                         .sh_size = sizeof headers->names};
    for (int i = 0; i < TK_DEBUG_SECTIONS; i++) {
        if (!tk_cursor_left(&sections->bytes[i]))
            continue;
        write_name(headers->names[1 + i], i, sections->split);
        headers->sections[i] =
            (Elf64_Shdr){.sh_name = (1 + i) * NAME_SIZE, .sh_type = SHT_PROGBITS, .sh_size = 1};
    }
}

bool tk_sections_begin(struct tk_sections *sections) {
    sections->headers = calloc(1, sizeof(struct headers));
    if (!sections->headers)
        return false;
    write_headers(sections->headers, sections);
    sections->elf = tk_dw.elf_memory(sections->headers, sizeof(struct headers));
    for (int i = 0; i < TK_DEBUG_SECTIONS; i++) {
        if (!tk_cursor_left(&sections->bytes[i]))
            continue;
        Elf_Data *data = tk_dw.elf_getdata(tk_dw.elf_getscn(sections->elf, FIRST_INDEX + i), NULL);
        if (!data)
            return false;
        data->d_buf = (void *)sections->bytes[i].at;
        data->d_size = tk_cursor_left(&sections->bytes[i]);
    }
    if (sections->elf)
        sections->dwarf = tk_dw.dwarf_begin_elf(sections->elf, DWARF_C_READ, NULL);
    if (sections->dwarf)
        tk_dw.dwarf_new_oom_handler(sections->dwarf, tk_libdw_escape);
    return sections->dwarf;
}

void tk_sections_free(struct tk_sections *sections) {
    tk_dw.dwarf_end(sections->dwarf);
    tk_dw.elf_end(sections->elf);
    free(sections->headers);
    for (int i = 0; i < TK_DEBUG_SECTIONS; i++)
        release(&sections->owned[i]);
    *sections = (struct tk_sections){0};
}
