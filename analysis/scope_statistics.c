#include "analysis/digest.h"
#include "analysis/histogram.h"

#include <tracekit/analysis/scopes.h>

/* With more sites, a chunk's digest is nearly as much work to read as the chunk. */
enum { MAX_DIGESTED_SITES = 4096 };
enum { BLOCK = 128, MAX_CACHED_ROWS = 1024, CACHE_LINE = 64 };

struct sums {
    uint64_t total_ns, self_ns, suspended_ns, open;
    uint64_t longest_ns, longest_end;
    uint32_t longest_thread; /* 0 before the first call */
    uint32_t site;
};

struct row {
    struct tk_histogram lengths;
    struct sums sums;
    /* Up to when `total_ns` has the time of one track, so that nested calls add nothing. */
    uint64_t track, counted_to;
};

struct table {
    TK_ARRAY(struct row) rows;
    TK_ARRAY(uint32_t) row_of_site; /* one more than the index, or 0 */
    struct tk_map by_key;
    uint64_t tracks;
};

struct job {
    const tracekit_scope_options *options;
    const struct tk_store_chunk *final;
    bool use_digests;
    struct table table;
};

static const char *row_name(const struct tk_selection *selection, tracekit_scope_key by,
                            uint32_t site) {
    if (by != TRACEKIT_SCOPES_BY_GROUP)
        return tk_site_name(selection, site);
    const struct tk_site *known = tk_dictionary_site(selection->dictionary, site);
    return known && *known->group ? known->group : "";
}

static uint32_t add_site(const struct tk_worker *worker, struct table *table, uint32_t site) {
    tracekit_scope_key by = ((const struct job *)worker->context)->options->by;
    uint64_t key =
        by == TRACEKIT_SCOPES_BY_SITE ? site : (uintptr_t)row_name(worker->selection, by, site);
    uint64_t known = tk_map_get(&table->by_key, key);
    if (!known) {
        if (!tk_push(&table->rows, (struct row){.sums.site = site}) ||
            !tk_map_put(&table->by_key, key, table->rows.count))
            return 0;
        known = table->rows.count;
    }
    if (!tk_extend(&table->row_of_site, site + 1))
        return 0;
    struct sums *sums = &table->rows.items[known - 1].sums;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a known key has a row */
    sums->site = TK_MIN(sums->site, site);
    return table->row_of_site.items[site] = (uint32_t)known;
}

/* One more than the row's index; 0 when memory is short. */
static inline uint32_t row_number(const struct tk_worker *worker, struct table *table,
                                  uint32_t site) {
    uint32_t known = site < table->row_of_site.count ? table->row_of_site.items[site] : 0;
    return __builtin_expect(known != 0, 1) ? known : add_site(worker, table, site);
}

static struct row *row_of(const struct tk_worker *worker, struct table *table, uint32_t site) {
    uint32_t number = row_number(worker, table, site);
    return number ? &table->rows.items[number - 1] : NULL;
}

static void free_table(struct table *table) {
    TK_EACH (row, &table->rows)
        tk_histogram_free(&row->lengths);
    tk_array_free(&table->rows);
    tk_array_free(&table->row_of_site);
    tk_map_free(&table->by_key);
}

static inline void note_longest(struct sums *sums, uint64_t length, uint64_t end, uint32_t thread) {
    if (__builtin_expect(length < sums->longest_ns, 1) ||
        (length == sums->longest_ns && sums->longest_thread && end >= sums->longest_end))
        return;
    sums->longest_ns = length;
    sums->longest_end = end;
    sums->longest_thread = thread;
}

static inline void add_time(struct row *row, uint64_t track, uint64_t begin, uint64_t end) {
    if (__builtin_expect(row->counted_to > begin && row->track == track, 0))
        return;
    row->sums.total_ns += end - begin;
    row->track = track;
    row->counted_to = end;
}

static bool add_call(struct row *row, const struct tk_track *track, const struct tk_span *last) {
    struct tk_span_past past = tk_span_past(track, last);
    uint64_t length = past.running_ns + last->end - last->begin;
    row->sums.suspended_ns += tk_earlier_by(last->end - past.first_begin, length);
    note_longest(&row->sums, length, last->end, track->thread);
    return tk_histogram_add(&row->lengths, (double)length);
}

/* What a span needs is looked up a block ahead of its use. The addresses of the stores are then
 * known early, and with very many rows their cache misses overlap. */
struct block {
    const struct tk_span *spans;
    size_t count;
    uint32_t rows[BLOCK];
    int32_t buckets[BLOCK];
};

