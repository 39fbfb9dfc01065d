#include "runtime/ring.h"

#include "runtime/keeper.h"

#include <errno.h>

/* Chunks are aligned so that the bare header, whose write commits a chunk, never straddles a page:
 * a kill can cut a write short only there. */
enum { ALIGNMENT = 64, BYTES_PER_RUN = 1024, MIN_RUNS = 64, MAX_RUNS = 16384 };

_Static_assert((int)TK_BARE_CHUNK_SIZE <= ALIGNMENT &&
                   sizeof(struct tk_file_header) % ALIGNMENT == 0,
               "alignment");

struct region {
    uint64_t offset, size;
    uint64_t begin, end; /* of a data chunk */
    enum tk_chunk_kind kind;
    bool superseded; /* definitions that are being written again */
};

struct tk_ring {
    struct tk_descriptor *file;
    uint64_t recording, limit;
    uint64_t size;      /* of the file */
    struct region hole; /* where the next chunk goes */
    /* The rest of the file, from the hole onwards and round again. Those before `first` are gone.
     */
    TK_ARRAY(struct region) regions;
    size_t first;
    uint64_t evicted_until; /* no chunk before this time is left, unless the keeper wants it */

    struct tk_keeper keeper;
    struct tk_dictionary dictionary; /* all that the file's definitions hold */
    struct tk_map loaded,
        unloaded;       /* from a module to a time just before, and just after, its life */
    uint64_t travelled; /* by the hole, since the definitions were last written afresh */
};

struct tk_ring *tk_ring_new(struct tk_descriptor *file, uint64_t recording, uint64_t bytes,
                            uint64_t hitch_ns) {
    struct tk_ring *ring = calloc(1, sizeof *ring);
    if (!ring)
        return NULL;
    ring->file = file;
    ring->recording = recording;
    ring->limit = bytes / ALIGNMENT * ALIGNMENT - ALIGNMENT;
    ring->size = sizeof(struct tk_file_header);
    ring->hole = (struct region){
        .offset = ring->size, .size = ring->limit - ring->size, .kind = TK_CHUNK_FREE};
    ring->keeper.hitch_ns = hitch_ns;
    ring->keeper.max_runs =
        TK_MAX(MIN_RUNS, TK_MIN(bytes / BYTES_PER_RUN, MAX_RUNS)) & ~UINT64_C(1);
    return ring;
}

uint64_t tk_ring_size(const struct tk_ring *ring) {
    return ring->size;
}

#define EACH_REGION(region, ring)                                          \
    for (struct region * (region) = (ring)->regions.items + (ring)->first; \
         (region) < (ring)->regions.items + (ring)->regions.count; (region)++)

static bool write_at(struct tk_ring *ring, const void *bytes, size_t size, uint64_t offset) {
    return tk_write_at(tk_descriptor_get(ring->file), bytes, size, offset);
}

/* The part that lies past the end of the file needs no mark. */
static bool mark_free(struct tk_ring *ring, uint64_t offset, uint64_t size) {
    if (!size || offset >= ring->size)
        return true;
    struct tk_chunk_header header;
    tk_chunk_header_bare(&header, TK_CHUNK_FREE, TK_MIN(size, ring->size - offset),
                         ring->recording);
    return write_at(ring, &header, TK_BARE_CHUNK_SIZE, offset);
}

static bool enqueue(struct tk_ring *ring, struct region region) {
    if (ring->first > ring->regions.count / 2) {
        ring->regions.count -= ring->first;
        memmove(ring->regions.items, ring->regions.items + ring->first,
                ring->regions.count * sizeof region);
        ring->first = 0;
    }
    return !region.size || tk_push(&ring->regions, region);
}

static bool move_hole(struct tk_ring *ring, uint64_t offset) {
    bool left = mark_free(ring, ring->hole.offset, ring->hole.size) && enqueue(ring, ring->hole);
    ring->travelled += offset > ring->hole.offset ? offset - ring->hole.offset : 0;
    ring->hole.offset = offset;
    ring->hole.size = 0;
    return left;
}

static bool is_wanted(const struct tk_ring *ring, const struct region *region) {
    return region->kind == TK_CHUNK_DATA &&
           tk_keeper_wants(&ring->keeper, region->begin, region->end);
}

/* What the keeper wants may fill half of the file. */
static void enforce_budget(struct tk_ring *ring) {
    for (uint64_t wanted = UINT64_MAX; ring->keeper.changed && wanted > ring->limit / 2;) {
        wanted = 0;
        EACH_REGION(region, ring)
        wanted += is_wanted(ring, region) ? region->size : 0;
        if (wanted > ring->limit / 2)
            tk_keeper_let_go(&ring->keeper);
    }
    ring->keeper.changed = false;
}

/* The hole is marked free first and the chunk's header is written last, so a kill leaves no damage.
 */
