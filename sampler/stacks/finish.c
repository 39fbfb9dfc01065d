#include "sampler/stacks/finish.h"

#include "runtime/emit.h"
#include "runtime/sanitizers.h"
#include "sampler/handler/snapshot.h"
#include "sampler/proc.h"
#include "sampler/stacks/calls.h"
#include "sampler/stacks/fallback.h"
#include "sampler/stacks/modules.h"

#include <sys/mman.h>

enum { WORD = sizeof(uint64_t), FARTHEST_FRAME_RECORD = 64 << 10, LARGEST_STACK = 1 << 30 };

enum { MOST_CANDIDATES = 12 };

static bool in_use;

static enum tk_step find(struct tk_walk *walk, struct tk_place *place) {
    uint64_t address = tk_position_address(&walk->at);
    struct tk_module *module = tk_module_at(address);
    /* A return address that begins a block is looked up on both sides of the boundary. */
    if (module && !(tk_module_prepare(module, address) &&
                    tk_module_prepare(module, TK_MIN(walk->at.pc, module->code.end - 1))))
        return TK_STEP_CUT;
    enum tk_step result = tk_step_find(walk, place);
    if (result == TK_STEP_NO_MODULE && tk_modules_define_anonymous(address))
        result = tk_step_find(walk, place);
    return result;
}

/* The kernel gives no frame pointer for a blocked thread, so the function's return address is
 * looked for above its own variables. Those of earlier calls may lie about, so one that follows a
 * call to this very function is best; failing that, the first is taken. */
static bool recover_fp(struct tk_walk *walk) {
    const struct tk_module *module = tk_module_at(walk->at.pc);
    uint64_t function = module ? tk_unwind_info_function(&module->unwind, walk->at.pc - 1) : 0;
    uint64_t first = walk->at.sp + (function ? tk_least_frame_size(function, walk->at.pc) : 0),
             word;
    unsigned candidates = 0;
    for (uint64_t fp = first; fp - first < FARTHEST_FRAME_RECORD && candidates < MOST_CANDIDATES &&
                              tk_view_read(&walk->stack, fp + WORD, &word);
         fp += WORD) {
        word = tk_plain_address(word);
        if (fp % (2 * WORD) || !tk_module_at(word) || !tk_follows_call(word))
            continue;
        bool certain = function && tk_call_target(word) == function;
        if (!candidates++ || certain)
            walk->at.fp = fp;
        if (certain)
            break;
    }
    walk->at.fp_unknown = !candidates;
    return candidates;
}

static enum tk_step step(struct tk_fallback *fallback, const struct tk_rule *rule) {
    struct tk_walk *walk = fallback->walk;
    enum tk_step result = tk_step_apply(walk, rule);
    if (result == TK_STEP_COMPLEX)
        return tk_fallback_step(fallback);
    if (result == TK_STEP_NO_FP && recover_fp(walk)) {
        result = tk_step_apply(walk, rule);
        walk->at.guessed = true;
    }
    return result;
}

void tk_finish_walk(const struct tk_stack_source *source, struct tk_stack *stack) {
    uint32_t reading;
    struct tk_walk walk = {tk_position_of(source->registers), source->view, &source->moment,
                           &reading};
    walk.at.fp_unknown = source->only_sp_and_pc;
    static struct tk_fallback fallback;
    fallback.walk = &walk;
    fallback.registers = *source->registers;
    uint64_t first_pc = source->return_address;
    enum tk_step result = TK_STEP_MORE;
    for (stack->count = 0; result == TK_STEP_MORE && stack->count < TK_MAX_STACK_FRAMES;) {
        if (first_pc && walk.at.pc == first_pc)
            stack->count = first_pc = 0;
        struct tk_place place;
        result = find(&walk, &place);
        if (result != TK_STEP_MORE)
            break;
        stack->frames[stack->count++] = place.frame | (walk.at.guessed ? TK_FRAME_GUESSED : 0);
        result = step(&fallback, &place.rule);
    }
    stack->cut = result != TK_STEP_END;
    tk_fallback_end(&fallback);
    fallback.walk = NULL;
}

