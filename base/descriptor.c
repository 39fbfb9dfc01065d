#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HIGH_DESCRIPTOR = 512 };

int tk_raise_descriptor(int fd) {
    int raised = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (raised < 0)
        return fd;
    close(fd);
    return raised;
}

static bool is_ours(const struct tk_descriptor *descriptor, int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_dev == descriptor->device &&
           status.st_ino == descriptor->inode;
}

bool tk_descriptor_open(struct tk_descriptor *descriptor, const char *path, int flags,
                        mode_t mode) {
    struct stat status;
    int fd = tk_raise_descriptor(open(path, flags | O_CLOEXEC, mode));
    if (fd < 0)
        return false;
    char *absolute = fstat(fd, &status) == 0 ? realpath(path, NULL) : NULL;
    if (!absolute) {
        close(fd);
        return false;
    }
    *descriptor = (struct tk_descriptor){absolute, fd, flags & ~(O_CREAT | O_EXCL | O_TRUNC),
                                         status.st_dev, status.st_ino};
    return true;
}

int tk_descriptor_get(struct tk_descriptor *descriptor) {
    if (!descriptor->path)
        return -1;
    int fd = __atomic_load_n(&descriptor->fd, __ATOMIC_RELAXED);
    if (is_ours(descriptor, fd))
        return fd;
    int again = tk_raise_descriptor(open(descriptor->path, descriptor->flags | O_CLOEXEC));
    if (again >= 0 && !is_ours(descriptor, again)) {
        close(again);
        errno = ESTALE;
        return -1;
    }
    /* Of several threads that reopen at once, one wins. */
    if (again >= 0 && !__atomic_compare_exchange_n(&descriptor->fd, &fd, again, false,
                                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        if (fd != again)
            close(again);
        return fd;
    }
    return again;
}

void tk_descriptor_close(struct tk_descriptor *descriptor) {
    if (descriptor->path && is_ours(descriptor, descriptor->fd))
        close(descriptor->fd);
    free(descriptor->path);
    *descriptor = (struct tk_descriptor){0};
}

bool tk_file_size_allowed(uint64_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

static bool transfer(int fd, char *bytes, size_t size, uint64_t offset, bool writing) {
    while (size) {
        ssize_t done = writing ? pwrite(fd, bytes, size, (off_t)offset)
                               : pread(fd, bytes, size, (off_t)offset);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        bytes += done;
        offset += (size_t)done;
        size -= (size_t)done;
    }
    return true;
}

bool tk_read_at(int fd, void *bytes, size_t size, uint64_t offset) {
    return transfer(fd, bytes, size, offset, false);
}

bool tk_write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
    return tk_file_size_allowed(offset + size) && transfer(fd, (char *)bytes, size, offset, true);
}
