#include "tools/report/report.h"

static void print_count(uint64_t count, const char *noun) {
    print_part(", %s %s%s", tk_count_text(count).text, noun, tk_plural(count));
}

static void print_overview(const struct report *report) {
    const tracekit_info *info = report->info;
    const tracekit_totals *totals = report->totals;
    const tracekit_query *query = &report->call->query;
    const char *program = profile_property(info, "program");
    print_part("%s: %s", program ? last_part(program) : report->call->path,
               tk_duration_text((double)(totals->end_ns - totals->begin_ns)).text);
    if (totals->begin_ns)
        print_part(" from %s", tk_duration_text((double)totals->begin_ns).text);
    print_count(query->thread_count ? query->thread_count : info->thread_count, "thread");
    if (info->has_scopes)
        print_count(totals->scopes, "scope");
    print_count(totals->samples, "sample");
    const char *clock = profile_property(info, "sample.clock");
    if (totals->samples)
        print_part(" worth %s", tk_duration_text((double)totals->sampled_ns).text);
    if (totals->samples && clock)
        print_part(" on the %s clock", clock);
    end_line();
    if (!clock && !info->has_samples)
        print_sentence(
            "To sample stacks too, set TRACEKIT_SAMPLE_HZ=1000 or use \"tracekit run\".");
}

static int run(struct call *call) {
    static void (*const sections[])(struct report *) = {
        report_last_moments, report_frames, report_hitches, report_scopes, report_functions,
        report_gpu,          report_memory, report_waits,   report_caveats};
    struct report report;
    if (report_open(&report, call)) {
        print_overview(&report);
        for (size_t i = 0; i < TK_LENGTH(sections); i++)
            sections[i](&report);
    }
    return report_close(&report);
}

COMMAND(.name = "report", .summary = "Sum up a profile on one screen",
        .description =
            "If the process died or is still running, it begins with what each thread was inside. "
            "Then come frames, the worst hitches and their causes, the scopes and sampled "
            "functions with most time of their own, and the GPU, memory and waits, where the "
            "profile has them. The notes at the end give scopes that did not pair up, anything "
            "that was lost, and what the machine did not allow.\n"
            "Self is the time in a scope or function but in none inside it; Total includes those. "
            "Both add up all threads. Inlined code counts for the function around it; tree shows it apart.",
        .traits = READS_PROFILE | TAKES_QUERY | TAKES_LIMIT, .text_limit = 8, .run = run)