static bool look_ahead(const struct tk_worker *worker, struct table *table, struct block *block) {
    for (size_t i = 0; i < block->count; i++) {
        const struct tk_span *span = &block->spans[i];
        if (!(block->rows[i] = row_number(worker, table, span->site)))
            return false;
        block->buckets[i] = tk_bucket_of((double)(int64_t)(span->end - span->begin));
    }
    if (table->rows.count < MAX_CACHED_ROWS)
        return true;
    for (size_t i = 0; i < block->count; i++)
        for (size_t at = 0; at < sizeof(struct row) + CACHE_LINE; at += CACHE_LINE)
            __builtin_prefetch((char *)&table->rows.items[block->rows[i] - 1] +
                                   TK_MIN(at, sizeof(struct row) - 1),
                               1);
    for (size_t i = 0; i < block->count; i++) {
        const struct tk_histogram *lengths = &table->rows.items[block->rows[i] - 1].lengths;
        if (lengths->loose.count)
            __builtin_prefetch(&tk_last(&lengths->loose), 1);
    }
    return true;
}

/* The inner loop of `tracekit scopes`. */
static bool add_block(struct table *table, const struct tk_track *track,
                      const struct block *block) {
    const uint64_t serial = table->tracks;
    struct row *rows = table->rows.items;
    for (size_t i = 0, count = block->count; i < count; i++) {
        const struct tk_span *span = &block->spans[i];
        struct row *row = &rows[block->rows[i] - 1];
        uint64_t begin = span->begin, end = span->end, length = end - begin;
        row->sums.self_ns += length - span->children_ns;
        add_time(row, serial, begin, end);
        if (__builtin_expect(span->flags, 0)) {
            if (tk_span_is_last(span) && !add_call(row, track, span))
                return false;
            continue;
        }
        note_longest(&row->sums, length, end, track->thread);
        if (!tk_histogram_add_at(&row->lengths, (double)(int64_t)length, block->buckets[i], 1))
            return false;
    }
    return true;
}

static bool add_whole_track(const struct tk_worker *worker, struct table *table,
                            const struct tk_track *track) {
    struct block block;
    table->tracks++;
    for (size_t done = 0; done < track->spans.count; done += block.count) {
        block.spans = track->spans.items + done;
        block.count = TK_MIN(track->spans.count - done, BLOCK);
        if (!look_ahead(worker, table, &block) || !add_block(table, track, &block))
            return false;
    }
    return true;
}

static bool add_part_of_track(const struct tk_worker *worker, struct table *table,
                              const struct tk_track *track) {
    const struct tk_selection *selection = worker->selection;
    bool final = worker->chunk == ((const struct job *)worker->context)->final;
    uint64_t serial = ++table->tracks;
    TK_EACH (span, &track->spans) {
        if (span->end < selection->begin)
            continue;
        if (span->begin > selection->end)
            break;
        uint64_t inside = tk_selected_ns(selection, span->begin, span->end);
        bool ends =
            tk_span_is_last(span) && tk_selects_time(selection, tk_call_instant(track, span));
        bool open = final && tk_span_outlasts(selection, span);
        if (!inside && !ends && !open)
            continue;
        struct row *row = row_of(worker, table, span->site);
        if (!row || (ends && !add_call(row, track, span)))
            return false;
        uint64_t begin = TK_MAX(span->begin, selection->begin);
        add_time(row, serial, begin, begin + inside);
        row->sums.open += open;
        row->sums.self_ns += inside;
        if (!inside || span->parent == TK_NO_PARENT)
            continue;
        if (!(row = row_of(worker, table, track->spans.items[span->parent].site)))
            return false;
        row->sums.self_ns -= inside;
    }
    return true;
}

static struct row *add_sums(const struct tk_worker *worker, struct table *table,
                            const struct sums *from) {
    struct row *row = row_of(worker, table, from->site);
    if (!row)
        return NULL;
    row->sums.total_ns += from->total_ns;
    row->sums.self_ns += from->self_ns;
    row->sums.suspended_ns += from->suspended_ns;
    row->sums.open += from->open;
    if (from->longest_thread)
        note_longest(&row->sums, from->longest_ns, from->longest_end, from->longest_thread);
    return row;
}

static bool digest_chunk(struct tk_worker *worker, uint64_t by, struct tk_buffer *out) {
    (void)by;
    struct table table = {0};
    bool ok = true;
    do {
        for (const struct tk_track *track; ok && (track = tk_next_track(worker));)
            ok = add_whole_track(worker, &table, track);
    } while (ok && tk_digest_next_chunk(worker));
    TK_EACH (row, &table.rows) {
        tk_put_bytes(out, &row->sums, sizeof row->sums);
        tk_histogram_put(&row->lengths, out);
    }
    free_table(&table);
    return ok;
}

