#include "symbols/elf_file.h"

#include "base/descriptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

void tk_build_id_text(const void *bytes, size_t size, char text[2 * TK_MAX_BUILD_ID + 1]) {
    text[0] = '\0';
    for (size_t i = 0; i < size && size <= TK_MAX_BUILD_ID; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

/* The size rules out the files of /proc, some of which block. */
static bool could_be_elf(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_size >= (off_t)sizeof(Elf64_Ehdr);
}

int tk_open_regular_file(const char *path, struct stat *status) {
    /* Tested before as well as after, since merely opening a device can have an effect. */
    if (stat(path, status) != 0 || !could_be_elf(status))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || (fstat(fd, status) == 0 && could_be_elf(status)))
        return fd;
    close(fd);
    return -1;
}

bool tk_is_unchanged(int fd, const struct stat *status) {
    struct stat now;
    return fstat(fd, &now) == 0 && now.st_dev == status->st_dev && now.st_ino == status->st_ino &&
           now.st_size == status->st_size &&
           memcmp(&now.st_mtim, &status->st_mtim, sizeof now.st_mtim) == 0;
}

static Elf *open_path(struct tk_elf_file *file, const char *path) {
    file->fd = tk_raise_descriptor(tk_open_regular_file(path, &file->status));
    file->path = file->fd < 0 ? NULL : realpath(path, NULL);
    /* A deleted program can still be opened through /proc, but has no path. */
    if (file->fd >= 0 && !file->path)
        file->path = strdup(path);
    return !file->path ? NULL : tk_dw.elf_begin(file->fd, ELF_C_READ, NULL);
}

static Elf *open_vdso(struct tk_elf_file *file) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    file->memory = malloc(size);
    file->status.st_size = (off_t)size;
    return file->memory ? tk_dw.elf_memory(memcpy(file->memory, header, size), size) : NULL;
}

static void release(struct tk_elf_file *file) {
    tk_dw.elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    free(file->memory);
    free(file->path);
    *file = (struct tk_elf_file){0};
}

bool tk_elf_open(struct tk_elf_file *file, const char *path, const char *build_id) {
    *file = (struct tk_elf_file){.fd = -1};
    if (!tk_libdw_load())
        return false;
    file->elf = strcmp(path, "[vdso]") == 0 ? open_vdso(file) : open_path(file, path);
    const Elf64_Ehdr *header = tk_dw.elf64_getehdr(file->elf);
    if (header && header->e_ident[EI_DATA] == ELFDATA2LSB) {
        const void *id = NULL;
        ssize_t size = tk_dw.dwelf_elf_gnu_build_id(file->elf, &id);
        tk_build_id_text(id, size > 0 ? (size_t)size : 0, file->build_id);
        if (!*build_id || strcmp(build_id, file->build_id) == 0)
            return true;
    }
    release(file);
    return false;
}

void tk_elf_close(struct tk_elf_file *file) {
    if (file->elf)
        release(file);
}

bool tk_elf_changed(const struct tk_elf_file *file) {
    return file->elf && !file->memory && !tk_is_unchanged(file->fd, &file->status);
}

static bool is_inside(const struct tk_elf_file *file, uint64_t offset, uint64_t size) {
    uint64_t file_size = (uint64_t)file->status.st_size;
    return offset <= file_size && size <= file_size - offset;
}

const Elf64_Shdr *tk_elf_section(const struct tk_elf_file *file, const char *name) {
    size_t names;
    if (!file->elf || tk_dw.elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = tk_dw.elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = tk_dw.elf64_getshdr(section);
        const char *found = header ? tk_dw.elf_strptr(file->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0 && header->sh_type != SHT_NOBITS &&
            is_inside(file, header->sh_offset, header->sh_size))
            return header;
    }
    return NULL;
}

bool tk_elf_read(const struct tk_elf_file *file, void *bytes, size_t size, uint64_t offset) {
    if (!is_inside(file, offset, size))
        return false;
    if (!file->memory)
        return tk_read_at(file->fd, bytes, size, offset);
    memcpy(bytes, file->memory + offset, size);
    return true;
}

bool tk_elf_copy(const struct tk_elf_file *file, const Elf64_Shdr *section, struct tk_buffer *out) {
    out->count = 0;
    if (!section || !is_inside(file, section->sh_offset, section->sh_size))
        return false;
    uint8_t *room = tk_buffer_room(out, section->sh_size);
    if (!room || !tk_elf_read(file, room, section->sh_size, section->sh_offset))
        return false;
    out->count = section->sh_size;
    room[out->count] = 0;
    return true;
}
