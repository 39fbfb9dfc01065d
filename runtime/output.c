#include "runtime/output.h"

#include "base/log.h"
#include "runtime/ring.h"
#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SIDE_FILES = 10000 };

static bool create(struct tk_output *output, const char *path) {
    return tk_descriptor_open(&output->file, path, O_RDWR | O_CREAT | O_EXCL, 0666);
}

/* Takes the first free name of STEM.PID.tracekit, STEM.PID-2.tracekit and so on: by creating it, or
 * with no `output` by moving the file at `path` there. */
static bool claim_side_file(struct tk_output *output, const char *path) {
    static const char extension[] = ".tracekit";
    size_t stem = strlen(path);
    if (stem > strlen(extension) && strcmp(path + stem - strlen(extension), extension) == 0)
        stem -= strlen(extension);
    errno = EEXIST;
    for (int number = 1; number < MAX_SIDE_FILES && errno == EEXIST; number++) {
        char side[PATH_MAX + 64], suffix[16] = "";
        if (number > 1)
            snprintf(suffix, sizeof suffix, "-%d", number);
        snprintf(side, sizeof side, "%.*s.%d%s%s", (int)stem, path, getpid(), suffix, extension);
        if (!output && access(side, F_OK) != 0)
            return rename(path, side) == 0;
        if (output && create(output, side))
            return true;
    }
    return false;
}

/* Moves the file at the path out of the way, unless it is being written. False on failure. */
static bool clear_path(const char *path, enum tk_role role) {
    struct tk_file_header header;
    char old[PATH_MAX + 8];
    snprintf(old, sizeof old, "%s.old", path);
    if (tk_store_is_running(path, &header))
        return true;
    if (role == TK_ROLE_SUCCESSOR && header.pid == (uint32_t)getpid())
        return claim_side_file(NULL, path);
    return rename(path, old) == 0 || errno == ENOENT;
}

static bool claim(struct tk_output *output, const char *given, enum tk_role role,
                  tracekit_error *error) {
    char resolved[PATH_MAX];
    struct stat status;
    /* Through a link, so that the link stays and the file that it names is replaced. */
    const char *path = realpath(given, resolved) ? resolved : given;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return tk_fail(error, "cannot write %s: it is %s", given,
                       S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    bool claimed = role == TK_ROLE_CHILD ? claim_side_file(output, path)
                                         : (!exists || clear_path(path, role)) &&
                                               (create(output, path) ||
                                                (errno == EEXIST && claim_side_file(output, path)));
    return claimed || tk_fail(error, "cannot write %s: %s", given, strerror(errno));
}

static bool fail_to_write(const struct tk_output *output, tracekit_error *error) {
    return tk_fail(error, "cannot write %s: %s", output->file.path, strerror(errno));
}

static bool append(struct tk_output *output, const void *bytes, size_t size) {
    output->size += size;
    return !size || tk_write_at(tk_descriptor_get(&output->file), bytes, size, output->size - size);
}

bool tk_output_open(struct tk_output *output, const char *path, enum tk_role role,
                    uint64_t ring_bytes, uint64_t hitch_ns, tracekit_error *error) {
    if (!claim(output, path, role, error))
        return false;
    fcntl(output->file.fd, F_OFD_SETLK, TK_FILE_LOCK(F_WRLCK, TK_LOCK_RECORDER));
    output->header.flags = ring_bytes ? TK_FILE_RING : 0;
    tk_file_header_seal(&output->header);
    if ((!ring_bytes || (output->ring = tk_ring_new(&output->file, output->header.recording,
                                                    ring_bytes, hitch_ns))) &&
        append(output, &output->header, sizeof output->header))
        return true;
    fail_to_write(output, error);
    unlink(output->file.path);
    tk_output_close(output);
    return false;
}

bool tk_output_write(struct tk_output *output, const struct tk_packer *packer,
                     tracekit_error *error) {
    bool written = output->ring
                       ? tk_ring_write(output->ring, packer)
                       : append(output, packer->definitions.items, packer->definitions.count) &&
                             append(output, packer->data.items, packer->data.count);
    if (!written && output->ring && errno == ERANGE)
        return tk_fail(error, "the names in %s leave no room for events; raise TRACEKIT_RING",
                       output->file.path);
    return written || fail_to_write(output, error);
}

bool tk_output_end(struct tk_output *output, tracekit_error *error) {
    struct tk_chunk_header end;
    struct stat status;
    tk_chunk_header_bare(&end, TK_CHUNK_END, TK_BARE_CHUNK_SIZE, output->header.recording);
    if (output->ring)
        output->size = tk_ring_size(output->ring);
    if (!append(output, &end, TK_BARE_CHUNK_SIZE) || fstat(output->file.fd, &status) != 0)
        return fail_to_write(output, error);
    return status.st_nlink ||
           tk_fail(error, "%s was deleted while it was being written", output->file.path);
}

void tk_output_unlock(struct tk_output *output) {
    fcntl(tk_descriptor_get(&output->file), F_OFD_SETLK, TK_FILE_LOCK(F_UNLCK, TK_LOCK_RECORDER));
}

void tk_output_close(struct tk_output *output) {
    tk_ring_free(output->ring);
    tk_descriptor_close(&output->file);
    *output = (struct tk_output){0};
}
