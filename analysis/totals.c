#include "analysis/fibers.h"
#include "analysis/worker.h"
#include "format/sample_records.h"

struct tally {
    tracekit_totals totals;
    uint64_t lost_by_reason[TK_LOSS_REASON_COUNT];
    TK_ARRAY(tracekit_imbalance) imbalances;
    struct tk_map by_place;
};

static bool add_imbalance(struct tally *tally, const tracekit_imbalance *more) {
    uint64_t place = (uint64_t)more->site.id << 1 | more->missing_end;
    uint64_t known = tk_map_get(&tally->by_place, place);
    tally->totals.unbalanced_ends += more->count;
    if (!known)
        return tk_push(&tally->imbalances, *more) &&
               tk_map_put(&tally->by_place, place, tally->imbalances.count);
    tracekit_imbalance *imbalance = &tally->imbalances.items[known - 1];
    uint64_t count = imbalance->count + more->count;
    if (more->first_ns < imbalance->first_ns)
        *imbalance = *more;
    imbalance->count = count;
    return true;
}

static bool count_record(struct tally *tally, const struct tk_record *record) {
    tracekit_totals *totals = &tally->totals;
    const uint64_t *fields = record->fields;
    struct tk_sample sample;
    switch (record->kind) {
    case TK_RECORD_SAMPLE:
        tk_decode_sample(record, &sample);
        totals->samples++;
        totals->sampled_ns += sample.weight_ns;
        totals->cut_stacks += (record->stack_flags & TK_STACK_CUT) != 0;
        break;
    case TK_RECORD_COUNTER:
    case TK_RECORD_COUNTER_REAL:
    case TK_RECORD_COUNTER_BYTES:
        totals->counter_values++;
        break;
    case TK_RECORD_MESSAGE:
        totals->messages++;
        break;
    case TK_RECORD_STALL:
        totals->stalls++;
        totals->stall_ns += fields[0];
        totals->longest_stall_ns = TK_MAX(totals->longest_stall_ns, fields[0]);
        break;
    case TK_RECORD_LOST_EVENTS:
        totals->lost_events += fields[0];
        break;
    case TK_RECORD_LOST_SAMPLES:
        totals->lost_samples += fields[0];
        totals->lost_sample_ns += fields[1];
        if (fields[2] < TK_LOSS_REASON_COUNT)
            tally->lost_by_reason[fields[2]] += fields[0];
        break;
    case TK_RECORD_STRAY_END:
    case TK_RECORD_MISSING_END:
        return add_imbalance(tally, &(tracekit_imbalance){record->kind == TK_RECORD_MISSING_END,
                                                          {.id = (uint32_t)fields[0]},
                                                          1,
                                                          record->time,
                                                          record->thread});
    default:
        break;
    }
    return true;
}

/* An outline has the count without a decode, unless fibers hide suspensions inside its runs. */
static uint64_t count_calls(struct tk_worker *worker) {
    uint64_t calls = 0;
    bool plain = tk_chunk_is_whole(worker) && !(worker->chunk->sections & TK_FIBER_SECTIONS);
    const struct tk_outline *outline =
        plain ? tk_worker_outline(worker, TK_SECTION_COARSE_OUTLINE) : NULL;
    if (outline) {
        TK_EACH (run, outline)
            calls += run->count - ((run->flags & TK_SPAN_CONTINUES) != 0);
        return calls;
    }
    for (const struct tk_track *track; (track = tk_next_track(worker));)
        TK_EACH (span, &track->spans)
            calls += tk_span_is_last(span) &&
                     tk_selects_time(worker->selection, tk_call_instant(track, span));
    return calls;
}

static bool count_chunk(struct tk_worker *worker) {
    static const unsigned topics[] = {TK_TOPIC_COUNTERS, TK_TOPIC_NOTES, TK_TOPIC_FAULTS,
                                      TK_TOPIC_SAMPLES};
    struct tally *tally = worker->state;
    tally->totals.scopes += count_calls(worker);
    for (size_t i = 0; i < TK_LENGTH(topics); i++) {
        struct tk_records records;
        tk_open_records(&records, worker, topics[i]);
        for (struct tk_record record; tk_next_record(&records, &record);)
            if (!count_record(tally, &record))
                return false;
    }
    return true;
}

