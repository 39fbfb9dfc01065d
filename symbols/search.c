#include "symbols/search.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

struct search {
    struct tk_elf_file *found;
    char *path; /* the last that was tried */
    const char *build_id;
    const char *section; /* that the file must have, or NULL */
    uint32_t checksum;   /* stands in where there is no build id */
};

static bool has_checksum(const struct tk_elf_file *file, uint32_t expected) {
    enum { BLOCK = 1 << 16 };
    char *block = malloc(BLOCK);
    uint32_t checksum = 0;
    bool readable = block;
    for (off_t at = 0; readable && at < file->status.st_size; at += BLOCK) {
        size_t size = (size_t)TK_MIN(file->status.st_size - at, BLOCK);
        readable = tk_elf_read(file, block, size, (uint64_t)at);
        if (readable)
            checksum = libdeflate_crc32(checksum, block, size);
    }
    free(block);
    return readable && checksum == expected;
}

__attribute__((format(printf, 2, 3))) static bool try_path(struct search *search,
                                                           const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(search->path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX || !tk_elf_open(search->found, search->path, search->build_id))
        return false;
    if ((!search->section || tk_elf_section(search->found, search->section)) &&
        (*search->build_id || has_checksum(search->found, search->checksum)))
        return true;
    tk_elf_close(search->found);
    return false;
}

/* Looks in a folder of debug files, by build id, then by the module's folder and name, then by name
 * alone. `name` may be NULL. */
static bool try_root(struct search *search, int size, const char *root, const char *folder,
                     const char *name) {
    const char *id = search->build_id;
    return (strlen(id) > 2 &&
            try_path(search, "%.*s/.build-id/%.2s/%s.debug", size, root, id, id + 2)) ||
           (name && (try_path(search, "%.*s/%s/%s", size, root, folder, name) ||
                     try_path(search, "%.*s/%s", size, root, name)));
}

static bool try_roots(struct search *search, const char *folder, const char *name) {
    static const char system_root[] = "/usr/lib/debug";
    for (const char *root = secure_getenv("TRACEKIT_SYMBOL_PATH"); root && *root;) {
        size_t size = strcspn(root, ":");
        if (size && try_root(search, (int)size, root, folder, name))
            return true;
        root += size + (root[size] == ':');
    }
    return try_root(search, sizeof system_root - 1, system_root, folder, name);
}

/* The folder of the file that a path leads to, in memory that the caller frees. */
static char *folder_of(const char *path) {
    char *folder = realpath(path, NULL);
    if (!folder)
        folder = strdup(path);
    char *slash = folder ? strrchr(folder, '/') : NULL;
    if (slash)
        *slash = '\0';
    return folder;
}

bool tk_find_module(struct tk_elf_file *found, const char *path, const char *build_id) {
    if (tk_elf_open(found, path, build_id))
        return true;
    if (!*build_id)
        return false;
    /* A program that was rebuilt as it ran still has its own file. */
    if (tk_elf_open(found, "/proc/self/exe", build_id))
        return true;
    struct search search = {found, malloc(PATH_MAX), build_id, ".text", 0};
    bool success = search.path && try_roots(&search, "", basename(path));
    free(search.path);
    return success;
}

static bool try_debug_files(struct search *search, const char *folder, const char *link) {
    return (link && (try_path(search, "%s/%s", folder, link) ||
                     try_path(search, "%s/.debug/%s", folder, link))) ||
           try_roots(search, folder, link);
}

bool tk_find_debug_file(struct tk_elf_file *found, const struct tk_elf_file *module,
                        const char *path, const char *build_id) {
    struct search search = {found, NULL, build_id, ".debug_info", 0};
    const char *link =
        module->elf ? tk_dw.dwelf_elf_gnu_debuglink(module->elf, &search.checksum) : NULL;
    if (!link && !*build_id)
        return false;
    char usual_link[NAME_MAX + 1];
    if (!link) {
        snprintf(usual_link, sizeof usual_link, "%s.debug", basename(path));
        link = usual_link;
    }
    search.path = malloc(PATH_MAX);
    char *folder = search.path ? folder_of(path) : NULL;
    bool success = folder && try_debug_files(&search, folder, link);
    if (folder && !success && !tk_elf_section(module, ".symtab")) {
        search.section = ".symtab";
        success = try_debug_files(&search, folder, link);
    }
    free(search.path);
    free(folder);
    return success;
}

bool tk_find_shared_debug_file(struct tk_elf_file *found, const struct tk_elf_file *debug) {
    struct tk_buffer link = {0};
    tk_elf_copy(debug, tk_elf_section(debug, ".gnu_debugaltlink"), &link);
    struct tk_cursor cursor = tk_cursor_over(link.items, link.count);
    const char *name = tk_get_string(&cursor);
    char build_id[2 * TK_MAX_BUILD_ID + 1];
    tk_build_id_text(cursor.at, tk_cursor_left(&cursor), build_id);

    bool success = false;
    if (!cursor.failed && *build_id && debug->path) {
        struct search search = {found, malloc(PATH_MAX), build_id, NULL, 0};
        char *folder = folder_of(debug->path);
        success = search.path && folder &&
                  (try_path(&search, "%s/%s", *name == '/' ? "" : folder, name) ||
                   try_roots(&search, ".dwz", basename(name)));
        free(folder);
        free(search.path);
    }
    tk_array_free(&link);
    return success;
}
