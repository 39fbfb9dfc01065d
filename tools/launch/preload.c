#include "tools/launch/launch.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

static void prepend(const char *variable, const char *value) {
    const char *old = getenv(variable);
    struct tk_buffer both = {0};
    tk_put_format(&both, "%s%s%s", value, old && *old ? ":" : "", old ? old : "");
    need_memory(setenv(variable, tk_buffer_text(&both), 1) == 0 && !both.failed);
    tk_array_free(&both);
}

static bool find_library_folder(char folder[PATH_MAX]) {
    char self[PATH_MAX], beside[PATH_MAX + sizeof LIBRARY_FOLDER];
    if (!realpath("/proc/self/exe", self))
        return !fail("cannot find this command's own file through /proc: %s", strerror(errno));
    snprintf(beside, sizeof beside, "%s/%s", dirname(self), LIBRARY_FOLDER);
    return realpath(beside, folder) ||
           !fail("cannot find tracekit's libraries in %s: %s", beside, strerror(errno));
}

/* LD_PRELOAD cannot quote its separators, so such a folder goes by the name of a descriptor that
 * this process keeps open. */
static bool make_preloadable(const char *folder, char name[PATH_MAX]) {
    if (!strpbrk(folder, " :$")) {
        snprintf(name, PATH_MAX, "%s", folder);
        return true;
    }
    char process[32] = "";
    int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || readlink("/proc/self", process, sizeof process - 1) < 0)
        return !fail("cannot open %s: %s", folder, strerror(errno));
    snprintf(name, PATH_MAX, "/proc/%s/fd/%d", process, tk_raise_descriptor(fd));
    return true;
}

static bool preload(const char *folder, const char *folder_name, const char *library) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder_name, library);
    if (access(path, R_OK))
        return !fail("cannot read %s/%s: %s; install tracekit again", folder, library,
                     strerror(errno));
    prepend("LD_PRELOAD", path);
    return true;
}

bool arrange_preload(bool with_memory) {
    char folder[PATH_MAX], name[PATH_MAX];
    /* AddressSanitizer refuses to start after another library unless it is told to. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    return find_library_folder(folder) && make_preloadable(folder, name) &&
           preload(folder, name, LIBRARY_NAME) &&
           (!with_memory || preload(folder, name, "libtracekit-memory.so"));
}
