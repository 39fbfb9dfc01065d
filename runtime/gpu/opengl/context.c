/* Finding out what a context offers. A loader may return a pointer for any name at all, so only the
 * version and the extensions say which functions exist. */
#include "base/log.h"
#include "runtime/gpu/opengl/adapter.h"

#include <stdio.h>

enum {
    PENDING_BYTES = 4 << 20, /* some 80,000 breadcrumbs */
    LABEL_DEPTH = 32         /* half of the smallest stack of debug groups that GL allows */
};

struct probe {
    tracekit_gl *gl;
    tracekit_gl_loader loader;
    int version; /* 33 for 3.3 */
};

static tracekit_gl_function find(const struct probe *probe, const char *name, const char *suffix) {
    char whole[64];
    snprintf(whole, sizeof whole, "gl%s%s", name, suffix);
    return probe->loader(whole);
}

#define LOAD(probe, name, suffix) \
    (((probe)->gl->name = (__typeof__((probe)->gl->name))find(probe, #name, suffix)) != NULL)

static bool has_extension(const struct probe *probe, const char *name) {
    const tracekit_gl *gl = probe->gl;
    if (probe->version < 30 || !gl->GetStringi) {
        const char *all = gl->GetString(GL_EXTENSIONS);
        size_t size = strlen(name);
        for (const char *at = all; at && (at = strstr(at, name)); at += size)
            if (!at[size] || at[size] == ' ')
                return true;
        return false;
    }
    int count = 0;
    gl->GetIntegerv(GL_NUM_EXTENSIONS, &count);
    for (int i = 0; i < count; i++) {
        const char *extension = gl->GetStringi(GL_EXTENSIONS, (unsigned)i);
        if (extension && strcmp(extension, name) == 0)
            return true;
    }
    return false;
}

static bool read_version(struct probe *probe) {
    if (!LOAD(probe, GetString, "") || !LOAD(probe, GetIntegerv, ""))
        return false;
    (void)LOAD(probe, GetStringi, "");
    const char *text = probe->gl->GetString(GL_VERSION);
    if (!text)
        return false;
    probe->gl->is_es = strncmp(text, "OpenGL ES", 9) == 0;
    text += strcspn(text, "0123456789");
    probe->version = text[0] && text[1] == '.' ? (text[0] - '0') * 10 + text[2] - '0' : 0;
    return true;
}

static bool load_queries(struct probe *probe) {
    tracekit_gl *gl = probe->gl;
    const char *suffix = gl->is_es ? "EXT" : "";
    if (gl->is_es ? !has_extension(probe, "GL_EXT_disjoint_timer_query")
                  : probe->version < 33 && !has_extension(probe, "GL_ARB_timer_query"))
        return false;
    if (!gl->is_es && (probe->version >= 44 || has_extension(probe, "GL_ARB_query_buffer_object")))
        (void)LOAD(probe, BindBuffer, "");
    if (probe->version >= (gl->is_es ? 30 : 32))
        (void)LOAD(probe, GetInteger64v, "");
    return LOAD(probe, GenQueries, suffix) && LOAD(probe, DeleteQueries, suffix) &&
           LOAD(probe, QueryCounter, suffix) && LOAD(probe, GetQueryiv, suffix) &&
           LOAD(probe, GetQueryObjectui64v, suffix);
}

static bool load_labels(struct probe *probe) {
    bool core = probe->version >= (probe->gl->is_es ? 32 : 43);
    const char *suffix = probe->gl->is_es && !core ? "KHR" : "";
    return (core || has_extension(probe, "GL_KHR_debug")) && LOAD(probe, PushDebugGroup, suffix) &&
           LOAD(probe, PopDebugGroup, suffix);
}

static bool set_up(tracekit_gl *gl, const tracekit_gl_options *options, tracekit_error *error) {
    struct probe probe = {gl, options->get_proc_address, 0};
    if (!probe.loader)
        return tk_fail(error, "tracekit_gl_options has no get_proc_address; set it and `size`");
    if (!read_version(&probe))
        return tk_fail(error, "no OpenGL context is current, or get_proc_address does not find "
                              "glGetString; make the context current first");
    int bits = 0, disjoint;
    if (load_queries(&probe))
        gl->GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
    if (bits <= 0)
        return tk_fail(error,
                       "the context \"%s\" has no timestamp queries; they need OpenGL 3.3, "
                       "GL_ARB_timer_query or GL_EXT_disjoint_timer_query, and a counter",
                       gl->GetString(GL_VERSION));
    if (gl->is_es)
        gl->GetIntegerv(GL_GPU_DISJOINT, &disjoint); /* reading it clears it */
    uint64_t ticks;
    gl->clock_reads = gl->GetInteger64v && tk_gl_read_clock(gl, &ticks);
    tk_gpu_clock_init(&gl->clock, (unsigned)bits, 1);
    gl->always = options->always;
    gl->list = (struct tk_gpu_list){.head = {tk_gl_push, tk_gl_pop, .active_ = gl->always},
                                    .limit = PENDING_BYTES,
                                    .label_depth = load_labels(&probe) ? LABEL_DEPTH : 0};
    gl->queue = tracekit_gpu_create_queue(&(tracekit_gpu_queue_options){
        sizeof(tracekit_gpu_queue_options), options->name, TRACEKIT_GPU_GRAPHICS, options->index,
        options->gpu, gl->GetString(GL_RENDERER)});
    return gl->queue || tk_fail(error, "there is no memory for an OpenGL adapter");
}

tracekit_gl *tracekit_gl_create(const tracekit_gl_options *given, tracekit_error *error) {
    tracekit_gl_options options = {0};
    tk_gpu_copy_options(&options, sizeof options, given);
    tracekit_gl *gl = tk_gpu_allocate(sizeof *gl);
    if (gl ? set_up(gl, &options, error)
           : tk_fail(error, "there is no memory for an OpenGL adapter"))
        return gl;
    tk_gpu_free(gl);
    return NULL;
}

tracekit_gpu_list *tracekit_gl_list(tracekit_gl *gl) {
    return gl ? &gl->list.head : NULL;
}

void tracekit_gl_destroy(tracekit_gl *gl) {
    if (!gl)
        return;
    tk_gpu_end_all(&gl->list);
    tracekit_gl_collect(gl);
    for (size_t offset = 0; offset < gl->list.edges.count;) {
        const struct tk_gpu_edge *edge = tk_gpu_edge_at(&gl->list, offset);
        if (edge->slot != TK_GPU_NO_SLOT)
            gl->free_queries.items[gl->free_queries.count++] = edge->slot;
        offset += edge->size;
    }
    if (gl->free_queries.count)
        gl->DeleteQueries((int)gl->free_queries.count, gl->free_queries.items);
    tracekit_gpu_destroy_queue(gl->queue);
    tk_gpu_free(gl->list.edges.items);
    tk_gpu_free(gl->groups.items);
    tk_gpu_free(gl->free_queries.items);
    tk_gpu_free(gl);
}
