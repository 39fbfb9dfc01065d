/* Writes large profiles in several shapes, the same every time: generate SHAPE SIZE FILE. */
#include "format/sample_records.h"
#include "tests/support/synth.h"

#include <stdio.h>

enum { US = 1000, MS = 1000000, CHUNK_NS = 100 * MS, CHUNK_SCOPES = 128 << 10 };
enum { MAX_STACK = 48, FUNCTIONS = 2000, ADDRESSES = 8 };

static struct synth *synth;
static uint64_t scopes, scopes_at_cut, last_cut, frames_marked;
static uint32_t frame_site;
static uint64_t addresses[FUNCTIONS][ADDRESSES];

static uint64_t below(uint64_t bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 32) * bound >> 32;
}

static const char *numbered(const char *stem, uint64_t number) {
    static char name[64];
    snprintf(name, sizeof name, "%s %llu", stem, (unsigned long long)number);
    return name;
}

/* Each returns the first of consecutive ids. */
static uint32_t add_sites(const char *stem, uint64_t count) {
    uint32_t last = 0;
    for (uint64_t i = 0; i < count; i++)
        last = synth_site(synth, count > 1 ? numbered(stem, i) : stem, stem);
    return last + 1 - (uint32_t)count;
}

static uint32_t add_threads(const char *stem, uint64_t count) {
    uint32_t last = 0;
    for (uint64_t i = 0; i < count; i++)
        last = synth_thread(synth, count > 1 ? numbered(stem, i) : stem);
    return last + 1 - (uint32_t)count;
}

static void begin(uint32_t thread, uint64_t *time, uint64_t site) {
    synth_begin(synth, thread, *time += 20, (uint32_t)site);
    scopes++;
}

static void end(uint32_t thread, uint64_t *time) {
    synth_end(synth, thread, *time += 20);
}

static void leaf(uint32_t thread, uint64_t *time, uint64_t site, uint64_t mean_ns) {
    begin(thread, time, site);
    *time += mean_ns / 2 + below(mean_ns);
    end(thread, time);
}

/* As the collector would. Every thread must have got to `time`. */
static void cut_if_due(uint64_t time) {
    if (time - last_cut < CHUNK_NS && scopes - scopes_at_cut < CHUNK_SCOPES)
        return;
    synth_cut(synth, last_cut = time);
    scopes_at_cut = scopes;
}

static void mark_frame(uint32_t thread, uint64_t time) {
    frame_site = frame_site ? frame_site : add_sites("frame", 1);
    synth_record(
        synth, thread, time,
        &(struct tk_record){.kind = TK_RECORD_FRAME, TK_FIELDS(frame_site, frames_marked)});
    frames_marked++;
}

static void add_functions(const char *interval_ns) {
    struct tk_definition out;
    synth_function(synth, "start"); /* defines the module */
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        for (uint32_t at = 0; at < ADDRESSES; at++) {
            const struct tk_symbol_level level = {numbered("function", i), "planted.c",
                                                  i * 10 + at + 1, i * 10 + 1};
            addresses[i][at] = tk_frame(1, 4096 + i * 64 + at * 4);
            synth_define(synth,
                         tk_encode_symbol(&out, &(struct tk_symbol){addresses[i][at], 1, &level}));
        }
    }
    synth_define(synth, tk_encode_property(&out, TK_PROPERTY_SAMPLE_CLOCK, "perf"));
    synth_define(synth, tk_encode_property(&out, TK_PROPERTY_SAMPLE_INTERVAL, interval_ns));
}

/* A walk down a fixed call graph from one of its roots, which favours each function's first call.
 */
static void sample(uint32_t thread, uint64_t time, uint64_t weight_ns, uint64_t root) {
    uint64_t stack[MAX_STACK], function = root % FUNCTIONS, fields[TK_SAMPLE_FIELDS];
    uint32_t first = MAX_STACK;
    for (; first > 1 && (first > MAX_STACK - 10 || below(8)); first--) {
        uint64_t call = first > MAX_STACK - 10 || below(12) ? 0 : 1 + below(2);
        stack[first - 1] = addresses[function][call];
        function = (function * 31 + call * 577 + 17) % FUNCTIONS;
    }
    stack[--first] = addresses[function][below(ADDRESSES)];
    tk_encode_sample(&(struct tk_sample){.weight_ns = weight_ns}, fields);
    synth_record(synth, thread, time,
                 &(struct tk_record){.kind = TK_RECORD_SAMPLE,
                                     .fields = fields,
                                     .field_count = 3,
                                     .frames = stack + first,
                                     .frame_count = MAX_STACK - first});
}

