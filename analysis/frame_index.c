#include "analysis/frame_index.h"

#include "analysis/cache.h"
#include "analysis/walk.h"
#include "base/log.h"

#include <inttypes.h>

static const char MAIN_SET[] = "frame";

struct progress {
    size_t frame_count;
    uint64_t stretch; /* that the last mark was in; 0 before the first */
    uint64_t time, number;
};

struct set {
    const char *name;
    TK_ARRAY(tracekit_frame) frames;
    struct progress now, settled; /* the second, as it was before the provisional chunks */
};

/* A stretch is a run of time without a pause or a gap. Only marks within one make a frame. */
struct stretch {
    uint64_t id;
    bool paused;
    uint64_t next_sequence;
};

struct index {
    TK_ARRAY(struct set) sets;
    struct tk_map by_name;
    struct stretch now, settled;
    size_t settled_chunks;
    const struct tk_selection *selection; /* during an update */
};

static struct set *set_named(struct index *index, const char *name) {
    uint64_t known = tk_map_get(&index->by_name, (uintptr_t)name);
    if (known)
        return &index->sets.items[known - 1];
    bool added = tk_push(&index->sets, (struct set){.name = name}) &&
                 tk_map_put(&index->by_name, (uintptr_t)name, index->sets.count);
    return added ? &tk_last(&index->sets) : NULL;
}

static bool add_mark(struct index *index, const struct tk_record *mark) {
    struct set *set = set_named(index, tk_site_name(index->selection, mark->fields[0]));
    if (!set)
        return false;
    tracekit_frame frame = {mark->fields[1], set->now.time, mark->time, mark->thread};
    tracekit_frame last = set->frames.count ? tk_last(&set->frames) : (tracekit_frame){0};
    bool whole = set->now.stretch == index->now.id && !index->now.paused &&
                 frame.number == set->now.number + 1 && frame.end_ns >= frame.begin_ns;
    bool in_order = frame.number > last.number && frame.begin_ns >= last.end_ns;
    if (whole && in_order && !tk_push(&set->frames, frame))
        return false;
    set->now = (struct progress){set->frames.count, index->now.id, mark->time, frame.number};
    return true;
}

static bool add_record(void *context, const struct tk_record *record, uint32_t path) {
    struct index *index = context;
    (void)path;
    if (record->kind == TK_RECORD_PAUSE) {
        index->now.id++;
        index->now.paused = record->fields[0];
    }
    return record->kind != TK_RECORD_FRAME || add_mark(index, record);
}

static bool is_mark_or_pause(unsigned kind) {
    return kind == TK_RECORD_FRAME || kind == TK_RECORD_PAUSE;
}

/* Takes in the chunks from `first` up to `end`, a run without a gap at a time. */
static bool add_chunks(struct index *index, size_t first, size_t end) {
    const struct tk_store *store = index->selection->store;
    const struct tk_walk walk = {.topics = TK_SECTION_BIT(TK_TOPIC_FRAMES) |
                                           TK_SECTION_BIT(TK_TOPIC_NOTES),
                                 .context = index,
                                 .is_sparse_kind = is_mark_or_pause,
                                 .visit = add_record};
    for (size_t next; first < end; first = next) {
        for (next = first + 1; next < end && tk_chunk_follows(store, next);)
            next++;
        if (!index->now.id || store->chunks.items[first].sequence != index->now.next_sequence)
            index->now = (struct stretch){.id = index->now.id + 1};
        index->now.next_sequence = store->chunks.items[next - 1].sequence + 1;
        if (!tk_walk_chunks(index->selection, &walk, first, next))
            return false;
    }
    return true;
}

/* Keeps the frames whose chunks a flight recorder still holds. */
static void drop_lost_frames(const struct tk_store *store, struct set *set) {
    const struct tk_store_chunk *chunks = store->chunks.items;
    size_t kept = 0, next = 0;
    uint64_t held_from = UINT64_MAX, held_to = 0;
    TK_EACH (frame, &set->frames) {
        for (; held_to < frame->end_ns && next < store->chunks.count; next++) {
            held_from = tk_chunk_follows(store, next) ? held_from : chunks[next].begin;
            held_to = chunks[next].end;
        }
        if (frame->begin_ns >= held_from && frame->end_ns <= held_to)
            set->frames.items[kept++] = *frame;
    }
    set->frames.count = set->now.frame_count = kept;
}

static bool update(const struct tk_selection *everything, void *state) {
    struct index *index = state;
    const struct tk_store *store = everything->store;
    const struct tk_store_chunk *chunks = store->chunks.items;
    size_t settled = store->chunks.count;
    while (settled && chunks[settled - 1].provisional)
        settled--;
    size_t known = TK_FIRST_WHERE(i, settled, chunks[i].sequence >= index->settled.next_sequence);

    index->selection = everything;
    index->now = index->settled;
    TK_EACH (set, &index->sets) {
        set->now = set->settled;
        set->frames.count = set->now.frame_count;
        if (known != index->settled_chunks)
            drop_lost_frames(store, set);
    }
    if (!add_chunks(index, known, settled))
        return false;
    index->settled = index->now;
    index->settled_chunks = settled;
    TK_EACH (set, &index->sets)
        set->settled = set->now;
    return add_chunks(index, settled, store->chunks.count);
}

