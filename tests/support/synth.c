#include "synth.h"

#include "format/packer.h"

#include <stdio.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "synth: %s\n", #condition), abort()))

enum { RECORDING = 0x5eed, MODULE = 1 };

struct stream {
    uint64_t *cursor, *limit;
    uint32_t sequence;
};

struct synth {
    FILE *file;
    struct tk_packer packer;
    TK_ARRAY(struct stream)
    streams; /* two for each thread; the second of thread 0 takes definitions */
    uint32_t threads, sites, functions, blocks;
};

static uint64_t *room(struct synth *synth, uint32_t thread, bool second, uint64_t time,
                      size_t words) {
    uint32_t id = thread * 2 + second;
    REQUIRE(id && tk_extend(&synth->streams, id + 1u));
    struct stream *stream = &synth->streams.items[id];
    if ((size_t)(stream->limit - stream->cursor) < words) {
        stream->cursor = calloc(TK_BLOCK_WORDS, sizeof *stream->cursor);
        REQUIRE(stream->cursor);
        stream->limit = stream->cursor + TK_BLOCK_WORDS;
        REQUIRE(tk_push(&synth->packer.blocks,
                        (struct tk_block_view){id, stream->sequence++, thread, synth->blocks++,
                                               time, stream->cursor}));
    }
    stream->cursor += words;
    return stream->cursor - words;
}

static void write_record(struct synth *synth, uint32_t thread, bool second, uint64_t time,
                         const struct tk_record *record) {
    struct tk_record fitted = tk_event_fit(record);
    tk_event_write(room(synth, thread, second, time, tk_event_words(&fitted)), time, &fitted);
}

void synth_record(struct synth *synth, uint32_t thread, uint64_t time,
                  const struct tk_record *record) {
    write_record(synth, thread, TK_TOPIC_OF(record->kind) == TK_TOPIC_SAMPLES, time, record);
}

void synth_define(struct synth *synth, const struct tk_record *definition) {
    write_record(synth, 0, true, synth->packer.begin.ticks, definition);
}

struct synth *synth_open(const char *path) {
    struct synth *synth = calloc(1, sizeof *synth);
    REQUIRE(synth && (synth->file = fopen(path, "wbe")));
    struct tk_file_header header = {.recording = RECORDING,
                                    .start_monotonic = SYNTH_START_MONOTONIC,
                                    .start_realtime = 1700000000000000000,
                                    .pid = 1000};
    tk_file_header_seal(&header);
    fwrite(&header, sizeof header, 1, synth->file);
    synth->packer.recording = RECORDING;
    synth->packer.start_monotonic = SYNTH_START_MONOTONIC;
    synth->packer.unit_ns = 1;
    synth->packer.chunk_blocks = SIZE_MAX / 2;
    return synth;
}

uint32_t synth_thread(struct synth *synth, const char *name) {
    struct tk_definition out;
    uint32_t id = ++synth->threads;
    synth_define(synth, tk_encode_thread(&out, &(struct tk_thread_info){
                                                   .id = id, .tid = 999 + id, .name = name}));
    return id;
}

uint32_t synth_site(struct synth *synth, const char *name, const char *group) {
    struct tk_definition out;
    uint32_t id = ++synth->sites;
    synth_define(synth, tk_encode_site(&out, &(struct tk_site){.id = id,
                                                               .line = id,
                                                               .name = name,
                                                               .function = "planted",
                                                               .file = "planted.c",
                                                               .group = group}));
    return id;
}

uint64_t synth_function(struct synth *synth, const char *name) {
    struct tk_definition out;
    if (!synth->functions)
        synth_define(synth, tk_encode_module(&out, &(struct tk_module_info){.id = MODULE,
                                                                            .size = 1u << 30,
                                                                            .path = "/planted/game",
                                                                            .build_id = ""}));
    uint32_t number = ++synth->functions;
    uint64_t frame = tk_frame(MODULE, number * 16u);
    synth_define(
        synth, tk_encode_symbol(&out, &(struct tk_symbol){frame, 1,
                                                          &(struct tk_symbol_level){
                                                              name, "planted.c", number, number}}));
    return frame;
}

void synth_edge(struct synth *synth, uint32_t thread, uint64_t time, unsigned op, uint32_t site) {
    *room(synth, thread, false, time, 1) =
        time << TRACEKIT_CODE_BITS_ | site << TRACEKIT_OP_BITS_ | op;
}

void synth_begin(struct synth *synth, uint32_t thread, uint64_t time, uint32_t site) {
    synth_edge(synth, thread, time, TRACEKIT_OP_BEGIN_, site);
}

void synth_end(struct synth *synth, uint32_t thread, uint64_t time) {
    synth_edge(synth, thread, time, TRACEKIT_OP_END_, 1);
}

void synth_fiber_enter(struct synth *synth, uint32_t thread, uint64_t time, uint64_t fiber,
                       const char *name) {
    synth_record(synth, thread, time,
                 &(struct tk_record){.kind = TK_RECORD_FIBER_ENTER,
                                     TK_FIELDS(fiber),
                                     .text = name,
                                     .text_size = (uint32_t)strlen(name)});
}

void synth_fiber_leave(struct synth *synth, uint32_t thread, uint64_t time) {
    synth_record(synth, thread, time, &(struct tk_record){.kind = TK_RECORD_FIBER_LEAVE});
}

static void write_bytes(struct synth *synth, const void *bytes, size_t size) {
    REQUIRE(!size || fwrite(bytes, size, 1, synth->file) == 1);
}

void synth_cut(struct synth *synth, uint64_t time) {
    struct tk_packer *packer = &synth->packer;
    if (time <= packer->begin.ns)
        return;
    tk_pack(packer, (struct tk_instant){time, time}, false);
    REQUIRE(!packer->failed);
    write_bytes(synth, packer->definitions.items, packer->definitions.count);
    write_bytes(synth, packer->data.items, packer->data.count);
    size_t kept = 0;
    TK_EACH (block, &packer->blocks) {
        if (block->sequence < tk_packer_next_sequence(packer, block->stream))
            free((void *)block->words);
        else
            packer->blocks.items[kept++] = *block;
    }
    packer->blocks.count = kept;
}

void synth_close(struct synth *synth, uint64_t time) {
    synth->packer.ending = true;
    synth_cut(synth, time);
    if (tk_packer_has_events(&synth->packer))
        synth_cut(synth, synth->packer.begin.ns + 1);
    struct tk_chunk_header end;
    tk_chunk_header_bare(&end, TK_CHUNK_END, TK_BARE_CHUNK_SIZE, RECORDING);
    write_bytes(synth, &end, TK_BARE_CHUNK_SIZE);
    REQUIRE(fclose(synth->file) == 0);
    TK_EACH (block, &synth->packer.blocks)
        free((void *)block->words);
    tk_packer_free(&synth->packer);
    tk_array_free(&synth->streams);
    free(synth);
}