static bool fill_hole(struct tk_ring *ring, struct region region, const void *header,
                      const uint8_t *chunk, uint64_t stored) {
    static const char padding[ALIGNMENT];
    region.offset = ring->hole.offset;
    if (!mark_free(ring, region.offset, ring->hole.size) ||
        !write_at(ring, chunk + TK_BARE_CHUNK_SIZE, stored - TK_BARE_CHUNK_SIZE,
                  region.offset + TK_BARE_CHUNK_SIZE) ||
        !write_at(ring, padding, region.size - stored, region.offset + stored))
        return false;
    ring->size = TK_MAX(ring->size, region.offset + region.size);
    ring->travelled += region.size;
    ring->hole.offset += region.size;
    ring->hole.size -= region.size;
    return mark_free(ring, ring->hole.offset, ring->hole.size) &&
           write_at(ring, header, TK_BARE_CHUNK_SIZE, region.offset) && enqueue(ring, region);
}

/* Copies the chunk that follows the hole to the hole's start, so the hole passes it and stays
 * whole.
 */
static bool slide(struct tk_ring *ring, struct region next) {
    uint8_t *chunk = malloc(next.size);
    bool copied = chunk &&
                  tk_read_at(tk_descriptor_get(ring->file), chunk, next.size, next.offset) &&
                  fill_hole(ring, next, chunk, chunk, next.size);
    free(chunk);
    ring->hole.size += next.size;
    return copied;
}

/* Adds the next region to the hole, or takes the hole past it. Starting again beyond each kept
 * chunk would sweep away the newest data in search of a wide gap. Sliding one is second best, since
 * a live reader can miss it, so that waits until `*stranded` bytes show a need. */
static bool advance(struct tk_ring *ring, uint64_t *stranded) {
    if (is_wanted(ring, &ring->regions.items[ring->first]))
        enforce_budget(ring);
    struct region next = ring->regions.items[ring->first++];
    if (next.offset != ring->hole.offset + ring->hole.size && !move_hole(ring, next.offset))
        return false;
    if (next.kind != TK_CHUNK_DEFINITIONS && !is_wanted(ring, &next)) {
        ring->evicted_until = TK_MAX(ring->evicted_until, next.end);
        ring->hole.size += next.size;
        return true;
    }
    if (*stranded + ring->hole.size > ring->limit / 32 && next.size <= ring->hole.size)
        return slide(ring, next);
    *stranded += ring->hole.size;
    return move_hole(ring, next.offset + next.size) && enqueue(ring, next);
}

static bool make_hole(struct tk_ring *ring, uint64_t size) {
    uint64_t stranded = 0;
    for (size_t steps = ring->regions.count - ring->first; ring->hole.size < size; steps--) {
        /* After a whole lap, what is kept has left no gap large enough. */
        if (!steps && (size > ring->limit / 2 || !tk_keeper_let_go(&ring->keeper))) {
            errno = ERANGE;
            return false;
        }
        steps = steps ? steps : ring->regions.count - ring->first;
        if (!advance(ring, &stranded))
            return false;
    }
    return true;
}

