#include "runtime/sites.h"

#include "base/function_name.h"
#include "base/log.h"
#include "base/map.h"
#include "base/os.h"
#include "runtime/gate.h"

enum {
    STORAGE_SIZE = 256 << 20,
    FIRST_TABLE = 1024,
    ID_SHIFT = TRACEKIT_GROUP_BITS_ + TRACEKIT_OP_BITS_
};

struct entry {
    uint64_t hash;
    uint32_t slot;      /* of a site; else 0 */
    uint32_t frame_set; /* the id of the site with this name and no place, once it is needed */
    uint64_t frames;    /* marks so far, where this is such a site */
    struct entry *next; /* in the order of definition */
    uint8_t kind, field_count;
    uint32_t text_size;
    uint64_t fields[]; /* then the text, which in a site begins with its name */
};

/* Open addressing. Readers take no lock: a table that is outgrown stays where it is. */
struct table {
    size_t mask;
    struct entry *entries[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table *table;
static struct entry **by_id, *first, **last = &first;
static char *storage;
static size_t used, entry_count;
static uint32_t last_id;
static uint32_t overflow; /* the slot that stands for every name past the limits */

void tk_sites_lock(void) {
    pthread_mutex_lock(&lock);
}

void tk_sites_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static void *allocate(size_t size) {
    size = (size + 7) & ~(size_t)7;
    if ((!storage && !(storage = tk_map_pages(STORAGE_SIZE))) || size > STORAGE_SIZE - used)
        return NULL;
    used += size;
    return storage + used - size;
}

static const char *text_of(const struct entry *entry) {
    return (const char *)(entry->fields + entry->field_count);
}

/* Among a million entries, the chance that any two share a 64-bit hash is one in 37 million. */
static struct entry **probe(struct table *in, uint64_t hash, struct entry **found) {
    size_t at = hash & in->mask;
    while ((*found = __atomic_load_n(&in->entries[at], __ATOMIC_ACQUIRE)) && (*found)->hash != hash)
        at = (at + 1) & in->mask;
    return &in->entries[at];
}

static struct entry *find(uint64_t hash) {
    struct table *current = __atomic_load_n(&table, __ATOMIC_ACQUIRE);
    struct entry *found = NULL;
    if (current)
        probe(current, hash, &found);
    return found;
}

static bool make_room_in_table(void) {
    if (table && entry_count < table->mask / 2)
        return true;
    size_t size = table ? (table->mask + 1) * 2 : FIRST_TABLE;
    struct table *grown = allocate(sizeof *grown + size * sizeof *grown->entries);
    if (!grown)
        return false;
    grown->mask = size - 1;
    for (struct entry *entry = first, *found; entry; entry = entry->next)
        *probe(grown, entry->hash, &found) = entry;
    __atomic_store_n(&table, grown, __ATOMIC_RELEASE);
    return true;
}

static void emit_entry(const struct entry *entry) {
    if (tracekit_gate_())
        tk_emit(&(struct tk_record){.kind = entry->kind,
                                    .field_count = entry->field_count,
                                    .fields = entry->fields,
                                    .text = text_of(entry),
                                    .text_size = entry->text_size});
}

/* Under the lock. It is emitted before it can be found, so a definition always precedes its uses.
 */
static struct entry *add(uint64_t hash, uint32_t slot, const struct tk_record *record) {
    size_t fields_size = record->field_count * sizeof *record->fields;
    uint32_t text_size = TK_MIN(record->text_size, TK_MAX_TEXT);
    struct entry *entry = make_room_in_table() ? allocate(sizeof *entry + fields_size + text_size)
                                               : NULL,
                 *found;
    if (!entry)
        return NULL;
    *entry = (struct entry){.hash = hash,
                            .slot = slot,
                            .kind = record->kind,
                            .field_count = record->field_count,
                            .text_size = text_size};
    if (fields_size)
        memcpy(entry->fields, record->fields, fields_size);
    if (text_size)
        memcpy(entry->fields + entry->field_count, record->text, text_size);
    emit_entry(entry);
    *last = entry;
    last = &entry->next;
    entry_count++;
    if (slot)
        by_id[slot >> ID_SHIFT] = entry;
    __atomic_store_n(probe(table, hash, &found), entry, __ATOMIC_RELEASE);
    return entry;
}

static uint32_t add_site(uint64_t hash, const struct tk_place *place, unsigned group) {
    static struct tk_definition definition; /* too large for a host's thread with a small stack */
    static char derived[512];
    const char *name = place->name;
    if (!place->copied && !*name)
        tk_name_from_signature(place->function, derived, sizeof derived), name = derived;
    struct tk_site site = {last_id + 1, place->line, place->color & 0xffffff, name, place->function,
                           place->file, place->group};
    uint32_t slot = site.id << ID_SHIFT | group;
    if (site.id == TK_MAX_SITES || !add(hash, slot, tk_encode_site(&definition, &site)))
        return 0;
    last_id++;
    return slot;
}

static uint32_t find_or_add_site(uint64_t hash, const struct tk_place *place) {
    unsigned group = tk_gate_group(place->group);
    tk_sites_lock();
    if (!by_id && (by_id = allocate(TK_MAX_SITES * sizeof *by_id)))
        add_site(0, &(struct tk_place){.name = "(too many names)"}, tk_gate_group(NULL));
    const struct entry *known = find(hash);
    uint32_t slot = known ? known->slot : by_id ? add_site(hash, place, group) : 0;
    bool overflowed = !slot && by_id && last_id && !overflow;
    if (overflowed)
        TK_STORE(overflow, by_id[1]->slot);
    tk_sites_unlock();
    if (overflowed)
        tk_log(
            "there are more than %d distinct names, or %d MiB of them; later ones show as \"(too many names)\". Use TRACEKIT_TEXT for what varies.",
            TK_MAX_SITES - 2, STORAGE_SIZE >> 20);
    return slot ? slot : TK_LOAD(overflow);
}

static uint64_t hash_text(const char *text, uint64_t seed) {
    return tk_hash(text ? text : "", text ? strlen(text) : 0, seed);
}

/* By content, so that a reloaded plugin finds the sites that it had. */
static uint64_t hash_place(const struct tk_place *place) {
    return hash_text(place->group,
                     hash_text(place->file, hash_text(place->function,
                                                      (uint64_t)place->line << 32 | place->color)));
}

/* The slot of a macro whose name varies keeps its place's hash, to spare computing it each time. */
static uint64_t kept_hash(const struct tk_place *place) {
    uint64_t hash = place->slot ? TK_LOAD(*place->slot) : 0;
    if (!hash && place->slot)
        TK_STORE(*place->slot, hash = hash_place(place));
    return hash;
}

static uint64_t hash_site(const struct tk_place *place) {
    return hash_text(place->name, place->copied ? kept_hash(place) : hash_place(place));
}

uint32_t tk_sites_find(const struct tk_place *place) {
    const struct entry *known = find(hash_site(place));
    return known ? known->slot : TK_LOAD(overflow);
}

uint32_t tk_sites_register(const struct tk_place *place) {
    uint32_t slot = find_or_add_site(hash_site(place), place);
    /* Release: pairs with the macro's load, after which its events may be packed. */
    if (!place->copied)
        __atomic_store_n(place->slot, slot, __ATOMIC_RELEASE);
    return slot;
}

const char *tk_sites_name(uint32_t id) {
    return id && id < TK_MAX_SITES && by_id && by_id[id] ? text_of(by_id[id]) : "";
}

void tk_sites_define(const struct tk_record *record) {
    uint64_t hash = tk_hash(record->text_size ? record->text : "", record->text_size, record->kind);
    hash = record->field_count
               ? tk_hash(record->fields, record->field_count * sizeof *record->fields, hash)
               : hash;
    tk_sites_lock();
    if (!find(hash))
        add(hash, 0, record);
    tk_sites_unlock();
}

uint64_t tk_sites_next_frame(uint32_t *id) {
    struct entry *site = by_id[*id];
    uint32_t set = __atomic_load_n(&site->frame_set, __ATOMIC_ACQUIRE);
    if (!set) {
        set = tk_name_id(text_of(site));
        if (!set)
            return 0;
        __atomic_store_n(&site->frame_set, set, __ATOMIC_RELEASE);
    }
    *id = set;
    return __atomic_fetch_add(&by_id[set]->frames, 1, __ATOMIC_RELAXED);
}

void tk_sites_replay(void) {
    tk_sites_lock();
    for (struct entry *entry = first; entry; entry = entry->next) {
        TK_STORE(entry->frames, 0);
        emit_entry(entry);
    }
    tk_sites_unlock();
}
