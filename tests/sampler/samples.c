#include "samples.h"

#include "base/text.h"
#include "format/stacks.h"

#include <fnmatch.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct tk_arena arena;

static const char *name_stack(struct tk_store *store, const struct tk_stacks *stacks,
                              uint32_t node) {
    uint64_t frames[TK_MAX_STACK_FRAMES];
    size_t count = 0;
    for (; node; node = stacks->nodes.items[node].parent)
        frames[count++] = stacks->frames.items[stacks->nodes.items[node].frame];
    struct tk_buffer text = {0};
    while (count--) {
        const struct tk_module_info *module =
            tk_dictionary_module(&store->dictionary, tk_frame_module(frames[count]));
        ck_assert_msg(module && tk_frame_offset(frames[count]) < module->size, "a stray frame");
        const struct tk_symbol *symbol =
            tk_store_symbol(store, frames[count] & ~TK_FRAME_GUESSED, false);
        const char *name =
            symbol && symbol->count ? symbol->levels[symbol->count - 1].function : "?";
        tk_put_format(&text, ";%s%s%s", frames[count] & TK_FRAME_GUESSED ? "~" : "",
                      module->type == TK_MODULE_KERNEL ? "k:" : "", name);
    }
    tk_put_byte(&text, ';');
    const char *copy = tk_arena_copy(&arena, text.items, text.count);
    tk_array_free(&text);
    return copy;
}

static void take(struct samples *samples, const struct tk_stacks *stacks, struct tk_record record) {
    struct sample sample = {.thread = record.thread,
                            .time = record.time,
                            .stack = name_stack(samples->store, stacks, record.stack),
                            .depth = record.stack ? stacks->nodes.items[record.stack].depth : 0,
                            .cut = record.stack_flags & TK_STACK_CUT};
    if (tk_decode_sample(&record, &sample.value)) {
        (void)tk_push(&samples->all, sample);
    } else if (record.kind == TK_RECORD_LOST_SAMPLES) {
        samples->lost_ns[record.fields[2] % TK_LOSS_REASON_COUNT] += (double)record.fields[1];
    } else {
        record.fields = tk_arena_copy(&arena, record.fields, TK_MAX_FIELDS * sizeof(uint64_t));
        record.text = tk_arena_copy(&arena, record.text_size ? record.text : "", record.text_size);
        (void)tk_push(&samples->others, (struct other){record, sample.stack});
    }
}

const struct samples *read_samples(const char *path) {
    static const unsigned topics[] = {TK_TOPIC_SAMPLES, TK_TOPIC_SWITCHES, TK_TOPIC_EVENTS,
                                      TK_TOPIC_FAULTS};
    static struct tk_store_reader reader;
    static struct tk_buffer section;
    static struct tk_stacks stacks;
    tracekit_error error;
    struct samples *samples = tk_arena_alloc(&arena, sizeof *samples);
    struct tk_store *store = samples->store = tk_store_open(path, &error);
    ck_assert_msg(store, "%s", error.message);
    TK_EACH (chunk, &store->chunks) {
        ck_assert(tk_store_read(store, &reader, chunk, TK_SECTION_STACKS, &section));
        ck_assert(tk_stacks_decode(&section, &stacks));
        for (size_t i = 0; i < TK_LENGTH(topics); i++) {
            struct tk_record_reader records;
            ck_assert(tk_store_read(store, &reader, chunk, topics[i], &section));
            tk_record_reader_init(&records, &section, topics[i]);
            for (struct tk_record record; tk_records_next(&records, &record);)
                take(samples, &stacks, record);
        }
    }
    return samples;
}

const struct samples *record(unsigned hz, const char *format, ...) {
    char command[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    const char *output = run_ok("TRACEKIT_OUT=p.tracekit TRACEKIT_SAMPLE_HZ=%u %s", hz, command);
    struct samples *samples = (struct samples *)read_samples("p.tracekit");
    samples->output = output;
    return samples;
}

static bool matches(const char *stack, const char *pattern) {
    char anywhere[1024];
    snprintf(anywhere, sizeof anywhere, "*%s*", pattern);
    return fnmatch(anywhere, stack, 0) == 0;
}

static double time_in(const struct samples *samples, const char *pattern, bool blocked) {
    double ns = 0;
    TK_EACH (sample, &samples->all)
        if (sample->value.blocked == blocked && matches(sample->stack, pattern))
            ns += (double)sample->value.weight_ns;
    return ns;
}

double running_ns(const struct samples *samples, const char *pattern) {
    return time_in(samples, pattern, false);
}

double blocked_ns(const struct samples *samples, const char *pattern) {
    return time_in(samples, pattern, true);
}

double printed(const struct samples *samples, const char *word) {
    const char *at = strstr(samples->output, tk_arena_format(&arena, "%s=", word));
    ck_assert_msg(at, "no %s in: %.1000s", word, samples->output);
    return strtod(at + strlen(word) + 1, NULL);
}

const char *property(const struct samples *samples, const char *key) {
    const char *value = tk_dictionary_property(&samples->store->dictionary, key);
    return value ? value : "";
}

void assert_stacks(const struct samples *samples, const char *part, const char *whole) {
    size_t count = 0;
    TK_EACH (sample, &samples->all) {
        if (!matches(sample->stack, part))
            continue;
        count++;
        if (sample->cut || !matches(sample->stack, whole))
            ck_abort_msg("wanted %s, got %s%.1500s", whole, sample->cut ? "the cut " : "",
                         sample->stack);
    }
    ck_assert_msg(count, "no stack has %s", part);
}

void assert_total(const struct samples *samples) {
    double total = printed(samples, "total");
    ck_assert_double_eq_tol(running_ns(samples, ""), total, total / 20);
}

void need_perf(void) {
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1};
    long fd = syscall(SYS_perf_event_open, &event, 0L, -1L, -1L, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        skip_test("perf_event_open is not allowed here");
    close((int)fd);
}
