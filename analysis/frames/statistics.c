#include "analysis/frames/statistics.h"

#include "analysis/frames/coverage.h"

/* Over the frames in which a subject appears. With many subjects each histogram is a cache miss, so
 * the last two are left alone while they would say nothing new. */
struct tally {
    struct tk_histogram total;
    size_t max_frame;
    uint64_t usual_calls;            /* of its first frame */
    struct tk_histogram self;        /* empty while it is the same as `total` */
    struct tk_histogram other_calls; /* of the frames that had another number */
};

struct gathering {
    struct tk_subjects subjects;
    TK_ARRAY(struct tally) tallies; /* by key */
};

static bool add_sum(struct tally *tally, const struct tk_frame_sum *sum, size_t frame) {
    double total = sum->is_counter ? sum->value : (double)TK_MAX(sum->total, 0);
    if (!tally->total.count)
        tally->usual_calls = sum->calls;
    if (!tally->total.count || total > tally->total.max)
        tally->max_frame = frame;
    if (sum->self != sum->total && !tally->self.count &&
        !tk_histogram_merge(&tally->self, &tally->total))
        return false;
    if ((sum->self != sum->total || tally->self.count) &&
        !tk_histogram_add(&tally->self, (double)TK_MAX(sum->self, 0)))
        return false;
    return tk_histogram_add(&tally->total, total) &&
           (sum->calls == tally->usual_calls ||
            tk_histogram_add(&tally->other_calls, (double)sum->calls));
}

static bool tally_frame(void *context, size_t frame, const struct tk_frame_sum *sums,
                        size_t count) {
    enum { AHEAD = 8 };
    struct gathering *gathering = context;
    if (!tk_extend(&gathering->tallies, gathering->subjects.all.count))
        return false;
    struct tally *tallies = gathering->tallies.items;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * AHEAD < count) {
            const struct tally *later = &tallies[sums[i + 2 * AHEAD].key],
                               *soon = &tallies[sums[i + AHEAD].key];
            __builtin_prefetch(&later->total);
            __builtin_prefetch(&later->self);
            if (soon->total.loose.items)
                __builtin_prefetch(soon->total.loose.items + soon->total.loose.count);
        }
        if (!add_sum(&tallies[sums[i].key], &sums[i], frame))
            return false;
    }
    return true;
}

/* As if it also had a zero for each other frame. Zeros would make it very wide, so they are only
 * allowed for in the ranks. */
static tracekit_distribution summarise(struct tk_histogram *values, uint64_t frames, double *p10) {
    static const uint64_t percents[] = {10, 50, 90, 95, 99};
    uint64_t zeros = frames - values->count;
    double quantiles[TK_LENGTH(percents)];
    size_t first = 0;
    for (size_t i = 0; i < TK_LENGTH(percents); i++) {
        uint64_t rank = (frames * percents[i] + 99) / 100;
        first += rank <= zeros;
        quantiles[i] = rank <= zeros ? 0 : ((double)(rank - zeros) - 0.5) / (double)values->count;
    }
    tk_histogram_quantiles(values, quantiles + first, TK_LENGTH(percents) - first);
    *p10 = quantiles[0];
    return (tracekit_distribution){.count = frames,
                                   .min = zeros ? 0 : values->min,
                                   .mean = values->sum / (double)frames,
                                   .max = values->max,
                                   .p50 = quantiles[1],
                                   .p90 = quantiles[2],
                                   .p95 = quantiles[3],
                                   .p99 = quantiles[4]};
}

static bool fill_row(const struct tk_frames *frames, struct tk_subject *subject,
                     struct tally *tally, tracekit_frame_row *row) {
    *row = (tracekit_frame_row){.subject = subject->subject,
                                .name = subject->name,
                                .type = subject->type,
                                .frames = tally->total.count,
                                .max_frame = frames->items[tally->max_frame].number,
                                .per_call = tk_histogram_summary(&subject->per_call)};
    if (subject->subject == TRACEKIT_SUBJECT_COUNTER) {
        row->per_frame = tk_histogram_summary(&tally->total);
    } else {
        row->self_per_frame = row->per_frame =
            summarise(&tally->total, frames->count, &row->p10_ns);
        row->self_p10_ns = row->p10_ns;
        if (tally->self.count)
            row->self_per_frame = summarise(&tally->self, frames->count, &row->self_p10_ns);
    }
    if (!tk_histogram_add_many(&tally->other_calls, (double)tally->usual_calls,
                               row->frames - tally->other_calls.count))
        return false;
    row->calls_per_frame = summarise(&tally->other_calls, frames->count, &(double){0});
    return true;
}

static void free_tally(struct tally *tally) {
    tk_histogram_free(&tally->total);
    tk_histogram_free(&tally->self);
    tk_histogram_free(&tally->other_calls);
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
        free_tally(tally);
    }
    if (ok)
        tk_sort(&rows, in_listed_order);
    statistics->rows = rows.items;
    statistics->count = rows.count;
    return tk_result_adopt(statistics, rows.items) && ok;
}

bool tk_fill_frame_rows(const struct tk_selection *selection, const struct tk_frames *frames,
                        struct tk_row_choice choice, tracekit_frame_statistics *statistics) {
    struct gathering gathering = {.subjects.wanted = choice.subjects};
    struct tk_frame_sweep sweep = {.frames = frames,
                                   .subjects = &gathering.subjects,
                                   .per_call = choice.per_call,
                                   .without_waits = choice.without_waits,
                                   .visit = tally_frame,
                                   .context = &gathering};
    bool ok = tk_sweep_frames(selection, &sweep) && list_rows(frames, &gathering, statistics);
    TK_EACH (tally, &gathering.tallies)
        free_tally(tally);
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
    struct tk_row_choice choice = {.subjects = ~0u, .per_call = !options || !options->no_per_call};
    if (!options || !options->functions)
        choice.subjects &= ~TK_SUBJECT_BIT(TRACEKIT_SUBJECT_FUNCTION);
    struct tk_frames frames;
    tracekit_frame_statistics *statistics = tk_result_new(sizeof *statistics);
    return tk_answer(&selection, statistics,
                     statistics && tk_fair_frames(&selection, &frames, &statistics->frames) &&
                         tk_need_frames(&selection, &frames) &&
                         tk_fill_frame_rows(&selection, &frames, choice, statistics));
}
