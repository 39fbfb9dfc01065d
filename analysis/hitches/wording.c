/* Hitches and their causes in words. */
#include "analysis/hitches/inquiry.h"
#include "base/text.h"

enum { SCOPES_IN_A_SENTENCE = 3 };

const char *tracekit_cause_kind_name(tracekit_cause_kind kind) {
    static const char *const names[] = {"work",      "gpu",     "lock",       "blocked",
                                        "preempted", "off_cpu", "allocation", "profiler"};
    return (size_t)kind < TK_LENGTH(names) ? names[kind] : "";
}

const char *tracekit_cause_change_name(tracekit_cause_change change) {
    static const char *const names[] = {"longer", "more_often", "unusual", "spread"};
    return (size_t)change < TK_LENGTH(names) ? names[change] : "";
}

static struct tk_short_text duration(uint64_t nanoseconds) {
    return tk_duration_text((double)nanoseconds);
}

static void put_subject(struct tk_buffer *out, const tracekit_cause *cause) {
    if (cause->change == TRACEKIT_RAN_SPREAD)
        tk_put_literal(out, cause->depth ? "many scopes in " : "many scopes");
    else if (!cause->depth)
        tk_put_literal(out, "code outside any scope");
    size_t first = cause->depth > SCOPES_IN_A_SENTENCE ? cause->depth - SCOPES_IN_A_SENTENCE : 0;
    for (size_t i = first; i < cause->depth; i++)
        tk_put_format(out, "%s%s%s",
                      i > first ? " > "
                      : first   ? "\"... > "
                                : "\"",
                      i + 1 == cause->depth && *cause->instance ? cause->instance : cause->path[i],
                      i + 1 == cause->depth ? "\"" : "");
    tk_put_format(out, " on %s%s", cause->kind == TRACEKIT_CAUSE_GPU ? "GPU queue " : "",
                  cause->thread_name);
}

static void put_change(struct tk_buffer *out, const tracekit_cause *cause) {
    if (cause->change == TRACEKIT_RAN_UNUSUALLY)
        tk_put_format(out, ", which typical frames do not run, took %s",
                      duration(cause->time_ns).text);
    else if (cause->change == TRACEKIT_RAN_MORE_OFTEN)
        tk_put_format(out, " ran %s times instead of %s, for %s more",
                      tk_count_text(cause->calls).text, tk_count_text(cause->typical_calls).text,
                      duration(cause->extra_ns).text);
    else
        tk_put_format(out, " took %s longer", duration(cause->extra_ns).text);
}

static void put_lock(struct tk_buffer *out, const tracekit_cause *cause) {
    tk_put_format(out, " waited %s for the lock \"%s\"", duration(cause->extra_ns).text,
                  cause->lock);
    if (*cause->holder)
        tk_put_format(out, ", which %s held", cause->holder);
    if (*cause->holder && *cause->holder_scope)
        tk_put_format(out, " in \"%s\"", cause->holder_scope);
}

static void put_cause(struct tk_buffer *out, const tracekit_cause *cause) {
    put_subject(out, cause);
    struct tk_short_text extra = duration(cause->extra_ns);
    switch (cause->kind) {
    case TRACEKIT_CAUSE_LOCK:
        put_lock(out, cause);
        return;
    case TRACEKIT_CAUSE_PROFILER:
        tk_put_format(out, " waited %s for one of tracekit's buffers", extra.text);
        return;
    case TRACEKIT_CAUSE_PREEMPTED:
        tk_put_format(out, " lost %s to other threads that took its CPU", extra.text);
        return;
    case TRACEKIT_CAUSE_BLOCKED:
        tk_put_format(out, " was blocked for %s%s", extra.text, cause->typical_ns ? " longer" : "");
        break;
    case TRACEKIT_CAUSE_OFF_CPU:
        put_change(out, cause);
        tk_put_literal(out, ", blocked or preempted");
        break;
    case TRACEKIT_CAUSE_ALLOCATION:
        put_change(out, cause);
        tk_put_format(out, ", with a burst of %s allocation%s (%s)",
                      tk_count_text(cause->allocations).text, tk_plural(cause->allocations),
                      tk_size_text((double)cause->allocated_bytes).text);
        break;
    default:
        put_change(out, cause);
    }
    if (cause->preempted_ns > cause->extra_ns / 4 && cause->preempted_ns < cause->extra_ns)
        tk_put_format(out, " (%s of it preempted)", duration(cause->preempted_ns).text);
    if (*cause->function)
        tk_put_format(out, ", in %s%s%s", cause->function, *cause->callee ? " calling " : "",
                      cause->callee);
}

static void put_sentence(struct tk_buffer *out, const tracekit_hitch *hitch, bool compared) {
    bool slow = hitch->duration_ns > hitch->typical_ns + hitch->typical_ns / 20;
    tk_put_format(out, "Frame %llu took %s%s %s", (unsigned long long)hitch->frame,
                  duration(hitch->duration_ns).text, slow ? " instead of" : ", against a typical",
                  duration(hitch->typical_ns).text);
    if (hitch->cause_count)
        tk_put_format(out, ": %s", hitch->causes[0].text);
    else if (slow)
        tk_put_literal(out, compared ? "; nothing in it stands out"
                                     : "; the profile holds no typical frame to compare it with");
    if (hitch->paced_ns > hitch->typical_ns / 10)
        tk_put_literal(out, ", and the frame missed a refresh");
    tk_put_literal(out, ".");
}

/* Moves the text to the arena. */
static bool keep(struct tk_buffer *text, struct tk_arena *arena, const char **kept) {
    *kept = text->failed ? NULL : tk_arena_copy(arena, text->items, text->count);
    text->count = 0;
    return *kept;
}

bool tk_word_hitch(tracekit_hitch *hitch, tracekit_cause *causes, bool compared,
                   struct tk_arena *arena) {
    struct tk_buffer text = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < hitch->cause_count; i++) {
        put_cause(&text, &causes[i]);
        ok = keep(&text, arena, &causes[i].text);
    }
    if (ok) {
        put_sentence(&text, hitch, compared);
        ok = keep(&text, arena, &hitch->sentence);
    }
    tk_array_free(&text);
    return ok;
}
