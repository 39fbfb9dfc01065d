#include "analysis/frames/statistics.h"

#include "analysis/frames/coverage.h"

struct tally {
    struct tk_histogram total, self, calls; /* over the frames in which it appears */
    size_t max_frame;
};

struct gathering {
    struct tk_subjects subjects;
    TK_ARRAY(struct tally) tallies; /* by key */
};

static bool tally_frame(void *context, size_t frame, const struct tk_frame_sum *sums,
                        size_t count) {
    struct gathering *gathering = context;
    if (!tk_extend(&gathering->tallies, gathering->subjects.all.count))
        return false;
    for (const struct tk_frame_sum *sum = sums; sum < sums + count; sum++) {
        struct tally *tally = &gathering->tallies.items[sum->key];
        bool is_counter =
            gathering->subjects.all.items[sum->key].subject == TRACEKIT_SUBJECT_COUNTER;
        double total = is_counter ? sum->value : (double)TK_MAX(sum->total, 0);
        if (!tally->total.count || total > tally->total.max)
            tally->max_frame = frame;
        if (!tk_histogram_add(&tally->total, total) ||
            !tk_histogram_add(&tally->calls, (double)sum->calls) ||
            (!is_counter && !tk_histogram_add(&tally->self, (double)TK_MAX(sum->self, 0))))
            return false;
    }
    return true;
}

/* Counts a zero for each frame that the histogram has no value for. */
static bool summarise(struct tk_histogram *values, uint64_t frames, tracekit_distribution *summary,
                      double *p10) {
    if (frames > values->count && !tk_histogram_add_many(values, 0, frames - values->count))
        return false;
    *summary = tk_histogram_summary(values);
    if (p10)
        *p10 = tk_histogram_quantile(values, 0.1);
    /* The zeros may have widened it a great deal. */
    tk_histogram_free(values);
    return true;
}

static bool fill_row(const struct tk_frames *frames, struct tk_subject *subject,
                     struct tally *tally, tracekit_frame_row *row) {
    *row = (tracekit_frame_row){.subject = subject->subject,
                                .name = subject->name,
                                .type = subject->type,
                                .frames = tally->total.count,
                                .max_frame = frames->items[tally->max_frame].number,
                                .per_call = tk_histogram_summary(&subject->per_call)};
    uint64_t timed_frames = subject->subject == TRACEKIT_SUBJECT_COUNTER ? 0 : frames->count;
    return summarise(&tally->total, timed_frames, &row->per_frame,
                     timed_frames ? &row->p10_ns : NULL) &&
           summarise(&tally->self, timed_frames, &row->self_per_frame, &row->self_p10_ns) &&
           summarise(&tally->calls, frames->count, &row->calls_per_frame, NULL);
}

static int in_listed_order(const void *left, const void *right) {
    const tracekit_frame_row *a = left, *b = right;
    if (a->subject != b->subject)
        return TK_COMPARE(a->subject, b->subject);
    if (a->subject != TRACEKIT_SUBJECT_COUNTER && a->per_frame.mean != b->per_frame.mean)
        return TK_COMPARE(b->per_frame.mean, a->per_frame.mean);
    return strcmp(a->name, b->name);
}

static bool list_rows(const struct tk_frames *frames, struct gathering *gathering,
                      tracekit_frame_statistics *statistics) {
    TK_ARRAY(tracekit_frame_row) rows = {0};
    bool ok = true;
    for (size_t key = 1; ok && key < gathering->tallies.count; key++) {
        struct tally *tally = &gathering->tallies.items[key];
        if (tally->total.count)
            ok = tk_extend(&rows, rows.count + 1) &&
                 fill_row(frames, &gathering->subjects.all.items[key], tally, &tk_last(&rows));
    }
    if (ok)
        tk_sort(&rows, in_listed_order);
    statistics->rows = rows.items;
    statistics->count = rows.count;
    return tk_result_adopt(statistics, rows.items) && ok;
}

bool tk_fill_frame_rows(const struct tk_selection *selection, const struct tk_frames *frames,
                        unsigned wanted, bool without_waits,
                        tracekit_frame_statistics *statistics) {
    struct gathering gathering = {.subjects.wanted = wanted};
    struct tk_frame_sweep sweep = {.frames = frames,
                                   .subjects = &gathering.subjects,
                                   .per_call = true,
                                   .without_waits = without_waits,
                                   .visit = tally_frame,
                                   .context = &gathering};
    bool ok = tk_sweep_frames(selection, &sweep) && list_rows(frames, &gathering, statistics);
    TK_EACH (tally, &gathering.tallies) {
        tk_histogram_free(&tally->total);
        tk_histogram_free(&tally->self);
        tk_histogram_free(&tally->calls);
    }
    tk_array_free(&gathering.tallies);
    tk_subjects_free(&gathering.subjects);
    return ok;
}

const tracekit_frame_statistics *
tracekit_get_frame_statistics(tracekit_profile *profile, const tracekit_query *query,
                              const tracekit_statistics_options *options, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    unsigned wanted =
        options && options->functions ? ~0u : ~TK_SUBJECT_BIT(TRACEKIT_SUBJECT_FUNCTION);
    struct tk_frames frames;
    tracekit_frame_statistics *statistics = tk_result_new(sizeof *statistics);
    return tk_answer(&selection, statistics,
                     statistics && tk_fair_frames(&selection, &frames, &statistics->frames) &&
                         tk_need_frames(&selection, &frames) &&
                         tk_fill_frame_rows(&selection, &frames, wanted, false, statistics));
}
