/* The CPU time that an OpenGL breadcrumb adds to the driver calls that it makes, from the macro to
 * the profile. The driver here does next to nothing; the same calls without tracekit are taken off.
 */
#include "bench/gpu/rounds.h"

#include <string.h>
#include <tracekit/opengl.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static const char *version;
static uint64_t last_ticks;
static tracekit_gl *gl;

static void nothing(void) {
}

static const char *get_string(unsigned name) {
    return version;
}

static void get_bits(unsigned target, unsigned name, int *value) {
    *value = 64;
}

static void get_time(unsigned name, uint64_t *value) {
    *value = (uint64_t)now_ns();
}

static void generate(int count, uint32_t *queries) {
    for (int i = 0; i < count; i++)
        queries[i] = (uint32_t)i + 1;
}

static void get_result(uint32_t query, unsigned name, uint64_t *value) {
    *value = ++last_ticks;
}

static tracekit_gl_function find(const char *name) {
    return strcmp(name, "glGetString") == 0             ? (tracekit_gl_function)get_string
           : strcmp(name, "glGetQueryiv") == 0          ? (tracekit_gl_function)get_bits
           : strcmp(name, "glGetInteger64v") == 0       ? (tracekit_gl_function)get_time
           : strcmp(name, "glGenQueries") == 0          ? (tracekit_gl_function)generate
           : strcmp(name, "glGetQueryObjectui64v") == 0 ? (tracekit_gl_function)get_result
                                                        : nothing;
}

static void frame(enum naming naming) {
    TRACEKIT_GPU_BEGIN(tracekit_gl_list(gl), "frame");
    record_frame(tracekit_gl_list(gl), naming);
    TRACEKIT_GPU_END(tracekit_gl_list(gl));
    last_ticks = (uint64_t)now_ns() - 4 * PER_FRAME;
    tracekit_gl_frame(gl);
}

/* Two queries, written and read; and from 4.3, a debug group. */
static void bare_frame(enum naming naming) {
    static void (*volatile call)(void) = nothing;
    for (int i = PER_FRAME * (version[0] == '4' ? 6 : 4); i; i--)
        call();
}

static void measure(const char *title, const char *gl_version, enum naming namings) {
    version = gl_version;
    gl = tracekit_gl_create(
        &(tracekit_gl_options){.size = sizeof(tracekit_gl_options), .get_proc_address = find},
        NULL);
    for (enum naming naming = 0; naming < namings; naming++)
        measure_rounds(title, frame, tracekit_is_recording() ? bare_frame : NULL, naming);
    tracekit_gl_destroy(gl);
}

int main(void) {
    measure("OpenGL, dormant", "4.3", NUMBERED + 1);
    start_recording();
    measure("OpenGL", "3.3", SCOPED + 1);
    measure("OpenGL, debug groups", "4.3", SCOPED + 1);
    return check_recording();
}