static void clear(void *state) {
    struct index *index = state;
    TK_EACH (set, &index->sets)
        tk_array_free(&set->frames);
    tk_array_free(&index->sets);
    tk_map_free(&index->by_name);
}

static const struct tk_keeper keeper = {sizeof(struct index), update, clear};

static const struct set *default_set(const struct index *index) {
    const struct set *best = NULL;
    TK_EACH (set, &index->sets) {
        if (set->frames.count && strcmp(set->name, MAIN_SET) == 0)
            return set;
        best = !best || set->frames.count > best->frames.count ? set : best;
    }
    return best;
}

bool tk_all_frames(const struct tk_selection *selection, struct tk_frames *frames) {
    *frames = (struct tk_frames){.set = ""};
    const struct index *index = tk_kept(selection, &keeper);
    if (!index)
        return false;
    const char *name = selection->query.frame_set;
    const struct set *usual = default_set(index), *chosen = name ? NULL : usual;
    TK_EACH (set, &index->sets)
        chosen = name && strcmp(set->name, name) == 0 ? set : chosen;
    if (chosen)
        *frames = (struct tk_frames){chosen->name, chosen->frames.items, chosen->frames.count};
    else if (name && usual)
        return tk_fail(selection->error, "the profile has no frame set \"%s\"; try \"%s\"", name,
                       usual->name);
    else if (name)
        return tk_fail(selection->error, "the profile has no frame set \"%s\", or any other", name);
    return true;
}

size_t tk_frame_after(const struct tk_frames *frames, uint64_t time) {
    return TK_FIRST_WHERE(i, frames->count, frames->items[i].end_ns > time);
}

static void keep_between(struct tk_frames *frames, size_t first, size_t end) {
    frames->count = end > first ? end - first : 0;
    if (frames->count)
        frames->items += first;
}

static void keep_numbers(struct tk_frames *frames, const tracekit_query *query) {
    const tracekit_frame *items = frames->items;
    uint64_t first = TK_MAX(query->first_frame, 1);
    uint64_t end = query->frame_count ? tk_later_by(first, query->frame_count) : UINT64_MAX;
    size_t from = TK_FIRST_WHERE(i, frames->count, items[i].number >= first);
    keep_between(frames, from, TK_FIRST_WHERE(i, frames->count, items[i].number >= end));
}

bool tk_selected_frames(const struct tk_selection *selection, struct tk_frames *frames) {
    if (!tk_all_frames(selection, frames))
        return false;
    keep_between(frames,
                 TK_FIRST_WHERE(i, frames->count, frames->items[i].begin_ns >= selection->begin),
                 tk_frame_after(frames, selection->end));
    return true;
}

bool tk_narrow_to_frames(struct tk_selection *selection) {
    const tracekit_query *query = &selection->query;
    struct tk_frames all, frames;
    if (!tk_all_frames(selection, &all) || !tk_selected_frames(selection, &frames))
        return false;
    if (!all.count)
        return tk_fail(selection->error,
                       "the profile has no frames; mark the end of each with TRACEKIT_FRAME()");
    keep_numbers(&frames, query);
    if (query->last_frames && frames.count > query->last_frames)
        keep_between(&frames, frames.count - query->last_frames, frames.count);
    if (!frames.count)
        return tk_fail(selection->error,
                       "the profile holds none of those frames; \"%s\" runs from %" PRIu64
                       " to %" PRIu64,
                       all.set, all.items[0].number, all.items[all.count - 1].number);
    selection->begin = frames.items[0].begin_ns;
    selection->end = frames.items[frames.count - 1].end_ns;
    return true;
}

static tracekit_frame_set describe(const struct set *set) {
    if (!set->frames.count)
        return (tracekit_frame_set){.name = set->name};
    return (tracekit_frame_set){set->name, set->frames.count, set->frames.items[0].number,
                                tk_last(&set->frames).number};
}

static bool list_sets(const struct tk_selection *selection, tracekit_frame_sets *result) {
    const struct index *index = tk_kept(selection, &keeper);
    tracekit_frame_set *sets =
        index ? tk_result_array(result, index->sets.count, sizeof *sets) : NULL;
    if (!sets)
        return false;
    const struct set *usual = default_set(index);
    if (usual)
        sets[result->count++] = describe(usual);
    TK_EACH (set, &index->sets)
        if (set != usual)
            sets[result->count++] = describe(set);
    result->sets = sets;
    return true;
}

const tracekit_frame_sets *tracekit_get_frame_sets(tracekit_profile *profile,
                                                   tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, NULL, error))
        return NULL;
    tracekit_frame_sets *sets = tk_result_new(sizeof *sets);
    return tk_answer(&selection, sets, sets && list_sets(&selection, sets));
}

static bool list_frames(const struct tk_selection *selection, tracekit_frame_list *list) {
    struct tk_frames frames;
    if (!tk_selected_frames(selection, &frames))
        return false;
    size_t size = frames.count * sizeof *frames.items;
    *list = (tracekit_frame_list){
        frames.set, tk_arena_copy(tk_result_arena(list), frames.items, size), frames.count};
    return list->frames;
}

const tracekit_frame_list *tracekit_get_frame_list(tracekit_profile *profile,
                                                   const tracekit_query *query,
                                                   tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_frame_list *list = tk_result_new(sizeof *list);
    return tk_answer(&selection, list, list && list_frames(&selection, list));
}
