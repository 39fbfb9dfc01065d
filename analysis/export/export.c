/* The public calls: choosing a format, and putting its output in a file. */
#include "analysis/export/export.h"

#include "base/descriptor.h"
#include "base/log.h"
#include "base/os.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <tracekit/analysis/memory.h>
#include <tracekit/analysis/waits.h>
#include <unistd.h>

enum { USUAL_INTERVAL_NS = 1000000 };

static const struct format {
    const char *name;
    bool (*write)(struct tk_export *export);
    bool of_stacks; /* it has no time axis, and holds one kind of data */
    const char *extensions[3];
} formats[] = {
    [TRACEKIT_FORMAT_FOLDED] = {"folded", tk_export_folded, true, {".folded", ".collapsed"}},
    [TRACEKIT_FORMAT_SVG] = {"svg", tk_export_svg, true, {".svg"}},
    [TRACEKIT_FORMAT_PPROF] = {"pprof", tk_export_pprof, true, {".pprof", ".pb"}},
    [TRACEKIT_FORMAT_PERFETTO] = {"perfetto",
                                  tk_export_perfetto,
                                  false,
                                  {".pftrace", ".perfetto-trace", ".perfetto"}},
    [TRACEKIT_FORMAT_CHROME] = {"chrome", tk_export_chrome, false, {".json"}},
    [TRACEKIT_FORMAT_FIREFOX] = {"firefox",
                                 tk_export_firefox,
                                 false,
                                 {".firefox.json", ".gecko.json", ".firefox"}},
    [TRACEKIT_FORMAT_PERFPARSER] = {"perfparser",
                                    tk_export_perfparser,
                                    false,
                                    {".perfparser", ".ptq"}},
};

/* In either case of ASCII, whatever the locale. `ending` is in lower case. */
static bool ends_with(const char *text, size_t length, const char *ending) {
    size_t size = strlen(ending);
    for (size_t i = 0; i < size && size <= length; i++) {
        char letter = text[length - size + i];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != ending[i])
            return false;
    }
    return size <= length;
}

static bool asks_for_gzip(const char *path) {
    return ends_with(path, strlen(path), ".gz");
}

tracekit_export_format tracekit_export_format_of(const char *path) {
    size_t length = strlen(path) - (asks_for_gzip(path) ? strlen(".gz") : 0);
    /* Backwards, so that ".firefox.json" comes before ".json". */
    for (size_t format = TK_LENGTH(formats) - 1; format; format--)
        for (size_t i = 0; i < TK_LENGTH(formats->extensions); i++)
            if (formats[format].extensions[i] &&
                ends_with(path, length, formats[format].extensions[i]))
                return (tracekit_export_format)format;
    return TRACEKIT_FORMAT_BY_NAME;
}

const tracekit_tree *tk_export_tree(const struct tk_export *export, double min_share) {
    tracekit_profile *profile = export->selection->profile;
    const tracekit_query *query = &export->selection->query;
    tracekit_error *error = export->selection->error;
    tracekit_export_data data = export->options.data;
    bool by_thread = export->options.by_thread;
    tracekit_tree_shape shape = {.min_share = min_share};
    if (data == TRACEKIT_DATA_WAIT || data == TRACEKIT_DATA_BLOCKED) {
        tracekit_wait_tree_options options = {
            .blocked = data == TRACEKIT_DATA_BLOCKED, .by_thread = by_thread, .shape = shape};
        return tracekit_get_wait_tree(profile, query, &options, error);
    }
    if (data == TRACEKIT_DATA_HEAP || data == TRACEKIT_DATA_LIVE) {
        tracekit_memory_tree_options options = {.by_thread = by_thread, .shape = shape};
        options.set =
            data == TRACEKIT_DATA_LIVE ? TRACEKIT_ALLOCATIONS_LIVE : TRACEKIT_ALLOCATIONS_ALL;
        return tracekit_get_memory_tree(profile, query, &options, error);
    }
    tracekit_tree_options options = {.by_thread = by_thread, .shape = shape};
    if (data != TRACEKIT_DATA_SAMPLES)
        options.source =
            data == TRACEKIT_DATA_SCOPES ? TRACEKIT_TREE_SCOPES : TRACEKIT_TREE_COMBINED;
    return tracekit_get_tree(profile, query, &options, error);
}

static bool check_options(const tracekit_export_options *options, tracekit_error *error) {
    if (!options->format || (size_t)options->format >= TK_LENGTH(formats))
        return tk_fail(error, "the export has no format; choose folded, svg, pprof, perfetto, "
                              "chrome, firefox or perfparser");
    if ((unsigned)options->data > TRACEKIT_DATA_LIVE)
        return tk_fail(error, "%d is not a tracekit_export_data", (int)options->data);
    const struct format *format = &formats[options->format];
    if (!format->of_stacks && (options->data || options->by_thread))
        return tk_fail(error,
                       "%s holds every kind of data that it can, by thread; choosing is for "
                       "folded, svg and pprof",
                       format->name);
    return true;
}

