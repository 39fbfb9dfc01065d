#include "tools/output.h"

#include "base/os.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PROGRESS_DELAY_NS = 300000000, PROGRESS_PERIOD_NS = 100000000 };

static bool has_printed;
static int write_error;

static struct {
    pthread_mutex_t lock;
    uint64_t due;
    bool is_shown;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_terminal(int fd) {
    const char *type = getenv("TERM");
    return isatty(fd) && !(type && strcmp(type, "dumb") == 0);
}

void show_progress(double done) {
    if (pthread_mutex_trylock(&progress.lock))
        return;
    uint64_t now = tk_monotonic_ns();
    if (!progress.due) {
        progress.due = is_terminal(STDERR_FILENO) ? now + PROGRESS_DELAY_NS : UINT64_MAX;
    } else if (now >= progress.due) {
        fprintf(stderr, "\rtracekit: working, %.0f%%\033[K", 100 * done);
        progress.due = now + PROGRESS_PERIOD_NS;
        progress.is_shown = true;
    }
    pthread_mutex_unlock(&progress.lock);
}

static void clear_progress(void) {
    pthread_mutex_lock(&progress.lock);
    if (progress.is_shown)
        fputs("\r\033[K", stderr);
    progress.is_shown = false;
    pthread_mutex_unlock(&progress.lock);
}

void exit_for_lack_of_memory(void) {
    fputs("tracekit: there is not enough memory for this\n", stderr);
    exit(EXIT_CANNOT);
}

static void print_bytes(const void *bytes, size_t size) {
    clear_progress();
    has_printed = true;
    if (size && fwrite(bytes, 1, size, stdout) != size)
        write_error = errno;
}

void print_buffer(const struct tk_buffer *text) {
    need_memory(!text->failed);
    print_bytes(text->items, text->count);
}

__attribute__((format(printf, 1, 0))) static struct tk_buffer format_safely(const char *format,
                                                                            va_list arguments) {
    struct tk_buffer raw = {0}, safe = {0};
    tk_put_format_list(&raw, format, arguments);
    tk_put_sized_text(&safe, (const char *)raw.items, raw.count, TK_TEXT_TERMINAL);
    need_memory(!raw.failed && !safe.failed);
    tk_array_free(&raw);
    return safe;
}

__attribute__((format(printf, 1, 0))) static void print_list(const char *format,
                                                             va_list arguments) {
    struct tk_buffer text = format_safely(format, arguments);
    print_buffer(&text);
    tk_array_free(&text);
}

void end_line(void) {
    print_bytes("\n", 1);
}

void print_part(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_list(format, arguments);
    va_end(arguments);
}

void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_list(format, arguments);
    va_end(arguments);
    end_line();
}

void print_heading(const char *format, ...) {
    const char *no_color = getenv("NO_COLOR");
    bool bold = is_terminal(STDOUT_FILENO) && !(no_color && *no_color);
    if (has_printed)
        end_line();
    if (bold)
        print_bytes("\033[1m", 4);
    va_list arguments;
    va_start(arguments, format);
    print_list(format, arguments);
    va_end(arguments);
    if (bold)
        print_bytes("\033[0m", 4);
    end_line();
}

void print_wrapped(size_t indent, size_t widest, const char *text, size_t size) {
    enum { NARROWEST = 30 };
    size_t width = TK_MIN(widest, output_width());
    size_t room = TK_MAX(width, indent + NARROWEST) - indent;
    for (size_t fits; (fits = tk_text_fit(text, size, room)) < size;) {
        const char *space = memrchr(text, ' ', fits + 1);
        size_t length = space ? (size_t)(space - text) : fits;
        print_line("%.*s", (int)length, text);
        print_part("%*s", (int)indent, "");
        length += space != NULL;
        text += length;
        size -= length;
    }
    print_line("%.*s", (int)size, text);
}

size_t output_width(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : SIZE_MAX;
}

const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct shell_word shell_word(const char *word) {
    struct tk_buffer quoted = {0};
    struct shell_word result;
    tk_put_shell_word(&quoted, word);
    snprintf(result.text, sizeof result.text, "%s", tk_buffer_text(&quoted));
    tk_array_free(&quoted);
    return result;
}

static void flush_output(void) {
    clear_progress();
    if (fflush(stdout))
        write_error = errno;
}

__attribute__((format(printf, 1, 0))) static void note_list(const char *format, va_list arguments) {
    struct tk_buffer text = format_safely(format, arguments);
    flush_output();
    fprintf(stderr, "tracekit: %s\n", tk_buffer_text(&text));
    tk_array_free(&text);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    note_list(format, arguments);
    va_end(arguments);
}

int fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    note_list(format, arguments);
    va_end(arguments);
    return EXIT_CANNOT;
}

int finish_output(int status) {
    flush_output();
    if (!ferror(stdout) || status == EXIT_CANNOT)
        return status;
    return fail("cannot write to standard output: %s", strerror(write_error ? write_error : EIO));
}
