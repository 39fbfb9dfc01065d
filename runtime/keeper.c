#include "runtime/keeper.h"

enum {
    NEIGHBOURS = 2,
    MAX_HITCHES = 64,
    MAX_TYPICAL = 8,
    TYPICAL_FRAMES = 8,
    FIRST_TYPICAL_INTERVAL = 32,
    MAX_SETS = 64
};

struct tk_frame_set {
    uint32_t site;
    uint64_t number;                /* of its last mark */
    uint64_t marks[NEIGHBOURS + 1]; /* the times of its last few, newest first */
    bool broken;                    /* no mark yet, or a pause since the last */
    uint64_t next_typical, run_length;
    TK_ARRAY(struct tk_frame_history) runs;
};

struct tk_keep {
    uint64_t begin, end;
    uint64_t length; /* of the hitch */
    uint32_t site, frames_to_come;
};

static struct tk_frame_set *find_set(struct tk_keeper *keeper, uint32_t site) {
    TK_EACH (set, &keeper->sets)
        if (set->site == site)
            return set;
    bool added = keeper->sets.count < MAX_SETS &&
                 tk_push(&keeper->sets,
                         (struct tk_frame_set){.site = site, .broken = true, .run_length = 1});
    return added ? &tk_last(&keeper->sets) : NULL;
}

static void merge_run(struct tk_frame_history *run, const struct tk_frame_history *next) {
    run->count += next->count;
    run->total_ns += next->total_ns;
    run->min_ns = TK_MIN(run->min_ns, next->min_ns);
    run->max_ns = TK_MAX(run->max_ns, next->max_ns);
}

/* Every frame has a run of its own until there are too many; then runs double in length. */
static bool remember_length(struct tk_frame_set *set, size_t max_runs, uint64_t number,
                            uint64_t begin, uint64_t length) {
    const struct tk_frame_history frame = {set->site, number, 1, begin, length, length, length};
    if (set->runs.count && tk_last(&set->runs).count < set->run_length) {
        merge_run(&tk_last(&set->runs), &frame);
        return true;
    }
    if (set->runs.count >= max_runs) {
        struct tk_frame_history *runs = set->runs.items;
        for (size_t i = 0; i < set->runs.count; i++) {
            if (i % 2)
                merge_run(&runs[i / 2], &runs[i]);
            else
                runs[i / 2] = runs[i];
        }
        set->runs.count = (set->runs.count + 1) / 2;
        set->run_length *= 2;
    }
    return tk_push(&set->runs, frame);
}

static struct tk_keep *mildest_hitch(const struct tk_keeper *keeper) {
    struct tk_keep *mildest = keeper->hitches.items;
    TK_EACH (keep, &keeper->hitches)
        mildest = keep->length < mildest->length ? keep : mildest;
    return mildest;
}

static bool keep_hitch(struct tk_keeper *keeper, struct tk_keep keep) {
    if (keeper->hitches.count < MAX_HITCHES)
        return keeper->changed = tk_push(&keeper->hitches, keep);
    struct tk_keep *mildest = mildest_hitch(keeper);
    if (mildest->length < keep.length) {
        *mildest = keep;
        keeper->changed = true;
    }
    return true;
}

/* Spread over the whole run: when there are too many, every other one goes and they come half as
 * often. */
static bool keep_typical(struct tk_keeper *keeper, struct tk_frame_set *set, struct tk_keep keep) {
    if (keeper->typical.count == MAX_TYPICAL) {
        for (size_t i = 0; i < MAX_TYPICAL / 2; i++)
            keeper->typical.items[i] = keeper->typical.items[2 * i + 1];
        keeper->typical.count = MAX_TYPICAL / 2;
        keeper->typical_interval = keeper->typical_interval * 2 + FIRST_TYPICAL_INTERVAL;
    }
    set->next_typical = set->number + FIRST_TYPICAL_INTERVAL + keeper->typical_interval;
    return keeper->changed = tk_push(&keeper->typical, keep);
}

