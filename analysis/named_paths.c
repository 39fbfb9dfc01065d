#include "analysis/named_paths.h"

#include "base/function_name.h"

/* Where a path has got to. The frames outside a scope's own function would only repeat under every
 * scope, so when that function is met, the path starts again from the scope. */
struct place {
    uint32_t node;
    uint32_t scope_node;
    uint32_t scope; /* the innermost site, until its function has been met */
};

/* The function that a scope is in. */
struct home {
    const char *name; /* unqualified, and ended by no zero */
    size_t length;
    const char *file;
};

struct namer {
    struct tk_named_paths *named;
    uint32_t scope; /* the one whose home was last wanted */
    struct home home;
};

/* As with paths, a first child is not in the map. */
static uint32_t child_of(struct tk_named_paths *named, uint32_t parent, uint32_t label) {
    uint32_t first = named->nodes.items[parent].first_child;
    if (first && named->nodes.items[first].label == label)
        return first;
    uint64_t key = (uint64_t)parent << 32 | label;
    uint64_t id = first ? tk_map_get(&named->children, key) : 0;
    if (id)
        return (uint32_t)id;
    id = named->nodes.count;
    if (id == UINT32_MAX ||
        !tk_push(&named->nodes, (struct tk_named_node){.label = label, .parent = parent}) ||
        (first && !tk_map_put(&named->children, key, id)))
        return 0;
    named->nodes.items[parent].first_child = first ? first : (uint32_t)id;
    return (uint32_t)id;
}

