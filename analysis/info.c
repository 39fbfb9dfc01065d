#include "analysis/fibers.h"
#include "analysis/profile.h"

static const char LIMIT_PREFIX[] = "limit.";

static void describe_state(const struct tk_store *store, tracekit_info *info) {
    static const struct {
        tracekit_state state;
        const char *text;
    } states[] = {
        [TK_STORE_COMPLETE] = {TRACEKIT_STATE_COMPLETE, "The recording was finished."},
        [TK_STORE_RUNNING] = {TRACEKIT_STATE_RUNNING, "The program is still recording."},
        [TK_STORE_RECOVERED] = {TRACEKIT_STATE_RECOVERED,
                                "The program ended without finishing the recording; every event "
                                "up to its last was recovered."},
        [TK_STORE_CUT] = {TRACEKIT_STATE_CUT, "The end of the recording is missing."},
    };
    info->state = states[store->state].state;
    info->state_text = states[store->state].text;
    info->flight_recorder = store->header.flags & TK_FILE_RING;
    info->pid = store->header.pid;
    info->start_unix_ns = store->header.start_realtime;
    info->start_monotonic_ns = store->header.start_monotonic;
    info->file_bytes = store->file_size;
    info->skipped_bytes = store->skipped_bytes;
    info->chunks = store->chunks.count;
}

static void describe_contents(uint32_t sections, tracekit_info *info) {
    info->has_scopes = sections & TK_SECTION_BIT(TK_SECTION_SCOPES);
    info->has_fibers = sections & TK_FIBER_SECTIONS;
    info->has_samples = sections & TK_SECTION_BIT(TK_TOPIC_SAMPLES);
    info->has_counters = sections & TK_SECTION_BIT(TK_TOPIC_COUNTERS);
    info->has_notes = sections & TK_SECTION_BIT(TK_TOPIC_NOTES);
    info->has_events = sections & TK_SECTION_BIT(TK_TOPIC_EVENTS);
    info->has_switches = sections & TK_SECTION_BIT(TK_TOPIC_SWITCHES);
    info->has_memory = sections & TK_SECTION_BIT(TK_TOPIC_MEMORY);
    info->has_locks = sections & TK_SECTION_BIT(TK_TOPIC_LOCKS);
    info->has_flows = sections & TK_SECTION_BIT(TK_TOPIC_FLOWS);
    info->has_gpu =
        sections & (TK_SECTION_BIT(TK_TOPIC_GPU) | TK_SECTION_BIT(TK_TOPIC_GPU_MARKERS));
}

/* Threads and sites both begin with their id. */
static int compare_ids(const void *a, const void *b) {
    return TK_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool list_threads(const struct tk_selection *selection, tracekit_info *info) {
    const struct tk_dictionary *dictionary = selection->dictionary;
    tracekit_thread *threads = tk_result_array(info, dictionary->threads.count, sizeof *threads);
    if (!threads)
        return false;
    TK_EACH (thread, &dictionary->threads)
        threads[info->thread_count++] =
            (tracekit_thread){thread->id, thread->tid, tk_thread_name(selection, thread->id),
                              thread->begin, thread->end};
    qsort(threads, info->thread_count, sizeof *threads, compare_ids);
    info->threads = threads;
    return true;
}

static bool list_sites(const struct tk_selection *selection, tracekit_info *info) {
    const struct tk_dictionary *dictionary = selection->dictionary;
    tracekit_site *sites = tk_result_array(info, dictionary->sites.count, sizeof *sites);
    if (!sites)
        return false;
    TK_EACH (site, &dictionary->sites)
        sites[info->site_count++] = tk_public_site(selection, site->id);
    qsort(sites, info->site_count, sizeof *sites, compare_ids);
    info->sites = sites;
    return true;
}

static int compare_properties(const void *a, const void *b) {
    return strcmp(((const tracekit_property *)a)->key, ((const tracekit_property *)b)->key);
}

static bool list_properties(const struct tk_dictionary *dictionary, tracekit_info *info) {
    size_t count = dictionary->properties.count;
    tracekit_property *properties = tk_result_array(info, count, sizeof *properties);
    const char **limits = tk_result_array(info, count, sizeof *limits);
    if (!properties || !limits)
        return false;
    TK_EACH (property, &dictionary->properties)
        properties[info->property_count++] = (tracekit_property){property->key, property->value};
    qsort(properties, count, sizeof *properties, compare_properties);
    for (size_t i = 0; i < count; i++)
        if (strncmp(properties[i].key, LIMIT_PREFIX, strlen(LIMIT_PREFIX)) == 0 &&
            *properties[i].value)
            limits[info->limit_count++] = properties[i].value;
    info->properties = properties;
    info->limits = limits;
    return true;
}

static bool list_gaps(const struct tk_store *store, tracekit_info *info) {
    TK_ARRAY(tracekit_gap) gaps = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < store->chunks.count; i++) {
        const struct tk_store_chunk *chunk = &store->chunks.items[i];
        tracekit_gap gap = {i ? chunk[-1].end : 0, chunk->begin};
        if (gap.end_ns > gap.begin_ns && !tk_chunk_follows(store, i))
            ok = tk_push(&gaps, gap);
    }
    info->gaps = gaps.items;
    info->gap_count = gaps.count;
    return tk_result_adopt(info, gaps.items) && ok;
}

static bool describe(const struct tk_selection *selection, tracekit_info *info) {
    describe_state(selection->store, info);
    describe_contents(selection->profile->sections, info);
    tk_selected_range(selection, &info->begin_ns, &info->end_ns);
    info->damaged_sections = tk_store_damaged_sections(selection->store);
    return list_threads(selection, info) && list_sites(selection, info) &&
           list_properties(selection->dictionary, info) && list_gaps(selection->store, info);
}

const tracekit_info *tracekit_get_info(tracekit_profile *profile, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, NULL, error))
        return NULL;
    tracekit_info *info = tk_result_new(sizeof *info);
    return tk_answer(&selection, info, info && describe(&selection, info));
}
