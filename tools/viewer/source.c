#include "tools/viewer/source.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_MIB = 16 };

bool tk_source_allow(struct tk_source_folders *folders, const char *path, tracekit_error *error) {
    struct stat status;
    char *real = realpath(path, NULL);
    if (!real)
        return tk_fail(error, "cannot show source from %s: %s", path, strerror(errno));
    bool is_folder = stat(real, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_folder && tk_push(&folders->paths, real))
        return true;
    free(real);
    return tk_fail(error, "cannot show source from %s: %s", path,
                   strerror(is_folder ? ENOMEM : ENOTDIR));
}

void tk_source_folders_free(struct tk_source_folders *folders) {
    TK_EACH (path, &folders->paths)
        free(*path);
    tk_array_free(&folders->paths);
}

static bool is_allowed(const struct tk_source_folders *folders, const char *real) {
    TK_EACH (folder, &folders->paths) {
        size_t length = strcmp(*folder, "/") ? strlen(*folder) : 0;
        if (strncmp(real, *folder, length) == 0 && real[length] == '/')
            return true;
    }
    return false;
}

/* The kernel is asked where a handle leads, and the file is then opened through that handle: so no
 * link, "..", or swap between the check and the read can lead out, and no device is ever opened. */
static int open_if_allowed(const struct tk_source_folders *folders, const char *path,
                           char real[PATH_MAX]) {
    int handle = open(path, O_PATH | O_CLOEXEC), file = -1;
    if (handle < 0)
        return -1;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    ssize_t length = readlink(link, real, PATH_MAX - 1);
    real[TK_MAX(length, 0)] = '\0';
    struct stat status;
    if (is_allowed(folders, real) && fstat(handle, &status) == 0 && S_ISREG(status.st_mode))
        file = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(handle);
    return file;
}

static int find_file(const struct tk_source_folders *folders, const char *name,
                     char real[PATH_MAX]) {
    int file = *name == '/' ? open_if_allowed(folders, name, real) : -1;
    for (const char *end = name; file < 0 && end; end = strchr(end, '/')) {
        end += strspn(end, "/");
        for (size_t i = 0; file < 0 && i < folders->paths.count; i++) {
            char path[PATH_MAX];
            if (snprintf(path, sizeof path, "%s/%s", folders->paths.items[i], end) < PATH_MAX)
                file = open_if_allowed(folders, path, real);
        }
    }
    return file;
}

static bool read_text(int descriptor, struct tk_source_file *file, tracekit_error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || status.st_size > MAX_SOURCE_MIB << 20)
        return tk_fail(error, "%s is too large to show: the limit is %d MiB", file->path,
                       MAX_SOURCE_MIB);
    uint8_t *room = tk_buffer_room(&file->text, (size_t)status.st_size);
    ssize_t size = room ? read(descriptor, room, (size_t)status.st_size) : -1;
    if (size < 0)
        return tk_fail(error, "cannot read %s: %s", file->path, strerror(errno));
    if (memchr(room, 0, (size_t)size))
        return tk_fail(error, "%s is not text", file->path);
    room[size] = '\0';
    file->text.count = (size_t)size;
    file->modified = status.st_mtime;
    return true;
}

bool tk_source_read(const struct tk_source_folders *folders, const char *name,
                    struct tk_source_file *file, tracekit_error *error) {
    int descriptor = strlen(name) < PATH_MAX ? find_file(folders, name, file->path) : -1;
    /* One answer for a file that is missing and one that is forbidden. */
    if (descriptor < 0)
        return tk_fail(error,
                       "%.300s is not in a folder that the viewer may show; start it with "
                       "--source FOLDER",
                       name);
    bool ok = read_text(descriptor, file, error);
    close(descriptor);
    return ok;
}