bool tk_label_is(const tracekit_label *label, const char *name) {
    size_t length = strlen(name);
    return strncmp(label->name, name, length) == 0 &&
           (!label->name[length] ||
            (label->name[length] == '(' && label->kind == TRACEKIT_LABEL_FUNCTION));
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* In C++ a site has the compiler's whole signature, whose types are spelled as in the source and
 * not as in a symbol. So only the function's own name is compared. */
static struct home home_of(const struct tk_site *site) {
    if (!site)
        return (struct home){0};
    if (!strchr(site->function, '('))
        return (struct home){site->function, strlen(site->function), site->file};
    char qualified[256];
    tk_name_from_signature(site->function, qualified, sizeof qualified);
    const char *colon = strrchr(qualified, ':'), *name = colon ? colon + 1 : qualified;
    bool is_lambda = strcmp(name, "lambda") == 0;
    const char *found = is_lambda ? "operator()" : strstr(site->function, name);
    return (struct home){found, found ? strlen(is_lambda ? found : name) : 0, site->file};
}

/* A label has the qualified name, perhaps with a clone's suffix. */
static bool is_home(const tracekit_label *label, const struct home *home) {
    const char *end = label->name + strlen(label->name);
    for (const char *at = label->name;
         home->length && (at = memmem(at, (size_t)(end - at), home->name, home->length)); at++) {
        bool starts = at == label->name || at[-1] == ':' || at[-1] == ' ';
        if (starts && strchr("(<.[", at[home->length]))
            return !*label->file || !*home->file ||
                   strcmp(base_name(label->file), base_name(home->file)) == 0;
    }
    return false;
}

static bool holds_scope(struct namer *namer, uint32_t label, uint32_t scope) {
    const struct tk_labels *labels = &namer->named->labels;
    if (scope != namer->scope)
        namer->home = home_of(tk_dictionary_site(labels->selection->dictionary, scope));
    namer->scope = scope;
    return is_home(&labels->all.items[label], &namer->home);
}

static bool follow(struct namer *namer, const struct tk_path *path, struct place *place) {
    const uint32_t *ids;
    uint32_t count = tk_labels_of(&namer->named->labels, path->kind, path->value, &ids);
    for (uint32_t i = 0; i < count; i++) {
        if (path->kind == TK_STEP_FRAME && place->scope && holds_scope(namer, ids[i], place->scope))
            *place = (struct place){.node = place->scope_node};
        if (!(place->node = child_of(namer->named, place->node, ids[i])))
            return false;
    }
    if (path->kind == TK_STEP_SCOPE)
        *place = (struct place){place->node, place->node, (uint32_t)path->value};
    return count;
}

/* Only paths that lead to a cost are named, since naming may read debug information. */
static bool name_costly_paths(struct tk_named_paths *named, const struct tk_paths *paths) {
    const struct tk_path *nodes = paths->nodes.items;
    size_t count = paths->nodes.count;
    struct namer namer = {.named = named};
    struct place *places = calloc(count + 1, sizeof *places);
    bool *costly = calloc(count + 1, sizeof *costly), ok = places && costly;
    for (size_t i = count; ok && i-- > 0;) {
        costly[i] |= !tk_costs_nothing(nodes[i].cost);
        costly[nodes[i].parent] |= costly[i];
    }
    for (size_t i = 0; ok && i < count; i++) {
        if (!costly[i])
            continue;
        places[i] = places[nodes[i].parent];
        if (nodes[i].kind == TK_STEP_TEXT && nodes[i].value == (uintptr_t)tk_unshown_step) {
            tk_add_cost(&named->nodes.items[places[i].node].total, nodes[i].cost);
            continue;
        }
        ok = !i || follow(&namer, &nodes[i], &places[i]);
        named->of_path[i] = places[i].node;
        tk_add_cost(&named->nodes.items[places[i].node].self, nodes[i].cost);
    }
    free(places);
    free(costly);
    return ok;
}

/* Costs outside the focus stay on the root, so that its total is still the whole. */
static bool start_at_focus(struct tk_named_paths *named, size_t path_count, const char *focus) {
    struct tk_named_node *old = named->nodes.items;
    size_t count = named->nodes.count;
    uint32_t *moved = calloc(count, sizeof *moved);
    named->nodes = (__typeof__(named->nodes)){0};
    tk_map_clear(&named->children);
    bool ok = moved && tk_extend(&named->nodes, 1);
    for (size_t i = 0; ok && i < count; i++) {
        uint32_t parent = moved[old[i].parent];
        if (i && (parent || tk_label_is(&named->labels.all.items[old[i].label], focus)))
            ok = (moved[i] = child_of(named, parent, old[i].label)) != 0;
        tk_add_cost(&named->nodes.items[moved[i]].self, old[i].self);
    }
    for (size_t i = 0; ok && i < path_count; i++)
        named->of_path[i] = moved[named->of_path[i]];
    free(moved);
    free(old);
    return ok;
}

static void sum_and_link(struct tk_named_paths *named) {
    struct tk_named_node *nodes = named->nodes.items;
    tk_map_free(&named->children);
    TK_EACH (node, &named->nodes)
        node->first_child = 0;
    for (size_t i = named->nodes.count; i-- > 0;) {
        struct tk_named_node *parent = &nodes[nodes[i].parent];
        tk_add_cost(&nodes[i].total, nodes[i].self);
        if (!i || (tk_costs_nothing(nodes[i].total) && !nodes[i].first_child))
            continue;
        tk_add_cost(&parent->total, nodes[i].total);
        nodes[i].next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
}

bool tk_name_paths(struct tk_named_paths *named, const struct tk_selection *selection,
                   const struct tk_paths *paths, const tracekit_tree_shape *shape) {
    *named = (struct tk_named_paths){.labels = {.selection = selection,
                                                .grouping = shape->grouping,
                                                .fold_inlines = shape->fold_inlines,
                                                .no_lookup = shape->no_lookup},
                                     .of_path = calloc(paths->nodes.count + 1, sizeof(uint32_t))};
    if (paths->failed || !named->of_path || !tk_extend(&named->nodes, 1) ||
        !name_costly_paths(named, paths))
        return false;
    if (shape->focus && !shape->bottom_up &&
        !start_at_focus(named, paths->nodes.count, shape->focus))
        return false;
    sum_and_link(named);
    return true;
}

void tk_named_paths_free(struct tk_named_paths *named) {
    tk_labels_free(&named->labels);
    tk_array_free(&named->nodes);
    tk_map_free(&named->children);
    free(named->of_path);
}
