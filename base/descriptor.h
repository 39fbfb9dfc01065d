/* A file descriptor that the host may close or reuse behind our back, as closefrom(3) does. */
#ifndef TK_BASE_DESCRIPTOR_H
#define TK_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* A zeroed one is closed. */
struct tk_descriptor {
    char *path; /* absolute */
    int fd, flags;
    dev_t device;
    ino_t inode;
};

/* Moves a close-on-exec descriptor above those that the host is about to be given. */
int tk_raise_descriptor(int fd);

/* As open(2). False, with errno set, on failure. */
bool tk_descriptor_open(struct tk_descriptor *descriptor, const char *path, int flags, mode_t mode);
/* The descriptor for one use, opened again if it is no longer ours. -1 if the file is gone. */
int tk_descriptor_get(struct tk_descriptor *descriptor);
void tk_descriptor_close(struct tk_descriptor *descriptor);

/* pread and pwrite of every byte. A write past the file-size limit fails with EFBIG, not SIGXFSZ.
 */
bool tk_read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool tk_write_at(int fd, const void *bytes, size_t size, uint64_t offset);
/* False, with errno EFBIG, when RLIMIT_FSIZE forbids a file of this size. */
bool tk_file_size_allowed(uint64_t size);

#endif
