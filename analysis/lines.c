/* Samples by the lines of one source file. */
#include "analysis/labels.h"
#include "analysis/named_paths.h"
#include "analysis/samples.h"

struct job {
    const char *file;
    struct tk_labels labels;
    struct tk_paths passes; /* the stacks with only the file's lines left in them */
    TK_ARRAY(tracekit_line) lines;
    struct tk_map by_number;
};

static tracekit_line *line_numbered(struct job *job, uint32_t number) {
    uint64_t known = tk_map_get(&job->by_number, number);
    if (known)
        return &job->lines.items[known - 1];
    bool added = tk_push(&job->lines, (tracekit_line){.line = number}) &&
                 tk_map_put(&job->by_number, number, job->lines.count);
    return added ? &tk_last(&job->lines) : NULL;
}

/* Extends `*pass` by the file's lines in one step, and charges the path's cost to it. */
static bool project(struct job *job, const struct tk_path *path, uint32_t *pass) {
    const uint32_t *ids;
    uint32_t count = tk_labels_of(&job->labels, path->kind, path->value, &ids);
    for (uint32_t i = 0; i < count; i++) {
        const tracekit_label *label = &job->labels.all.items[ids[i]];
        if (!label->line || strcmp(label->file, job->file) != 0)
            continue;
        tracekit_line *line = line_numbered(job, label->line);
        if (!line)
            return false;
        *pass = tk_path_step(&job->passes, *pass, TK_STEP_FRAME, (size_t)(line - job->lines.items));
        if (i + 1 == count)
            tk_add_cost(&line->self, path->cost);
    }
    tk_path_charge(&job->passes, *pass, path->cost.weight, path->cost.count);
    return count && !job->passes.failed;
}

/* A stack that passes a line several times counts once. */
static bool add_totals(struct job *job) {
    const struct tk_path *passes = job->passes.nodes.items;
    size_t *last_pass = calloc(job->lines.count + 1, sizeof *last_pass);
    for (size_t i = 1; last_pass && i < job->passes.nodes.count; i++) {
        for (size_t at = i; at && !tk_costs_nothing(passes[i].cost); at = passes[at].parent) {
            if (last_pass[passes[at].value] != i)
                tk_add_cost(&job->lines.items[passes[at].value].total, passes[i].cost);
            last_pass[passes[at].value] = i;
        }
    }
    bool ok = last_pass;
    free(last_pass);
    return ok;
}

static int compare_lines(const void *a, const void *b) {
    return TK_COMPARE(((const tracekit_line *)a)->line, ((const tracekit_line *)b)->line);
}

static bool count_paths(struct job *job, const struct tk_paths *paths, tracekit_lines *result) {
    uint32_t *passes = calloc(paths->nodes.count + 1, sizeof *passes);
    bool ok = passes;
    for (size_t i = 1; ok && i < paths->nodes.count; i++) {
        const struct tk_path *path = &paths->nodes.items[i];
        passes[i] = passes[path->parent];
        tk_add_cost(&result->total, path->cost);
        ok = project(job, path, &passes[i]);
    }
    free(passes);
    return ok && add_totals(job);
}

static bool count_lines(const struct tk_selection *selection, const char *file,
                        tracekit_lines *result) {
    struct job job = {file, .labels = {.selection = selection, .grouping = TRACEKIT_BY_LINE}};
    struct tk_sampling sampling;
    struct tk_paths paths = {0};
    bool ok = tk_sampling_of(selection, NULL, &sampling) &&
              tk_sample_paths(&sampling, TK_PATH_STACK, &paths) &&
              count_paths(&job, &paths, result);
    tk_sort(&job.lines, compare_lines);
    result->lines = job.lines.items;
    result->count = job.lines.count;
    result->known = job.lines.count;
    TK_EACH (site, &selection->dictionary->sites)
        result->known |= *file && strcmp(site->file, file) == 0;
    tk_paths_free(&paths);
    tk_paths_free(&job.passes);
    tk_labels_free(&job.labels);
    tk_map_free(&job.by_number);
    return tk_result_adopt(result, job.lines.items) && ok;
}

const tracekit_lines *tracekit_get_lines(tracekit_profile *profile, const tracekit_query *query,
                                         const char *file, tracekit_error *error) {
    struct tk_selection selection;
    if (!tk_select(&selection, profile, query, error))
        return NULL;
    tracekit_lines *lines = tk_result_new(sizeof *lines);
    return tk_answer(&selection, lines, lines && count_lines(&selection, file ? file : "", lines));
}
