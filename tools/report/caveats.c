/* What a reader should know before trusting the rest. */
#include "tools/report/report.h"

static void describe_imbalance(const tracekit_info *info, const tracekit_imbalance *imbalance) {
    const tracekit_site *site = &imbalance->site;
    struct tk_buffer what = {0};
    if (imbalance->missing_end)
        tk_put_format(&what, "The scope \"%s\" was never ended", site->name);
    else
        tk_put_literal(&what, "An unbalanced end had no scope to close");
    if (*site->file)
        tk_put_format(&what, " at %s:%u", site->file, site->line);
    print_sentence("%s: %s time%s, first at %s on %s.", tk_buffer_text(&what),
                   tk_count_text(imbalance->count).text, tk_plural(imbalance->count),
                   tk_duration_text((double)imbalance->first_ns).text,
                   thread_name(info, imbalance->thread));
    tk_array_free(&what);
}

static void describe_losses(const tracekit_totals *totals) {
    if (totals->lost_events)
        print_sentence("Events lost: %s.", tk_count_text(totals->lost_events).text);
    if (totals->lost_samples)
        print_sentence("Samples lost: %s, worth %s%s%s.", tk_count_text(totals->lost_samples).text,
                       tk_duration_text((double)totals->lost_sample_ns).text,
                       *totals->lost_samples_reason ? ", mostly because " : "",
                       totals->lost_samples_reason);
    if (totals->cut_stacks)
        print_sentence("Stacks that lack their outer frames: %s (%s).",
                       tk_count_text(totals->cut_stacks).text,
                       tk_share_text((double)totals->cut_stacks, (double)totals->samples).text);
    if (totals->stalls)
        print_sentence("Threads waited for the profiler's buffers %s time%s: %s in all, and %s at "
                       "most.",
                       tk_count_text(totals->stalls).text, tk_plural(totals->stalls),
                       tk_duration_text((double)totals->stall_ns).text,
                       tk_duration_text((double)totals->longest_stall_ns).text);
}

static void describe_gaps(const tracekit_info *info) {
    double missing = 0;
    for (size_t i = 0; i < info->gap_count; i++)
        missing += (double)(info->gaps[i].end_ns - info->gaps[i].begin_ns);
    print_sentence("%s %s, in %s stretch%s; the first is from %s to %s.",
                   info->flight_recorder ? "The flight recorder has let go of" : "The file lacks",
                   tk_duration_text(missing).text, tk_count_text(info->gap_count).text,
                   info->gap_count == 1 ? "" : "es",
                   tk_duration_text((double)info->gaps->begin_ns).text,
                   tk_duration_text((double)info->gaps->end_ns).text);
}

void report_caveats(struct report *report) {
    const tracekit_info *info = report->info;
    const tracekit_totals *totals = report->totals;
    if (!totals->imbalance_count && !totals->lost_events && !totals->lost_samples &&
        !totals->cut_stacks && !totals->stalls && !info->gap_count && !info->limit_count)
        return;
    print_heading("Notes");
    size_t shown = TK_MIN(totals->imbalance_count, report->call->limit);
    for (size_t i = 0; i < shown; i++)
        describe_imbalance(info, &totals->imbalances[i]);
    if (shown < totals->imbalance_count)
        print_sentence("Scopes did not pair up in %zu more places.",
                       totals->imbalance_count - shown);
    describe_losses(totals);
    if (info->gap_count)
        describe_gaps(info);
    for (size_t i = 0; i < info->limit_count; i++)
        print_sentence("%s", info->limits[i]);
}