static void extend(struct tk_keeper *keeper, struct tk_keep *keeps, size_t count,
                   const struct tk_frame_mark *mark) {
    for (size_t i = 0; i < count; i++) {
        if (keeps[i].site == mark->site && keeps[i].frames_to_come) {
            keeps[i].frames_to_come--;
            keeps[i].end = mark->time;
            keeper->changed = true;
        }
    }
}

static bool end_frame(struct tk_keeper *keeper, struct tk_frame_set *set,
                      const struct tk_frame_mark *mark) {
    uint64_t begin = set->marks[0], length = mark->time - begin;
    if (!remember_length(set, keeper->max_runs, mark->number, begin, length))
        return false;
    if (!keeper->hitch_ns)
        return true;
    extend(keeper, keeper->hitches.items, keeper->hitches.count, mark);
    extend(keeper, keeper->typical.items, keeper->typical.count, mark);
    if (length > keeper->hitch_ns)
        return keep_hitch(keeper, (struct tk_keep){set->marks[NEIGHBOURS], mark->time, length,
                                                   set->site, NEIGHBOURS});
    return set->number < set->next_typical ||
           keep_typical(keeper, set,
                        (struct tk_keep){begin, mark->time, 0, set->site, TYPICAL_FRAMES - 1});
}

static int compare_marks(const void *left, const void *right) {
    const struct tk_frame_mark *a = left, *b = right;
    return a->time != b->time ? TK_COMPARE(a->time, b->time) : TK_COMPARE(a->number, b->number);
}

bool tk_keeper_add(struct tk_keeper *keeper, struct tk_frame_mark *marks, size_t count) {
    if (count > 1)
        qsort(marks, count, sizeof *marks, compare_marks);
    for (size_t i = 0; i < count; i++) {
        const struct tk_frame_mark *mark = &marks[i];
        if (!mark->site)
            TK_EACH (set, &keeper->sets)
                set->broken = true;
        struct tk_frame_set *set = mark->site ? find_set(keeper, (uint32_t)mark->site) : NULL;
        if (!set)
            continue;
        bool whole = !set->broken && mark->number == set->number + 1;
        if (whole && !end_frame(keeper, set, mark))
            return false;
        for (int age = NEIGHBOURS; age >= 0; age--)
            set->marks[age] = whole && age ? set->marks[age - 1] : mark->time;
        set->number = mark->number;
        set->broken = false;
    }
    return true;
}

static bool overlaps(const struct tk_keep *keeps, size_t count, uint64_t begin, uint64_t end) {
    for (size_t i = 0; i < count; i++)
        if (keeps[i].begin < end && begin <= keeps[i].end)
            return true;
    return false;
}

bool tk_keeper_wants(const struct tk_keeper *keeper, uint64_t begin, uint64_t end) {
    return overlaps(keeper->hitches.items, keeper->hitches.count, begin, end) ||
           overlaps(keeper->typical.items, keeper->typical.count, begin, end);
}

/* A hitch explains nothing without typical frames, so one of those stays for as long as two hitches
 * do. */
bool tk_keeper_let_go(struct tk_keeper *keeper) {
    size_t typical = keeper->typical.count, hitches = keeper->hitches.count;
    if (typical && (hitches <= 1 || (typical > 1 && typical * 4 > hitches))) {
        memmove(keeper->typical.items, keeper->typical.items + 1,
                --keeper->typical.count * sizeof *keeper->typical.items);
    } else if (hitches) {
        *mildest_hitch(keeper) = tk_last(&keeper->hitches);
        keeper->hitches.count--;
    }
    return typical || hitches;
}

bool tk_keeper_write_history(const struct tk_keeper *keeper, struct tk_dictionary *dictionary) {
    struct tk_definition out;
    bool added = true;
    TK_EACH (set, &keeper->sets)
        TK_EACH (run, &set->runs)
            added &= tk_dictionary_add(dictionary, tk_encode_frame_history(&out, run));
    return added;
}

void tk_keeper_free(struct tk_keeper *keeper) {
    TK_EACH (set, &keeper->sets)
        tk_array_free(&set->runs);
    tk_array_free(&keeper->sets);
    tk_array_free(&keeper->hitches);
    tk_array_free(&keeper->typical);
}
