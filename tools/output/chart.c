/* A timeline as rows of text: |name----| is a span, and ::: or ... is many small ones. */
#include "tools/output/timeline.h"

enum { MARGIN = 2, WIDEST = 200, USUAL_WIDTH = 100, NARROWEST = 20 };

struct row {
    const tracekit_timeline *timeline;
    struct tk_buffer text, name;
    size_t used; /* columns */
};

size_t chart_columns(void) {
    size_t width = output_width() == SIZE_MAX ? USUAL_WIDTH : TK_MIN(output_width(), WIDEST);
    return TK_MAX(width, NARROWEST) - MARGIN;
}

static size_t column_of(const tracekit_timeline *timeline, uint64_t time) {
    double share = time > timeline->begin_ns ? (double)(time - timeline->begin_ns) /
                                                   (double)(timeline->end_ns - timeline->begin_ns)
                                             : 0;
    return (size_t)(TK_MIN(share, 1) * (double)chart_columns() + 0.5);
}

static void fill_to(struct row *row, size_t column, char with) {
    for (; row->used < column; row->used++)
        tk_put_byte(&row->text, (uint8_t)with);
}

static void put_name(struct row *row, const char *name, size_t end) {
    row->name.count = 0;
    tk_put_text(&row->name, name, TK_TEXT_TERMINAL);
    const char *safe = tk_buffer_text(&row->name);
    size_t size = tk_text_fit(safe, row->name.count, end - row->used);
    tk_put_bytes(&row->text, safe, size);
    row->used += tk_text_width(safe, size);
}

static void draw_span(struct row *row, const tracekit_span *span) {
    size_t begin = TK_MIN(column_of(row->timeline, span->begin_ns), chart_columns() - 1);
    size_t end = TK_MAX(column_of(row->timeline, span->end_ns), begin + 1);
    if (end <= row->used)
        return;
    fill_to(row, begin, ' ');
    if (span->flags & TRACEKIT_SPAN_MERGED) {
        char density = span->busy_ns * 2 > span->end_ns - span->begin_ns ? ':' : '.';
        const char *name = span_name(row->timeline, span);
        fill_to(row, row->used + 1, density);
        if (strlen(name) < end - row->used)
            put_name(row, name, end);
        fill_to(row, end, density);
        return;
    }
    fill_to(row, row->used + 1, '|');
    put_name(row, span_name(row->timeline, span), end);
    fill_to(row, end, '-');
}

static void print_lane(struct row *row, const tracekit_timeline_lane *lane, size_t limit) {
    print_line("%s", lane->name);
    const tracekit_span *span = lane->spans, *end = span + lane->span_count;
    for (size_t depth = 0; depth < TK_MIN(lane->depth, limit); depth++) {
        row->text.count = row->used = 0;
        tk_put_format(&row->text, "%*s", MARGIN, "");
        for (; span < end && span->depth == depth; span++)
            draw_span(row, span);
        print_buffer(&row->text);
        end_line();
    }
    if (lane->depth > limit)
        print_line("%*sand %zu deeper; --limit shows more", MARGIN, "", lane->depth - limit);
}

void print_chart(const tracekit_timeline *timeline, size_t limit) {
    struct row row = {.timeline = timeline};
    struct tk_short_text begin = tk_duration_text((double)timeline->begin_ns);
    struct tk_short_text end = tk_duration_text((double)timeline->end_ns);
    print_line("%*s%s%*s", MARGIN, "", begin.text, (int)(chart_columns() - strlen(begin.text)),
               end.text);
    for (size_t i = 0; i < timeline->lane_count; i++)
        print_lane(&row, &timeline->lanes[i], limit);
    need_memory(!row.text.failed && !row.name.failed);
    tk_array_free(&row.text);
    tk_array_free(&row.name);
}
