/* Clears up after dead processes, so that their shared memory does not pile up. */
#include "format/segment.h"
#include "store/source.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* A segment is locked before it is given a size. An empty one may be about to be. */
enum { CREATION_SECONDS = 60 };

/* The profile may have been renamed within its folder, as it is when it becomes ".old". */
static bool find_profile(const struct tk_segment_header *header, char path[PATH_MAX]) {
    struct stat status;
    snprintf(path, PATH_MAX, "%.*s", PATH_MAX - 1, header->profile_path);
    if (stat(path, &status) == 0 && status.st_ino == header->profile_inode)
        return true;
    char *name = strrchr(path, '/');
    if (!name++)
        return false;
    *name = '\0';
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;
    while (folder && (entry = readdir(folder)))
        if (fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_ino == header->profile_inode)
            break;
    if (entry)
        snprintf(name, (size_t)(path + PATH_MAX - name), "%s", entry->d_name);
    if (folder)
        closedir(folder);
    return entry;
}

/* False while the segment still holds something that its profile lacks. */
static bool fold_into_profile(const struct tk_segment_header *header) {
    char path[PATH_MAX];
    errno = 0;
    struct tk_store *store =
        header->recording && find_profile(header, path) ? tk_store_open(path, NULL) : NULL;
    /* A process that lacks memory or descriptors leaves the segment for one that has them. */
    bool done = store ? store->header.recording != header->recording ||
                            !store->source->tail.found || tk_store_fold(store, NULL)
                      : !tk_is_shortage(errno);
    tk_store_close(store);
    return done;
}

static void sweep_segment(int folder, const char *name) {
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    struct stat status;
    struct tk_segment_header header = {0};
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        (status.st_size || time(NULL) - status.st_mtime > CREATION_SECONDS) &&
        flock(fd, LOCK_SH | LOCK_NB) == 0) {
        tk_read_at(fd, &header, sizeof header, 0);
        /* Another version's segment is left for that version. */
        if (!header.magic || (header.magic == TK_SEGMENT_MAGIC && fold_into_profile(&header)))
            unlinkat(folder, name, 0);
    }
    close(fd);
}

static bool is_segment_name(const char *name) {
    size_t prefix = strlen(TK_SEGMENT_PREFIX);
    return strncmp(name, TK_SEGMENT_PREFIX, prefix) == 0 && strlen(name + prefix) == 16 &&
           strspn(name + prefix, "0123456789abcdef") == 16;
}

void tk_store_sweep(void) {
    DIR *folder = opendir(TK_SEGMENT_FOLDER);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_segment_name(entry->d_name))
            sweep_segment(dirfd(folder), entry->d_name);
    closedir(folder);
}
