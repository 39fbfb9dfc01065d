/* Finding a program, and telling in advance when the loader will not preload into it. */
#include "tools/launch/launch.h"

#include "base/descriptor.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Zero, or why the file cannot be run. */
static int obstacle(const char *path) {
    struct stat status;
    if (stat(path, &status) || access(path, X_OK))
        return errno;
    return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

static bool search_path(const char *name, char path[PATH_MAX]) {
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? at : ".", name) <
                PATH_MAX &&
            !obstacle(path))
            return true;
        at += length;
        if (!*at)
            break;
    }
    if (!obstacle(name))
        return !fail("cannot run %s: it is not on the PATH; for the one here, write ./%s", name,
                     name);
    return !fail("cannot run %s: there is no such program on the PATH", name);
}

/* The loader ignores LD_PRELOAD, and the library its variables, in a program that gains rights. */
static const char *gained_rights(const char *path) {
    struct stat status;
    if (stat(path, &status))
        return NULL;
    if (status.st_mode & S_ISUID && status.st_uid != getuid())
        return "is set-user-id";
    if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid())
        return "is set-group-id";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

static bool has_loader(int fd, const Elf64_Ehdr *header) {
    Elf64_Phdr segment;
    for (uint64_t i = 0; i < header->e_phnum; i++)
        if (tk_read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) &&
            segment.p_type == PT_INTERP)
            return true;
    return false;
}

/* Such a program still runs, since it may link tracekit itself or start others. */
static void warn_if_closed_to_preload(const char *name, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    Elf64_Ehdr header;
    if (tk_read_at(fd, &header, sizeof header, 0) && !memcmp(header.e_ident, ELFMAG, SELFMAG)) {
        if (header.e_ident[EI_CLASS] != ELFCLASS64)
            note("%s is a 32-bit program; only 64-bit ones can be profiled", name);
        else if (!has_loader(fd, &header))
            note("%s is statically linked, so the profiler cannot be loaded into it; it is "
                 "recorded only if it links libtracekit.a",
                 name);
    }
    close(fd);
}

bool find_program(const char *name, char path[PATH_MAX]) {
    if (strchr(name, '/')) {
        int cause = obstacle(name);
        if (cause)
            return !fail("cannot run %s: %s", name, strerror(cause));
        snprintf(path, PATH_MAX, "%s", name);
    } else if (!search_path(name, path)) {
        return false;
    }
    const char *rights = gained_rights(path);
    if (rights)
        return !fail("cannot profile %s: it %s, so the system loads no profiler into it; "
                     "profile a plain copy",
                     name, rights);
    warn_if_closed_to_preload(name, path);
    return true;
}
