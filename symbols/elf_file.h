/* An ELF file, open for a short while. It is read and never mapped, so whatever happens to the file
 * meanwhile, the worst result is a failed read. */
#ifndef TK_SYMBOLS_ELF_FILE_H
#define TK_SYMBOLS_ELF_FILE_H

#include "base/bytes.h"
#include "symbols/libdw.h"

#include <sys/stat.h>

enum { TK_MAX_BUILD_ID = 64 };

/* A zeroed one is closed. */
struct tk_elf_file {
    Elf *elf;
    char *path;   /* absolute; NULL for the vDSO */
    int fd;       /* -1 for the vDSO */
    char *memory; /* a copy of the vDSO */
    struct stat status;
    char build_id[2 * TK_MAX_BUILD_ID + 1]; /* lower-case hex, or "" */
};

/* Loads libdw, and opens a regular, 64-bit, little-endian ELF file; the path "[vdso]" is this
 * process's own. False also when `build_id` is not "" and the file has another. Close it soon: it
 * holds a descriptor. */
bool tk_elf_open(struct tk_elf_file *file, const char *path, const char *build_id);
void tk_elf_close(struct tk_elf_file *file);
/* Whether the file has been written to since it was opened, so that what was read may be a mix. */
bool tk_elf_changed(const struct tk_elf_file *file);

/* The header of the section with this name, if its bytes are in the file. */
const Elf64_Shdr *tk_elf_section(const struct tk_elf_file *file, const char *name);
bool tk_elf_read(const struct tk_elf_file *file, void *bytes, size_t size, uint64_t offset);
/* Replaces `out` with a section's stored bytes and, past its count, a zero byte. It is left empty
 * on failure, or when `section` is NULL. */
bool tk_elf_copy(const struct tk_elf_file *file, const Elf64_Shdr *section, struct tk_buffer *out);

/* Opens a file that could be ELF, without blocking. -1 for any other. */
int tk_open_regular_file(const char *path, struct stat *status);
/* Whether a descriptor's file is the one that had this status, and has not been written to. */
bool tk_is_unchanged(int fd, const struct stat *status);

/* Writes a build id as hex: "" if it is too long. */
void tk_build_id_text(const void *bytes, size_t size, char text[2 * TK_MAX_BUILD_ID + 1]);

#endif