static bool merge_tally(struct tk_worker *worker) {
    struct tally *tally = worker->context, *own = worker->state;
    tracekit_totals *to = &tally->totals, *from = &own->totals;
    to->scopes += from->scopes;
    to->samples += from->samples;
    to->sampled_ns += from->sampled_ns;
    to->cut_stacks += from->cut_stacks;
    to->counter_values += from->counter_values;
    to->messages += from->messages;
    to->lost_events += from->lost_events;
    to->lost_samples += from->lost_samples;
    to->lost_sample_ns += from->lost_sample_ns;
    for (size_t i = 0; i < TK_LOSS_REASON_COUNT; i++)
        tally->lost_by_reason[i] += own->lost_by_reason[i];
    to->stalls += from->stalls;
    to->stall_ns += from->stall_ns;
    to->longest_stall_ns = TK_MAX(to->longest_stall_ns, from->longest_stall_ns);
    bool ok = true;
    TK_EACH (imbalance, &own->imbalances)
        ok = ok && add_imbalance(tally, imbalance);
    tk_array_free(&own->imbalances);
    tk_map_free(&own->by_place);
    return ok;
}

static int most_frequent_first(const void *left, const void *right) {
    const tracekit_imbalance *a = left, *b = right;
    if (a->count != b->count)
        return TK_COMPARE(b->count, a->count);
    return a->site.id != b->site.id ? TK_COMPARE(a->site.id, b->site.id)
                                    : TK_COMPARE(a->missing_end, b->missing_end);
}

static const char *commonest_reason(const uint64_t *lost) {
    static const char *const reasons[TK_LOSS_REASON_COUNT] = {
        [TK_LOSS_BUFFER_FULL] = "they came faster than tracekit could store them",
        [TK_LOSS_SIGNAL_BLOCKED] = "a thread blocked the sampling signal",
        [TK_LOSS_SHORT_THREAD] = "threads ended before they could be sampled",
        [TK_LOSS_NO_CLOCK] = "the system would not give a thread a timer"};
    size_t most = 0;
    for (size_t i = 1; i < TK_LOSS_REASON_COUNT; i++)
        most = lost[i] > lost[most] ? i : most;
    return lost[most] ? reasons[most] : "";
}

static bool count(const struct tk_selection *selection, tracekit_totals *totals) {
    struct tk_store *store = selection->store;
    struct tally tally = {0};
    bool ok = tk_scan(selection, &(struct tk_scan){.state_size = sizeof tally,
                                                   .context = &tally,
                                                   .visit = count_chunk,
                                                   .finish = merge_tally});
    tk_map_free(&tally.by_place);
    if (!tk_result_adopt(totals, tally.imbalances.items) || !ok)
        return false;
    TK_EACH (imbalance, &tally.imbalances)
        imbalance->site = tk_public_site(selection, imbalance->site.id);
    tk_sort(&tally.imbalances, most_frequent_first);
    *totals = tally.totals;
    totals->lost_samples_reason = commonest_reason(tally.lost_by_reason);
    totals->imbalances = tally.imbalances.items;
    totals->imbalance_count = tally.imbalances.count;
    tk_selected_range(selection, &totals->begin_ns, &totals->end_ns);
    if (!tk_store_verify(store))
        return false;
    totals->damaged_sections = tk_store_damaged_sections(store);
    totals->complete =
        store->state == TK_STORE_COMPLETE && !store->skipped_bytes && !totals->damaged_sections;
    return true;
}

const tracekit_totals *tracekit_get_totals(tracekit_profile *profile, const tracekit_query *query,
                                           tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_totals *totals = tk_result_new(sizeof *totals);
    return tk_answer(&selection, totals, totals && count(&selection, totals));
}
