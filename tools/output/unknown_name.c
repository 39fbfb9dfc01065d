#include "tools/output/unknown_name.h"

#include "base/spelling.h"

/* Both lists have the heaviest first, so that one wins a tie. */
static const tracekit_tree *consider_names(struct call *call, tracekit_tree_source source,
                                           struct tk_guess *guess) {
    const tracekit_tree_options flat = {.source = source,
                                        .shape = {.bottom_up = true, .max_depth = 1}};
    const tracekit_tree *tree = tracekit_get_tree(call->profile, &call->query, &flat, &call->error);
    for (size_t i = 0; tree && i < tree->count; i++)
        tk_guess_consider(guess, tree->nodes[i].label->name);
    return tree;
}

int refuse_name(struct call *call, const char *name, bool functions, const char *lister) {
    struct tk_guess guess = {.typed = name, .size = strlen(name)};
    const tracekit_tree *scopes = consider_names(call, TRACEKIT_TREE_SCOPES, &guess);
    const tracekit_tree *samples =
        functions ? consider_names(call, TRACEKIT_TREE_SAMPLES, &guess) : NULL;
    int status =
        guess.best && strcmp(guess.best, name) != 0
            ? fail("nothing named \"%s\" is in that range; did you mean \"%s\"?", name, guess.best)
            : fail("nothing named \"%s\" is in that range; \"tracekit %s\" lists the names", name,
                   lister);
    tracekit_release(scopes);
    tracekit_release(samples);
    return status;
}