void tk_emit_sample(uint32_t thread, uint64_t time, const uint64_t fields[TK_SAMPLE_FIELDS],
                    const uint64_t *frames, uint32_t count, bool cut) {
    tk_emit(&(struct tk_record){.kind = TK_RECORD_SAMPLE,
                                .field_count = TK_SAMPLE_FIELDS,
                                .stack_flags = cut ? TK_STACK_CUT : 0,
                                .time = time,
                                .thread = thread,
                                .fields = fields,
                                .frame_count = count,
                                .frames = frames});
}

static void finish_snapshot(const struct tk_snapshot *snapshot) {
    static struct tk_stack stack;
    struct tk_stack_source source = {&snapshot->registers, .moment = snapshot->moment,
                                     .return_address = snapshot->return_address};
    tk_view_set(&source.view, snapshot->address, snapshot->bytes, snapshot->size);
    tk_finish_walk(&source, &stack);
    if (snapshot->ticket)
        tk_calls_deliver(snapshot->ticket, &stack);
    else
        tk_emit_sample(snapshot->thread, snapshot->moment.time, snapshot->fields, stack.frames,
                       stack.count, stack.cut);
}

static void finish_snapshots(void) {
    struct tk_snapshot *ready[TK_SNAPSHOTS];
    size_t count = 0;
    for (size_t i = 0; i < TK_SNAPSHOTS; i++)
        if (__atomic_load_n(&tk_mailbox.snapshots[i].state, __ATOMIC_ACQUIRE) == TK_SNAPSHOT_READY)
            ready[count++] = &tk_mailbox.snapshots[i];
    if (count)
        tk_finish_prepare();
    for (size_t i = 0; i < count; i++) {
        struct tk_snapshot *snapshot = ready[i];
        tk_order_acquire(snapshot);
        if (snapshot->recording == tk_mailbox.recording)
            finish_snapshot(snapshot);
        if (snapshot->size > TK_USUAL_SNAPSHOT_BYTES)
            madvise(snapshot->bytes + TK_USUAL_SNAPSHOT_BYTES,
                    TK_SNAPSHOT_BYTES - TK_USUAL_SNAPSHOT_BYTES, MADV_DONTNEED);
        tk_order_release(snapshot);
        __atomic_store_n(&snapshot->state, TK_SNAPSHOT_FREE, __ATOMIC_RELEASE);
    }
    if (count)
        tk_calls_announce();
}

struct range_search {
    TK_ARRAY(struct tk_space *) spaces;
    uint64_t guard_end;
};

/* Only a mapping with a guard below it is surely one stack, and not a heap that holds stacks. */
static void offer_range(const struct tk_mapping *mapping, void *context) {
    struct range_search *search = context;
    bool guarded = mapping->readable && mapping->start == search->guard_end;
    search->guard_end = mapping->readable ? 0 : mapping->end;
    for (size_t i = 0; guarded && i < search->spaces.count; i++) {
        struct tk_space *space = search->spaces.items[i];
        uint64_t anchor = __atomic_load_n(&space->anchor, __ATOMIC_SEQ_CST);
        if (anchor < mapping->start || anchor >= mapping->end ||
            anchor - mapping->start > LARGEST_STACK)
            continue;
        space->range = (struct tk_stack_range){mapping->start, anchor};
        /* The space may change hands meanwhile; the range counts only beside its own anchor. */
        __atomic_store_n(&space->range_anchor, anchor, __ATOMIC_RELEASE);
    }
}

static void find_ranges(void) {
    struct range_search search = {0};
    for (struct tk_space *space = __atomic_load_n(&tk_spaces, __ATOMIC_ACQUIRE); space;
         space = space->next)
        if (__atomic_exchange_n(&space->wants_range, false, __ATOMIC_ACQUIRE))
            (void)tk_push(&search.spaces, space);
    tk_each_mapping(offer_range, &search);
    tk_array_free(&search.spaces);
}

void tk_finish_prepare(void) {
    if (!in_use)
        tk_libraries_load();
    __atomic_store_n(&in_use, true, __ATOMIC_RELAXED);
    tk_modules_refresh();
}

void tk_finish_requests(void) {
    if (__atomic_exchange_n(&tk_mailbox.ranges_wanted, false, __ATOMIC_ACQUIRE))
        find_ranges();
    finish_snapshots();
}

bool tk_finish_in_use(void) {
    return __atomic_load_n(&in_use, __ATOMIC_RELAXED);
}

void tk_finish_reset(void) {
    __atomic_store_n(&in_use, false, __ATOMIC_RELAXED);
}
