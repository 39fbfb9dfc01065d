#include "analysis/frames/sweep.h"

#include "analysis/counters.h"
#include "analysis/labels.h"
#include "analysis/walk.h"
#include "format/sample_records.h"

/* A walk over counters' values or samples. */
struct record_sweep {
    const struct tk_selection *selection;
    const struct tk_frame_sweep *sweep;
    struct tk_ledger *ledger;
    size_t frame;
    struct tk_paths stacks;
    struct tk_map keys; /* a site or a stack frame, to its key plus 1 */
};

/* Moves on to the frame that a time is in. False between frames. */
static bool reach_frame(struct record_sweep *walk, uint64_t time) {
    const struct tk_frames *frames = walk->sweep->frames;
    while (walk->frame + 1 < frames->count && time >= frames->items[walk->frame].end_ns)
        walk->frame++;
    return time >= frames->items[walk->frame].begin_ns && time < frames->items[walk->frame].end_ns;
}

static uint32_t key_of(struct record_sweep *walk, tracekit_subject subject, uint64_t id) {
    uint64_t known = tk_map_get(&walk->keys, id);
    if (known)
        return (uint32_t)(known - 1);
    struct tk_subjects *subjects = walk->sweep->subjects;
    uint32_t key = tk_subject_key(subjects, subject,
                                  subject == TRACEKIT_SUBJECT_COUNTER
                                      ? tk_site_name(walk->selection, id)
                                      : tk_real_frame_name(walk->selection, id));
    subjects->failed |= !tk_map_put(&walk->keys, id, (uint64_t)key + 1);
    return key;
}

static bool add_counter_value(void *context, const struct tk_record *record, uint32_t path) {
    (void)path;
    struct record_sweep *walk = context;
    double value;
    tracekit_counter_type type;
    if (!tk_counter_value(record, &value, &type))
        return true;
    uint32_t key = key_of(walk, TRACEKIT_SUBJECT_COUNTER, record->fields[0]);
    if (!key || !reach_frame(walk, record->time))
        return true;
    struct tk_frame_sum *sum = tk_ledger_sum(walk->ledger, walk->frame, key);
    if (!sum)
        return false;
    sum->calls++;
    sum->is_counter = true;
    sum->value = value;
    struct tk_subject *counter = &walk->sweep->subjects->all.items[key];
    counter->type = TK_MAX(counter->type, type);
    return !walk->sweep->per_call || tk_histogram_add(&counter->per_call, value);
}

static bool add_sample(void *context, const struct tk_record *record, uint32_t path) {
    struct record_sweep *walk = context;
    struct tk_sample sample;
    if (!tk_decode_sample(record, &sample) || sample.blocked || !path)
        return true;
    uint32_t key = key_of(walk, TRACEKIT_SUBJECT_FUNCTION, walk->stacks.nodes.items[path].value);
    if (!key || !reach_frame(walk, record->time))
        return true;
    struct tk_share share = {(uint32_t)walk->frame, key, 1, false, sample.weight_ns,
                             sample.weight_ns};
    return tk_ledger_add(walk->ledger, &share, 1);
}

static bool sweep_records(const struct tk_selection *selection, const struct tk_frame_sweep *sweep,
                          struct tk_ledger *ledger, enum tk_topic topic) {
    struct record_sweep state = {.selection = selection, .sweep = sweep, .ledger = ledger};
    struct tk_walk walk = {
        .topics = TK_SECTION_BIT(topic), .context = &state, .visit = add_counter_value};
    if (topic == TK_TOPIC_SAMPLES) {
        walk.paths = &state.stacks;
        walk.path_parts = TK_PATH_LEAF;
        walk.visit = add_sample;
    }
    bool ok = tk_walk(selection, &walk) && !state.stacks.failed;
    tk_paths_free(&state.stacks);
    tk_map_free(&state.keys);
    return ok;
}

static bool sweep_subject(const struct tk_selection *selection, const struct tk_frame_sweep *sweep,
                          tracekit_subject subject) {
    struct tk_ledger ledger = {
        .frames = sweep->frames, .visit = sweep->visit, .context = sweep->context};
    switch (subject) {
    case TRACEKIT_SUBJECT_COUNTER:
        return tk_ledger_finish(&ledger,
                                sweep_records(selection, sweep, &ledger, TK_TOPIC_COUNTERS));
    case TRACEKIT_SUBJECT_FUNCTION:
        return tk_ledger_finish(&ledger,
                                sweep_records(selection, sweep, &ledger, TK_TOPIC_SAMPLES));
    case TRACEKIT_SUBJECT_GPU:
        return selection->threads ||
               tk_ledger_finish(&ledger, tk_sweep_breadcrumbs(selection, sweep, &ledger));
    default:
        return tk_ledger_finish(&ledger, tk_sweep_scopes(selection, sweep, &ledger));
    }
}

bool tk_sweep_frames(const struct tk_selection *selection, const struct tk_frame_sweep *sweep) {
    struct tk_selection cut = *selection;
    cut.begin = sweep->frames->items[0].begin_ns;
    /* A call that ends with the last frame may end in a chunk that begins there. */
    cut.end = sweep->frames->items[sweep->frames->count - 1].end_ns;
    cut.end += cut.end < UINT64_MAX;

    unsigned wanted = TK_SUBJECT_BIT(TRACEKIT_SUBJECT_SCOPE) | TK_SUBJECT_BIT(TRACEKIT_SUBJECT_GPU);
    if (sweep->subjects)
        wanted = sweep->subjects->wanted;
    /* One pass serves scopes and groups. */
    if (wanted & TK_SUBJECT_BIT(TRACEKIT_SUBJECT_GROUP))
        wanted |= TK_SUBJECT_BIT(TRACEKIT_SUBJECT_SCOPE);
    wanted &= ~TK_SUBJECT_BIT(TRACEKIT_SUBJECT_GROUP);
    for (tracekit_subject subject = TRACEKIT_SUBJECT_SCOPE; subject <= TRACEKIT_SUBJECT_FUNCTION;
         subject++)
        if (wanted & TK_SUBJECT_BIT(subject) && !sweep_subject(&cut, sweep, subject))
            return false;
    return sweep->subjects ? !sweep->subjects->failed : !sweep->paths->failed;
}