static bool write_chunk(struct tk_ring *ring, const uint8_t *chunk,
                        struct tk_chunk_header *header) {
    uint64_t stored = header->size;
    header->size = (stored + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    tk_chunk_header_seal(header, ring->recording);
    const struct region region = {
        .size = header->size, .begin = header->begin, .end = header->end, .kind = header->kind};
    return make_hole(ring, region.size) && fill_hole(ring, region, header, chunk, stored);
}

static bool write_chunks(struct tk_ring *ring, const struct tk_buffer *chunks) {
    struct tk_chunk_header header;
    for (size_t offset = 0, size; offset < chunks->count; offset += size) {
        tk_chunk_header_load(&header, chunks->items + offset);
        size = header.size;
        if (!write_chunk(ring, chunks->items + offset, &header))
            return false;
    }
    return !chunks->failed;
}

struct pruning {
    const struct tk_ring *ring;
    TK_ARRAY(struct region) survivors; /* the chunks from before `evicted_until`, by time */
    struct tk_dictionary kept;
    bool failed;
};

static int compare_begins(const void *left, const void *right) {
    const struct region *a = left, *b = right;
    return a->begin != b->begin ? TK_COMPARE(a->begin, b->begin) : TK_COMPARE(a->end, b->end);
}

static int compare_unless_overlapping(const void *left, const void *right) {
    const struct region *a = left, *b = right;
    return (a->begin > b->end) - (a->end < b->begin);
}

static void list_survivors(struct pruning *pruning) {
    EACH_REGION(region, pruning->ring) {
        if (region->kind == TK_CHUNK_DATA && region->begin <= pruning->ring->evicted_until)
            pruning->failed |= !tk_push(&pruning->survivors, *region);
    }
    if (pruning->survivors.count)
        qsort(pruning->survivors.items, pruning->survivors.count, sizeof(struct region),
              compare_begins);
}

/* A chunk reaches beyond the frames that it was kept for, and stays a while after they are let go,
 * so the keeper cannot answer this. */
static bool is_in_file(const struct pruning *pruning, uint64_t begin, uint64_t end) {
    return end >= pruning->ring->evicted_until ||
           (pruning->survivors.count &&
            bsearch(&(struct region){.begin = begin, .end = end}, pruning->survivors.items,
                    pruning->survivors.count, sizeof(struct region), compare_unless_overlapping));
}

static bool module_is_needed(const struct pruning *pruning, uint64_t module) {
    const struct tk_ring *ring = pruning->ring;
    uint64_t unloaded = tk_map_get(&ring->unloaded, module);
    return !unloaded || is_in_file(pruning, tk_map_get(&ring->loaded, module) - 1, unloaded);
}

static void keep_if_needed(void *context, const struct tk_record *record) {
    struct pruning *pruning = context;
    struct tk_thread_info thread;
    if (record->kind == TK_RECORD_FRAME_HISTORY ||
        (record->kind == TK_RECORD_THREAD && tk_decode_thread(record, &thread) && thread.end &&
         !is_in_file(pruning, thread.begin, thread.end)) ||
        (record->kind == TK_RECORD_MODULE && !module_is_needed(pruning, record->fields[0])) ||
        (record->kind == TK_RECORD_SYMBOL &&
         !module_is_needed(pruning, tk_frame_module(record->fields[0]))))
        return;
    pruning->failed |= !tk_dictionary_add(&pruning->kept, record);
}

/* Forgets the threads and modules that no chunk in the file can mention. */
static bool prune(struct tk_ring *ring) {
    struct pruning pruning = {.ring = ring};
    list_survivors(&pruning);
    tk_dictionary_each(&ring->dictionary, keep_if_needed, &pruning);
    tk_array_free(&pruning.survivors);
    TK_EACH (module, &ring->dictionary.modules) {
        if (!tk_dictionary_module(&pruning.kept, module->id)) {
            tk_map_remove(&ring->unloaded, module->id);
            tk_map_remove(&ring->loaded, module->id);
        }
    }
    tk_dictionary_free(&ring->dictionary);
    ring->dictionary = pruning.kept;
    return !pruning.failed && tk_keeper_write_history(&ring->keeper, &ring->dictionary);
}

/* Three times a lap, the scattered definitions are replaced by one fresh set. So none stands in the
 * way of the hole, and every frame is in the history before its chunk goes. */
static bool rewrite_definitions(struct tk_ring *ring, uint64_t sequence) {
    struct tk_buffer chunks = {0};
    EACH_REGION(region, ring)
    region->superseded = region->kind == TK_CHUNK_DEFINITIONS;
    bool written = prune(ring);
    if (written)
        tk_dictionary_encode(&ring->dictionary, ring->recording, sequence,
                             TK_MIN(ring->limit / 8, 1 << 20), &chunks);
    written = written && write_chunks(ring, &chunks);
    tk_array_free(&chunks);
    /* The old ones stay in the file until the hole reaches them, so a reader that is part-way
     * through it cannot miss both sets. */
    EACH_REGION(region, ring)
    region->kind = region->superseded ? TK_CHUNK_FREE : region->kind;
    ring->travelled = 0;
    return written;
}

static bool learn_definitions(struct tk_ring *ring, const struct tk_packer *packer,
                              const struct tk_chunk_header *data) {
    if (!packer->definitions.count)
        return true;
    struct tk_chunk_header header;
    struct tk_inflater inflater = {0};
    struct tk_buffer section = {0};
    tk_chunk_header_load(&header, packer->definitions.items);
    bool learned =
        tk_section_inflate(&inflater, &header.sections[0],
                           packer->definitions.items + tk_chunk_header_size(&header), &section) &&
        tk_dictionary_load(&ring->dictionary, &section);
    tk_array_free(&section);
    tk_inflater_free(&inflater);
    TK_EACH (module, &ring->dictionary.modules) {
        if (!tk_map_get(&ring->loaded, module->id))
            learned &= tk_map_put(&ring->loaded, module->id, data->begin + 1);
        if (module->unloaded && !tk_map_get(&ring->unloaded, module->id))
            learned &= tk_map_put(&ring->unloaded, module->id, data->end);
    }
    return learned;
}

bool tk_ring_write(struct tk_ring *ring, const struct tk_packer *packer) {
    struct tk_chunk_header data = {
        .sequence = packer->sequence - 1, .begin = packer->begin.ns, .end = packer->begin.ns};
    if (packer->data.count)
        tk_chunk_header_load(&data, packer->data.items);
    errno = ENOMEM;
    return tk_keeper_add(&ring->keeper, packer->marks.items, packer->marks.count) &&
           learn_definitions(ring, packer, &data) && write_chunks(ring, &packer->definitions) &&
           write_chunks(ring, &packer->data) &&
           (ring->travelled < ring->limit / 3 || rewrite_definitions(ring, data.sequence));
}

void tk_ring_free(struct tk_ring *ring) {
    if (!ring)
        return;
    tk_array_free(&ring->regions);
    tk_keeper_free(&ring->keeper);
    tk_dictionary_free(&ring->dictionary);
    tk_map_free(&ring->loaded);
    tk_map_free(&ring->unloaded);
    free(ring);
}