enum { PHASES = 4, JOBS = 12, STEPS = 4, GAME_THREADS = 8, GAME_INTERVAL = 4 * MS };

struct game {
    uint32_t phases, jobs, steps, items, load, entities;
    uint64_t next_sample[GAME_THREADS + 1];
};

static void sample_up_to(struct game *game, uint32_t thread, uint64_t time, uint64_t root) {
    for (uint64_t *next = &game->next_sample[thread]; *next < time; *next += GAME_INTERVAL)
        sample(thread, *next, GAME_INTERVAL, root);
}

static void run_job(struct game *game, uint32_t thread, uint64_t *time, uint64_t job) {
    begin(thread, time, game->jobs + job);
    for (uint64_t step = 0; step < STEPS; step++) {
        begin(thread, time, game->steps + job * STEPS + step);
        for (uint64_t items = 4 + below(32); items--;)
            leaf(thread, time, game->items + job, 4 * US);
        end(thread, time);
    }
    end(thread, time);
    sample_up_to(game, thread, *time, job);
}

static uint64_t run_frame(struct game *game, uint32_t thread, uint64_t time) {
    game->next_sample[thread] = time + below(GAME_INTERVAL);
    for (uint64_t phase = 0; phase < PHASES; phase++) {
        begin(thread, &time, game->phases + phase);
        for (uint64_t jobs = 5 + below(4); jobs--; time += below(60 * US))
            run_job(game, thread, &time, phase * (JOBS / PHASES) + below(JOBS / PHASES));
        end(thread, &time);
        time += below(600 * US);
    }
    if (thread == 1 && !below(1000)) {
        leaf(thread, &time, game->load, 40 * MS);
        sample_up_to(game, thread, time, JOBS);
        synth_record(
            synth, thread, time,
            &(struct tk_record){.kind = TK_RECORD_MESSAGE, .text = "loaded", .text_size = 6});
    }
    return time;
}

/* Eight threads at 60 frames a second, with samples, a counter and a few hitches. */
static uint64_t game_of_scopes(uint64_t size) {
    add_threads("main", 1);
    add_threads("worker", GAME_THREADS - 1);
    add_functions("4000000");
    struct game game = {.phases = add_sites("phase", PHASES)};
    game.jobs = add_sites("job", JOBS);
    game.steps = add_sites("step", JOBS * STEPS);
    game.items = add_sites("item", JOBS);
    game.load = add_sites("load", 1);
    game.entities = add_sites("entities", 1);
    uint64_t time = US;
    for (; scopes < size; cut_if_due(time - 8 * MS)) {
        uint64_t next = time + 16666667;
        mark_frame(1, time);
        synth_record(synth, 1, time,
                     &(struct tk_record){.kind = TK_RECORD_COUNTER,
                                         TK_FIELDS(game.entities, 5000 + below(200))});
        for (uint32_t thread = 1; thread <= GAME_THREADS; thread++) {
            uint64_t done = run_frame(&game, thread, time);
            next = TK_MAX(next, done);
        }
        time = next;
    }
    return time;
}

/* One thread, flat out: five sites nested three deep, with one branch. */
static uint64_t empty_scopes(uint64_t size) {
    uint32_t thread = add_threads("main", 1), sites = add_sites("site", 5);
    uint64_t time = 0;
    for (; scopes < size; cut_if_due(time)) {
        begin(thread, &time, sites);
        begin(thread, &time, sites + 1);
        leaf(thread, &time, sites + 2 + below(2), 10);
        end(thread, &time);
        leaf(thread, &time, sites + 4, 10);
        end(thread, &time);
    }
    return time;
}

/* 40,000 scopes and 1,000 samples on each. */
static uint64_t many_threads(uint64_t size) {
    uint32_t first = add_threads("worker", size), sites = add_sites("task", 20);
    uint64_t start = 0;
    add_functions("10000000");
    for (unsigned frame = 0; frame < 1000; frame++, cut_if_due(start += 10 * MS)) {
        mark_frame(first, start);
        for (uint32_t thread = first; thread < first + size; thread++) {
            uint64_t time = start + below(MS);
            begin(thread, &time, sites + below(4));
            for (unsigned i = 0; i < 39; i++)
                leaf(thread, &time, sites + 4 + below(16), 100 * US);
            sample(thread, time, 10 * MS, thread % 4);
            end(thread, &time);
        }
    }
    return start;
}

