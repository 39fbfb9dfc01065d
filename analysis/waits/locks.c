/* Totals for each lock, and for those who held it while others waited. */
#include "analysis/name_rows.h"
#include "analysis/waits/lock_replay.h"

#include <tracekit/analysis/waits.h>

struct holder_row {
    uint32_t lock; /* an index into the locks */
    tracekit_lock_holder holder;
};

struct totals {
    const struct tk_selection *selection;
    struct tk_name_rows names;
    TK_ARRAY(tracekit_lock) locks;
    TK_ARRAY(struct holder_row) holders;
    struct tk_interner holder_keys;
};

static tracekit_lock *lock_of(struct totals *totals, uint32_t site) {
    uint32_t number = tk_name_row(&totals->names, totals->selection, site);
    return number && tk_extend(&totals->locks, number) ? &totals->locks.items[number - 1] : NULL;
}

static bool on_acquired(void *context, const struct tk_record *record) {
    struct totals *totals = context;
    if (record->time < totals->selection->begin ||
        !tk_selects_thread(totals->selection, record->thread))
        return true;
    tracekit_lock *lock = lock_of(totals, (uint32_t)record->fields[1]);
    if (lock)
        lock->acquisitions++;
    return lock;
}

static bool on_held(void *context, const struct tk_lock_use *hold) {
    struct totals *totals = context;
    if (!tk_lock_use_is_selected(totals->selection, hold))
        return true;
    tracekit_lock *lock = lock_of(totals, hold->user.site);
    if (!lock)
        return false;
    uint64_t ns = tk_selected_ns(totals->selection, hold->begin, hold->end);
    lock->hold_ns += ns;
    lock->max_hold_ns = TK_MAX(lock->max_hold_ns, ns);
    return true;
}

static bool charge_holder(struct totals *totals, uint32_t lock, struct tk_lock_user holder,
                          uint64_t ns) {
    const uint32_t key[] = {lock, holder.thread, holder.scope, holder.site};
    uint32_t number = tk_intern(&totals->holder_keys, key, sizeof key);
    if (!number || !tk_extend(&totals->holders, number))
        return false;
    struct holder_row *row = &totals->holders.items[number - 1];
    if (!row->holder.waits)
        *row = (struct holder_row){
            lock,
            {.thread = holder.thread,
             .scope = holder.scope ? tk_site_name(totals->selection, holder.scope) : "",
             .site = holder.site ? tk_public_site(totals->selection, holder.site)
                                 : (tracekit_site){0, 0, 0, "", "", "", ""}}};
    row->holder.waits++;
    row->holder.wait_ns += ns;
    return true;
}

static bool on_waited(void *context, const struct tk_lock_use *wait) {
    struct totals *totals = context;
    if (!tk_lock_use_is_selected(totals->selection, wait))
        return true;
    tracekit_lock *lock = lock_of(totals, wait->user.site);
    if (!lock)
        return false;
    uint64_t ns = tk_selected_ns(totals->selection, wait->begin, wait->end);
    lock->waits++;
    lock->wait_ns += ns;
    lock->max_wait_ns = TK_MAX(lock->max_wait_ns, ns);
    return charge_holder(totals, (uint32_t)(lock - totals->locks.items), wait->holder, ns);
}

static int by_lock_then_wait(const void *left, const void *right) {
    const struct holder_row *a = left, *b = right;
    if (a->lock != b->lock)
        return TK_COMPARE(a->lock, b->lock);
    int order = TK_COMPARE(b->holder.wait_ns, a->holder.wait_ns);
    return order ? order : TK_COMPARE(a->holder.thread, b->holder.thread);
}

static int most_waited_for_first(const void *left, const void *right) {
    const tracekit_lock *a = left, *b = right;
    int order = a->wait_ns != b->wait_ns ? TK_COMPARE(b->wait_ns, a->wait_ns)
                                         : TK_COMPARE(b->hold_ns, a->hold_ns);
    return order ? order : strcmp(a->name, b->name);
}

static bool publish(struct totals *totals, tracekit_locks *result) {
    tracekit_lock *locks = tk_result_array(result, totals->locks.count + 1, sizeof *locks);
    tracekit_lock_holder *holders =
        tk_result_array(result, totals->holders.count + 1, sizeof *holders);
    if (!locks || !holders)
        return false;
    for (size_t i = 0; i < totals->locks.count; i++) {
        locks[i] = totals->locks.items[i];
        locks[i].name = tk_row_name(&totals->names, i, "(unnamed)");
    }
    tk_sort(&totals->holders, by_lock_then_wait);
    for (size_t i = 0; i < totals->holders.count; i++) {
        tracekit_lock *lock = &locks[totals->holders.items[i].lock];
        holders[i] = totals->holders.items[i].holder;
        if (!lock->holder_count++)
            lock->holders = &holders[i];
    }
    qsort(locks, totals->locks.count, sizeof *locks, most_waited_for_first);
    *result = (tracekit_locks){locks, totals->locks.count};
    return true;
}

const tracekit_locks *tracekit_get_locks(tracekit_profile *profile, const tracekit_query *query,
                                         tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    struct totals totals = {.selection = &selection};
    const struct tk_lock_observer observer = {
        .context = &totals, .acquired = on_acquired, .held = on_held, .waited = on_waited};
    tracekit_locks *result = tk_result_new(sizeof *result);
    bool ok = result && tk_replay_locks(&selection, &observer) && publish(&totals, result);
    tk_name_rows_free(&totals.names);
    tk_array_free(&totals.locks);
    tk_array_free(&totals.holders);
    tk_interner_free(&totals.holder_keys);
    return tk_answer(&selection, result, ok);
}
