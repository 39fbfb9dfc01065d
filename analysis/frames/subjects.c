#include "analysis/frames/subjects.h"

const char *tracekit_subject_name(tracekit_subject subject) {
    static const char *const names[] = {"frame", "scope", "group", "counter", "gpu", "function"};
    return (size_t)subject < TK_LENGTH(names) ? names[subject] : "";
}

uint32_t tk_subject_key(struct tk_subjects *subjects, tracekit_subject subject, const char *name) {
    if (!(subjects->wanted & TK_SUBJECT_BIT(subject)) ||
        (subjects->only && strcmp(name, subjects->only) != 0))
        return 0;
    size_t key = tk_map_get(&subjects->keys[subject], (uintptr_t)name);
    if (key)
        return (uint32_t)key;
    key = TK_MAX(subjects->all.count, 1);
    if (!tk_extend(&subjects->all, key + 1) ||
        !tk_map_put(&subjects->keys[subject], (uintptr_t)name, key)) {
        subjects->failed = true;
        return 0;
    }
    subjects->all.items[key] = (struct tk_subject){.subject = subject, .name = name};
    return (uint32_t)key;
}

void tk_subjects_free(struct tk_subjects *subjects) {
    TK_EACH (subject, &subjects->all)
        tk_histogram_free(&subject->per_call);
    tk_array_free(&subjects->all);
    for (size_t i = 0; i < TK_LENGTH(subjects->keys); i++)
        tk_map_free(&subjects->keys[i]);
}