/* 200 calls of each, in no order. */
static uint64_t many_names(uint64_t size) {
    uint32_t thread = add_threads("main", 1), sites = add_sites("script", size);
    uint64_t time = 0;
    for (; scopes < size * 200; cut_if_due(time)) {
        if (scopes % 10000 == 0)
            mark_frame(thread, time);
        begin(thread, &time, sites + below(size / 100 + 1));
        for (unsigned i = 0; i < 9; i++)
            leaf(thread, &time, sites + below(size), US);
        end(thread, &time);
    }
    return time;
}

/* 10,000 frames, each a nest of that depth, with a sample at the bottom. */
static uint64_t deep_nests(uint64_t size) {
    uint32_t thread = add_threads("main", 1), sites = add_sites("level", 50);
    uint64_t time = 0;
    add_functions("1000000");
    for (unsigned frame = 0; frame < 10000; frame++, cut_if_due(time)) {
        mark_frame(thread, time);
        for (uint64_t depth = 0; depth < size; depth++, time += below(US))
            begin(thread, &time, sites + depth * depth % 50);
        sample(thread, time += MS, MS, 0);
        for (uint64_t depth = 0; depth < size; depth++)
            end(thread, &time);
    }
    return time;
}

/* Of about a millisecond and ten scopes. */
static uint64_t many_frames(uint64_t size) {
    uint32_t thread = add_threads("main", 1), sites = add_sites("system", 10);
    uint32_t players = add_sites("players", 1);
    uint64_t time = 0;
    for (; frames_marked <= size; cut_if_due(time)) {
        mark_frame(thread, time);
        synth_record(synth, thread, time,
                     &(struct tk_record){.kind = TK_RECORD_COUNTER, TK_FIELDS(players, below(64))});
        begin(thread, &time, sites);
        for (unsigned i = 1; i < 10; i++)
            leaf(thread, &time, sites + i, below(50000) ? 100 * US : 20 * MS);
        end(thread, &time);
    }
    return time;
}

/* Eight threads at 1 kHz, each in one scope a frame. */
static uint64_t many_samples(uint64_t size) {
    uint32_t first = add_threads("worker", 8), sites = add_sites("phase", PHASES);
    uint64_t start = 0;
    add_functions("1000000");
    for (uint64_t made = 0; made < size; cut_if_due(start += 16 * MS)) {
        mark_frame(first, start);
        for (uint32_t thread = first; thread < first + 8; thread++) {
            uint64_t time = start, phase = below(PHASES);
            begin(thread, &time, sites + phase);
            for (unsigned i = 0; i < 12; i++, made++)
                sample(thread, time += MS, MS, phase);
            end(thread, &time);
        }
    }
    return start;
}

/* Each runs 1,000 times, on any of four threads, and is mostly suspended inside a scope. */
static uint64_t many_fibers(uint64_t size) {
    uint32_t first = add_threads("worker", 4), sites = add_sites("task", 5);
    uint64_t time = 0;
    for (uint64_t run = 0; run < size * 1000; run++, cut_if_due(time)) {
        uint32_t thread = first + (uint32_t)below(4);
        if (run % 1000 == 0)
            mark_frame(thread, time);
        synth_fiber_enter(synth, thread, time += 20, run % size, "job");
        if (run >= size)
            end(thread, &time);
        begin(thread, &time, sites);
        for (unsigned i = 1; i < 5; i++)
            leaf(thread, &time, sites + i, 4 * US);
        synth_fiber_leave(synth, thread, time += 20);
    }
    return time;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name, *size;
        uint64_t (*write)(uint64_t size);
    } shapes[] = {{"game", "scopes", game_of_scopes},   {"empty", "scopes", empty_scopes},
                  {"threads", "threads", many_threads}, {"names", "names", many_names},
                  {"deep", "levels", deep_nests},       {"frames", "frames", many_frames},
                  {"samples", "samples", many_samples}, {"fibers", "fibers", many_fibers}};
    double size = count == 4 ? strtod(arguments[2], NULL) : 0;
    for (size_t i = 0; size >= 1 && size < 1e15 && i < TK_LENGTH(shapes); i++) {
        if (strcmp(arguments[1], shapes[i].name) == 0) {
            synth = synth_open(arguments[3]);
            synth_close(synth, shapes[i].write((uint64_t)size) + 1);
            return 0;
        }
    }
    fprintf(stderr, "usage: generate SHAPE SIZE FILE, where a shape and its size are one of:\n");
    for (size_t i = 0; i < TK_LENGTH(shapes); i++)
        fprintf(stderr, "  %-8s the number of %s\n", shapes[i].name, shapes[i].size);
    return 2;
}
