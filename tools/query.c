#include "tools/query.h"

#include "base/arena.h"
#include "tools/options.h"

#include <fnmatch.h>
#include <tracekit/parse.h>

static const char *from, *to, *frames, *frame_set;
static struct words threads;
static struct tk_arena kept;

const struct command_option query_options[] = {
    {"from", .argument = "TIME", .text = &from,
     .help = "Begin at this time since the start. With a minus sign it counts back from the end: "
             "-5s gives the last five seconds."},
    {"to", .argument = "TIME", .text = &to, .help = "End at this time."},
    {"frames", .argument = "RANGE", .text = &frames,
     .help = "Only these frames, numbered from 1: 42, 100-200, 100- or last:120."},
    {"frame-set", .argument = "NAME", .text = &frame_set,
     .help = "Count in this set of frames, in place of the main one."},
    {"thread", .argument = "NAME", .repeated = &threads,
     .help = "Only this thread: a name, a pattern such as 'worker*', or the system's thread id. "
             "It may be given again, or as a list with commas."},
    {0},
};

static bool read_time(const char *option, const char *text, const tracekit_info *info,
                      uint64_t *time) {
    const char *at = text + strspn(text, " \t");
    bool from_end = *at == '-';
    if (!tracekit_parse_duration(at + from_end, time))
        return !fail("--%s \"%s\" is not a time, such as 16.6ms or 2s", option, text);
    if (from_end)
        *time = info->end_ns - TK_MIN(*time, info->end_ns);
    return true;
}

static bool choose_times(const tracekit_info *info, tracekit_query *query) {
    if ((from && !read_time("from", from, info, &query->begin_ns)) ||
        (to && !read_time("to", to, info, &query->end_ns)))
        return false;
    if (to && query->end_ns <= query->begin_ns)
        return !fail("--to %s is not after %s%s", to, from ? "--from " : "the start",
                     from ? from : "");
    if (query->begin_ns > info->end_ns || (to && query->end_ns <= info->begin_ns))
        return !fail("that time is outside the profile, which runs from %s to %s",
                     tk_duration_text((double)info->begin_ns).text,
                     tk_duration_text((double)info->end_ns).text);
    return true;
}

static bool is_blank(const char *text) {
    return !text[strspn(text, " \t\r\n")];
}

static bool read_frames(char *text, tracekit_query *query) {
    text += strspn(text, " \t");
    if (strncasecmp(text, "last", 4) == 0) {
        const char *count = text + 4 + strspn(text + 4, " :=-");
        return parse_number(is_blank(count) ? "1" : count, &query->last_frames) &&
               query->last_frames;
    }
    size_t length = strcspn(text, "-:."), mark = strspn(text + length, "-:.");
    const char *second = mark ? text + length + mark : text;
    if (mark == 1 && text[length] == '.')
        return false;
    text[length] = '\0';
    if (!parse_number(text, &query->first_frame) || !query->first_frame)
        return false;
    if (is_blank(second))
        return true;
    uint64_t last;
    if (!parse_number(second, &last) || last < query->first_frame)
        return false;
    query->frame_count = last - query->first_frame + 1;
    return true;
}

static char *keep(const void *bytes, size_t size) {
    char *copy = tk_arena_copy(&kept, bytes, size);
    need_memory(copy);
    return copy;
}

static bool choose_frames(tracekit_query *query) {
    query->frame_set = frame_set;
    return !frames || read_frames(keep(frames, strlen(frames)), query) ||
           !fail("--frames \"%s\" is not a range; use 42, 100-200, 100- or last:120, counting "
                 "from 1",
                 frames);
}

enum match { EXACTLY, BY_PATTERN, BY_ID };

static bool matches(const tracekit_thread *thread, const char *word, enum match how) {
    uint64_t tid;
    if (how == BY_ID)
        return parse_number(word, &tid) && tid == thread->tid;
    return how == EXACTLY ? !strcmp(word, thread->name)
                          : !fnmatch(word, thread->name, FNM_CASEFOLD);
}

/* Marks the threads that match in the strictest way in which any does. */
static bool mark_threads(const tracekit_info *info, const char *word, bool *marks) {
    bool found = false;
    for (enum match how = EXACTLY; how <= BY_ID && !found; how++)
        for (size_t i = 0; i < info->thread_count; i++)
            if (matches(&info->threads[i], word, how))
                found = marks[i] = true;
    return found;
}

static bool mark_list(const tracekit_info *info, const char *list, bool *marks) {
    if (mark_threads(info, list, marks))
        return true;
    char *rest = keep(list, strlen(list));
    for (char *word; (word = strsep(&rest, ","));) {
        word += strspn(word, " \t");
        for (char *end = word + strlen(word); end > word && is_blank(end - 1);)
            *--end = '\0';
        if (!mark_threads(info, word, marks))
            return !fail("the profile has no thread \"%s\"; \"tracekit info\" lists them", word);
    }
    return true;
}

static bool choose_threads(const tracekit_info *info, tracekit_query *query) {
    if (!threads.count)
        return true;
    bool *marks = tk_arena_alloc(&kept, info->thread_count + 1);
    uint32_t *ids = tk_arena_alloc(&kept, (info->thread_count + 1) * sizeof *ids);
    need_memory(marks && ids);
    TK_EACH (list, &threads)
        if (!mark_list(info, *list, marks))
            return false;
    for (size_t i = 0; i < info->thread_count; i++)
        if (marks[i])
            ids[query->thread_count++] = info->threads[i].id;
    query->threads = ids;
    return true;
}

static bool report_progress(void *context, double done) {
    (void)context;
    show_progress(done);
    return true;
}

bool make_query(tracekit_profile *profile, tracekit_query *query) {
    *query = (tracekit_query){.progress = report_progress};
    tracekit_error error;
    const tracekit_info *info = tracekit_get_info(profile, &error);
    if (!info)
        return !fail("%s", error.message);
    bool chosen = choose_times(info, query) && choose_frames(query) && choose_threads(info, query);
    tracekit_release(info);
    return chosen;
}