static bool run(struct tk_export *export, bool gzip) {
    export->info = tracekit_get_info(export->selection->profile, export->selection->error);
    if (!export->info || !tk_sampling_of(export->selection, NULL, &export->sampling))
        return false;
    const char *program = tk_dictionary_property(export->selection->dictionary, "program");
    export->program = program && *program ? basename(program) : "program";
    export->pid = TK_MAX(export->info->pid & INT32_MAX, 1);
    if (!export->sampling.interval_ns)
        export->sampling.interval_ns = USUAL_INTERVAL_NS;
    if (!export->options.data)
        export->options.data = export->info->has_scopes && !export->info->has_samples
                                   ? TRACEKIT_DATA_SCOPES
                                   : TRACEKIT_DATA_SAMPLES;
    if ((gzip || export->options.format == TRACEKIT_FORMAT_PPROF) && !tk_export_use_gzip(export))
        return false;
    return formats[export->options.format].write(export) && tk_export_flush(export, true);
}

static bool select_and_run(tracekit_profile *profile, const tracekit_query *query,
                           struct tk_export export, bool gzip, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return false;
    export.selection = &selection;
    bool done = run(&export, gzip);
    tk_export_free(&export);
    tk_answer(&selection, NULL, done);
    return done;
}

bool tracekit_export_stream(tracekit_profile *profile, const tracekit_query *query,
                            const tracekit_export_options *options, tracekit_export_writer *write,
                            void *context, tracekit_error *error) {
    struct tk_export export = {
        .destination = "the export", .write = write, .write_context = context};
    if (options)
        export.options = *options;
    return check_options(&export.options, error) &&
           select_and_run(profile, query, export, false, error);
}

struct file {
    int fd;
    uint64_t size;
    const char *path;      /* with links followed */
    const char *temporary; /* NULL for a device or a pipe, which is written in place */
    struct tk_arena arena;
};

static bool write_file(void *context, const void *bytes, size_t size) {
    struct file *file = context;
    if (file->temporary) {
        file->size += size;
        return tk_write_at(file->fd, bytes, size, file->size - size);
    }
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)TK_MAX(written, 0);
    }
    return true;
}

static bool holds_profile(const char *path) {
    char start[sizeof(struct tk_file_header) + 1];
    struct tk_file_header ours = {0};
    tk_file_header_seal(&ours);
    return tk_read_small_file(path, start, sizeof start) >= sizeof ours.magic &&
           memcmp(start, ours.magic, sizeof ours.magic) == 0;
}

static bool open_file(struct file *file, const char *path, tracekit_error *error) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else if (exists && holds_profile(path)) {
        return tk_fail(error, "%s is a tracekit profile; give the export another name", path);
    } else {
        char *real = realpath(path, NULL);
        file->path = tk_arena_format(&file->arena, "%s", real ? real : path);
        file->temporary = tk_arena_format(&file->arena, "%s.%" PRIx64 ".part", real ? real : path,
                                          tk_monotonic_ns());
        free(real);
        if (file->path && file->temporary)
            file->fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            exists ? status.st_mode & 0777 : 0666);
    }
    return file->fd >= 0 || tk_fail(error, "cannot write %s: %s", path, strerror(errno));
}

static bool close_file(struct file *file, bool written, const char *path, tracekit_error *error) {
    bool kept = close(file->fd) == 0 && written &&
                (!file->temporary || rename(file->temporary, file->path) == 0);
    if (written && !kept)
        tk_fail(error, "cannot write %s: %s", path, strerror(errno));
    if (!kept && file->temporary)
        unlink(file->temporary);
    return kept;
}

bool tracekit_export(tracekit_profile *profile, const tracekit_query *query,
                     const tracekit_export_options *options, const char *path,
                     tracekit_error *error) {
    struct file file = {.fd = -1};
    struct tk_export export = {.destination = path, .write = write_file, .write_context = &file};
    if (options)
        export.options = *options;
    if (!export.options.format && !(export.options.format = tracekit_export_format_of(path)))
        return tk_fail(error,
                       "the name %s implies no format; name one, or use .folded, .svg, .pprof, "
                       ".pftrace, .json, .firefox.json or .perfparser",
                       path);
    bool done =
        check_options(&export.options, error) && open_file(&file, path, error) &&
        close_file(&file, select_and_run(profile, query, export, asks_for_gzip(path), error), path,
                   error);
    tk_arena_free(&file.arena);
    return done;
}