static bool add_digest(struct tk_worker *worker, const tracekit_scope_options *options) {
    const struct tk_buffer *digest =
        tk_summable_digest(worker, worker->selection, digest_chunk, options->by);
    if (!digest)
        return false;
    for (struct tk_cursor at = tk_cursor_over(digest->items, digest->count); tk_cursor_left(&at);) {
        struct sums sums;
        memcpy(&sums, tk_get_bytes(&at, sizeof sums).at, sizeof sums);
        struct row *row = add_sums(worker, worker->state, &sums);
        if (!row || !tk_histogram_take(&row->lengths, &at, options->no_percentiles))
            return false;
    }
    return true;
}

static bool add_chunk(struct tk_worker *worker) {
    const struct job *job = worker->context;
    bool whole = worker->chunk != job->final && tk_covers_chunk(worker->selection, worker->chunk);
    if (whole && job->use_digests)
        return add_digest(worker, job->options);
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        if (!(whole ? add_whole_track : add_part_of_track)(worker, worker->state, track))
            return false;
    return true;
}

static bool merge_table(struct tk_worker *worker) {
    struct table *table = &((struct job *)worker->context)->table, *own = worker->state;
    if (!table->rows.count) {
        free_table(table);
        *table = *own;
        return true;
    }
    bool ok = true;
    TK_EACH (from, &own->rows) {
        struct row *row = ok ? add_sums(worker, table, &from->sums) : NULL;
        ok = row && tk_histogram_merge(&row->lengths, &from->lengths);
        tk_histogram_free(&from->lengths);
    }
    free_table(own);
    return ok;
}

static int largest_first(const void *left, const void *right) {
    const tracekit_scope_row *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return TK_COMPARE(b->total_ns, a->total_ns);
    int order = strcmp(a->name, b->name);
    return order ? order : TK_COMPARE(a->site.id, b->site.id);
}

static bool describe_lengths(const tracekit_scope_options *options, struct tk_histogram *lengths,
                             void *result, tracekit_scope_row *out) {
    out->calls =
        options->no_percentiles ? tk_histogram_extremes(lengths) : tk_histogram_summary(lengths);
    size_t capacity = options->no_percentiles ? 0 : TK_MIN(options->bins, TK_MAX_BINS);
    tracekit_bin *bins = capacity ? tk_result_array(result, capacity, sizeof *bins) : NULL;
    out->bins = bins;
    out->bin_count = bins ? tk_histogram_bins(lengths, bins, capacity) : 0;
    return bins || !capacity;
}

static bool list_rows(const struct tk_selection *selection, struct job *job,
                      tracekit_scopes *scopes) {
    const tracekit_scope_options *options = job->options;
    tracekit_scope_row *rows = tk_result_array(scopes, job->table.rows.count, sizeof *rows);
    if (!rows)
        return false;
    TK_EACH (row, &job->table.rows) {
        const struct sums *sums = &row->sums;
        const char *name = row_name(selection, options->by, sums->site);
        if (options->name && strcmp(name, options->name) != 0)
            continue;
        rows[scopes->count] = (tracekit_scope_row){.name = name,
                                                   .site = tk_public_site(selection, sums->site),
                                                   .open = sums->open,
                                                   .total_ns = sums->total_ns,
                                                   .self_ns = sums->self_ns,
                                                   .suspended_ns = sums->suspended_ns,
                                                   .longest_end_ns = sums->longest_end,
                                                   .longest_thread = sums->longest_thread};
        if (!describe_lengths(options, &row->lengths, scopes, &rows[scopes->count++]))
            return false;
        tk_histogram_free(&row->lengths);
    }
    qsort(rows, scopes->count, sizeof *rows, largest_first);
    scopes->rows = rows;
    return true;
}

static bool measure(const struct tk_selection *selection, const tracekit_scope_options *options,
                    tracekit_scopes *scopes) {
    struct job job = {.options = options,
                      .final = tk_final_chunk(selection),
                      .use_digests = !selection->threads &&
                                     selection->dictionary->sites.count <= MAX_DIGESTED_SITES &&
                                     tk_digests_pay(selection, digest_chunk)};
    const struct tk_scan scan = {.sections =
                                     job.use_digests ? 0 : TK_SECTION_BIT(TK_SECTION_SCOPES),
                                 .state_size = sizeof(struct table),
                                 .context = &job,
                                 .visit = add_chunk,
                                 .finish = merge_table};
    tk_selected_range(selection, &scopes->begin_ns, &scopes->end_ns);
    bool ok = tk_scan(selection, &scan) && list_rows(selection, &job, scopes);
    free_table(&job.table);
    return ok;
}

const tracekit_scopes *tracekit_get_scopes(tracekit_profile *profile, const tracekit_query *query,
                                           const tracekit_scope_options *options,
                                           tracekit_error *error) {
    static const tracekit_scope_options defaults;
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_scopes *scopes = tk_result_new(sizeof *scopes);
    return tk_answer(&selection, scopes,
                     scopes && measure(&selection, options ? options : &defaults, scopes));
}
