/* What commands say. Everything that these print is made safe for a terminal, so names from a
 * profile may go straight into a %s. A failed write to standard output is reported at exit. */
#ifndef TK_TOOLS_OUTPUT_H
#define TK_TOOLS_OUTPUT_H

#include "base/text.h"

enum { EXIT_CANNOT = 2 };

/* A line, or the start of one, on standard output. The format holds no newline. */
void print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void print_part(const char *format, ...) __attribute__((format(printf, 1, 2)));
void end_line(void);
/* An empty line, unless nothing has been printed yet, then a title: bold on a terminal. */
void print_heading(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Ends a line that has reached column `indent` with this text, broken at spaces to fit the terminal
 * and `widest`. Further lines begin at the same column. */
void print_wrapped(size_t indent, size_t widest, const char *text, size_t size);
/* Bytes that are safe already. */
void print_buffer(const struct tk_buffer *text);
/* The terminal's width, or SIZE_MAX when the output goes elsewhere. */
size_t output_width(void);

/* What follows a path's last slash. */
const char *last_part(const char *path);
/* tk_put_shell_word(), for a %s. */
struct shell_word {
    char text[4096];
} shell_word(const char *word);

/* A line on standard error, after "tracekit: ". */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, with the thing, the cause and the cure. Returns EXIT_CANNOT, for `return fail(...)`. */
int fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

void exit_for_lack_of_memory(void) __attribute__((noreturn));

/* Ends the process with a message unless an allocation succeeded. */
static inline void need_memory(bool succeeded) {
    if (!succeeded)
        exit_for_lack_of_memory();
}

/* Shows how far long work has got, from 0 to 1, if standard error is a terminal. Any output clears
 * it. Any thread. */
void show_progress(double done);

/* Returns `status`, or EXIT_CANNOT if standard output could not be written. */
int finish_output(int status);

#endif
