/* Finding the profiles that a run left, and making those of dead processes stand alone. */
#include "tools/launch/launch.h"

#include "base/arena.h"
#include "base/os.h"

#include <dirent.h>
#include <sys/stat.h>
#include <time.h>

enum { MOST_LISTED = 20, SECOND = 1000000000 };

static const char extension[] = ".tracekit";

struct found {
    const char *path, *remark;
    uint64_t size;
};

struct gathering {
    struct moment began;
    TK_ARRAY(struct found) found;
    struct tk_arena text;
};

struct moment present_moment(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (struct moment){(uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec,
                           tk_monotonic_ns()};
}

/* Either clock alone can mislead: one restarts with the machine, and the other can be set back. */
static bool is_of_this_run(const tracekit_info *info, struct moment began) {
    return info->start_monotonic_ns >= began.monotonic_ns &&
           info->start_unix_ns + SECOND >= began.unix_ns;
}

static const char *describe(struct gathering *gathering, const tracekit_info *info) {
    static const char *const states[] = {[TRACEKIT_STATE_COMPLETE] = "",
                                         [TRACEKIT_STATE_RUNNING] = ", still running",
                                         [TRACEKIT_STATE_RECOVERED] = ", ended abruptly",
                                         [TRACEKIT_STATE_CUT] = ", its end is missing"};
    const char *program = profile_property(info, "program");
    const char *remark = tk_arena_format(
        &gathering->text, "%s%s%s%s", program ? last_part(program) : "", program ? ", " : "",
        tk_duration_text((double)info->end_ns).text, states[info->state]);
    need_memory(remark);
    return remark;
}

static void consider(struct gathering *gathering, const char *path) {
    tracekit_profile *profile = tracekit_profile_open(path, NULL);
    const tracekit_info *info = profile ? tracekit_get_info(profile, NULL) : NULL;
    if (info && is_of_this_run(info, gathering->began)) {
        tracekit_error error;
        if (info->state == TRACEKIT_STATE_RECOVERED &&
            !tracekit_profile_save(profile, path, &error))
            note("%s", error.message);
        struct stat status;
        struct found found = {path, describe(gathering, info),
                              stat(path, &status) ? 0 : (uint64_t)status.st_size};
        need_memory(tk_push(&gathering->found, found));
    }
    tracekit_release(info);
    tracekit_profile_close(profile);
}

/* ".PID.tracekit" or ".PID-N.tracekit". */
static bool is_process_suffix(const char *suffix) {
    size_t length = *suffix == '.' ? strspn(suffix + 1, "0123456789-") : 0;
    return length && strcmp(suffix + 1 + length, extension) == 0;
}

static size_t stem_length(const char *name) {
    size_t length = strlen(name), cut = strlen(extension);
    return length >= cut && strcmp(name + length - cut, extension) == 0 ? length - cut : length;
}

static void consider_neighbours(struct gathering *gathering, const char *path) {
    const char *name = last_part(path);
    const char *folder = tk_arena_copy(&gathering->text, path, (size_t)(name - path));
    need_memory(folder);
    DIR *entries = opendir(*folder ? folder : ".");
    if (!entries)
        return;
    size_t stem = stem_length(name);
    for (struct dirent *entry; (entry = readdir(entries));) {
        if (strncmp(entry->d_name, name, stem) != 0 || !is_process_suffix(entry->d_name + stem))
            continue;
        const char *neighbour = tk_arena_format(&gathering->text, "%s%s", folder, entry->d_name);
        need_memory(neighbour);
        consider(gathering, neighbour);
    }
    closedir(entries);
}

static int larger_first(const void *a, const void *b) {
    return TK_COMPARE(((const struct found *)b)->size, ((const struct found *)a)->size);
}

static void list(const struct gathering *gathering) {
    const struct found *found = gathering->found.items;
    size_t count = gathering->found.count;
    for (size_t i = 0; i < TK_MIN(count, MOST_LISTED); i++)
        note("wrote %s (%s, %s)", found[i].path, tk_size_text((double)found[i].size).text,
             found[i].remark);
    if (count > MOST_LISTED)
        note("and %s smaller ones beside them", tk_count_text(count - MOST_LISTED).text);
    if (count)
        note("to read %s: tracekit report %s", count == 1 ? "it" : "one",
             shell_word(found->path).text);
}

size_t gather_profiles(const char *path, struct moment began) {
    struct gathering gathering = {.began = began};
    consider(&gathering, path);
    size_t first = gathering.found.count;
    consider_neighbours(&gathering, path);
    size_t count = gathering.found.count;
    if (count > first)
        qsort(gathering.found.items + first, count - first, sizeof(struct found), larger_first);
    list(&gathering);
    tk_array_free(&gathering.found);
    tk_arena_free(&gathering.text);
    return count;
}
