#include "tools/report/report.h"

enum { INDENT = 2 };

const void *answered(struct report *report, const void *result) {
    if (!result) {
        fail("%s", report->call->error.message);
        report->failed = true;
    }
    return result;
}

bool report_open(struct report *report, struct call *call) {
    *report = (struct report){.call = call};
    report->info = answered(report, tracekit_get_info(call->profile, &call->error));
    report->totals = report->info ? ASK(report, tracekit_get_totals) : NULL;
    return !report->failed;
}

int report_close(struct report *report) {
    tracekit_release(report->info);
    tracekit_release(report->totals);
    return report->failed ? EXIT_CANNOT : 0;
}

struct table section_table(struct report *report, const struct column *columns, size_t rows) {
    struct table table = table_begin(report->call, NULL, columns);
    table.indent = INDENT;
    table.limit = rows;
    table.silent_limit = true;
    return table;
}

void print_sentence(const char *format, ...) {
    struct tk_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tk_put_format_list(&text, format, arguments);
    va_end(arguments);
    print_part("%*s", INDENT, "");
    print_wrapped(INDENT, SIZE_MAX, tk_buffer_text(&text), text.count);
    tk_array_free(&text);
}

void table_place(struct table *table, const char *file, uint32_t line, const char *module) {
    if (*file && line)
        table_format(table, "%s:%u", last_part(file), line);
    else
        table_text(table, last_part(*file ? file : module));
}

static int compare_id(const void *id, const void *thread) {
    return TK_COMPARE(*(const uint32_t *)id, ((const tracekit_thread *)thread)->id);
}

const char *thread_name(const tracekit_info *info, uint32_t id) {
    const tracekit_thread *thread =
        info->thread_count
            ? bsearch(&id, info->threads, info->thread_count, sizeof *thread, compare_id)
            : NULL;
    return thread ? thread->name : "an unknown thread";
}
