/* The OpenGL renderer, with two frames in flight. */
#include "egl_context.h"
#include "glsl.h"
#include "gpu_backend.h"
#include "passes.h"

#define GL_GLEXT_PROTOTYPES /* only for their types */
#include <GL/glcorearb.h>
#include <tracekit/tracekit.h>

// clang-format off
#define GL_FUNCTIONS(X)                                                                            \
    X(AttachShader) X(BindBuffer) X(BindFramebuffer) X(BindTexture) X(BindVertexArray)             \
    X(BlendEquation) X(BufferData) X(Clear) X(ClientWaitSync) X(CompileShader) X(CreateProgram)    \
    X(CreateShader) X(DeleteSync) X(Disable) X(DrawArraysInstanced) X(Enable)                      \
    X(EnableVertexAttribArray) X(FenceSync) X(Finish) X(Flush) X(FramebufferTexture2D)             \
    X(GenBuffers) X(GenFramebuffers) X(GenTextures) X(GenVertexArrays) X(GetError)                 \
    X(GetProgramInfoLog) X(GetProgramiv) X(GetUniformLocation) X(LinkProgram) X(ShaderSource)      \
    X(TexImage2D) X(TexParameteri) X(Uniform1i) X(UseProgram) X(VertexAttribDivisor)               \
    X(VertexAttribPointer) X(Viewport)
// clang-format on

static struct {
#define DECLARE(name) __typeof__(&gl##name) name; /* NOLINT(bugprone-macro-parentheses) */
    GL_FUNCTIONS(DECLARE)
} gl;

static tracekit_gl *profiler;
static GLuint programs[MATERIALS], textures[TARGETS], framebuffers[TARGETS];
static GLuint no_vertices, sphere_vertices;
static GLsync previous_frame;

static void upload(const struct draw *spheres, size_t count) {
    gl.BufferData(GL_ARRAY_BUFFER, (GLsizeiptr)(count * sizeof *spheres), spheres, GL_STREAM_DRAW);
}

static void begin_pass(enum target target) {
    gl.BindTexture(GL_TEXTURE_2D, target == SHADOW_MAP ? 0 : textures[target - 1]);
    gl.BindFramebuffer(GL_FRAMEBUFFER, framebuffers[target]);
    gl.Clear(GL_COLOR_BUFFER_BIT);
}

static void draw(enum material material, int cascade, struct viewport viewport, size_t squares) {
    gl.UseProgram(programs[material]);
    gl.Uniform1i(gl.GetUniformLocation(programs[material], "cascade"), cascade);
    gl.BindVertexArray(draws_spheres(material) ? sphere_vertices : no_vertices);
    (material == SHADOW ? gl.Enable : gl.Disable)(GL_BLEND);
    gl.Viewport(viewport.x, viewport.y, viewport.size, viewport.size);
    gl.DrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, (GLsizei)squares);
}

static void end_pass(void) {
    gl.Flush();
}

/* What a swap would do: let the GPU fall at most a frame behind. */
static void present(void) {
    TRACEKIT_SCOPE("wait for the GPU");
    TRACEKIT_GPU_WAITING();
    GLsync frame = gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.Flush();
    if (previous_frame)
        gl.ClientWaitSync(previous_frame, 0, UINT64_MAX);
    gl.DeleteSync(previous_frame);
    previous_frame = frame;
}

static bool draw_frame(unsigned frame, const struct draw_list *visible) {
    TRACEKIT_SCOPE("OpenGL");
    render_passes(&(struct renderer){upload, begin_pass, draw, end_pass, NULL},
                  tracekit_gl_list(profiler), visible);
    present();
    tracekit_gl_frame(profiler);
    GLenum error = gl.GetError();
    return !error || gpu_failure("OpenGL error %#x in frame %u", error, frame);
}

static bool create_program(enum material material) {
    static const char *const sources[MATERIALS][2] = {[SHADOW] = {sphere_vert, shadow_frag},
                                                      [SKY] = {screen_vert, sky_frag},
                                                      [SPHERES] = {sphere_vert, sphere_frag},
                                                      [TONE_MAP] = {screen_vert, tone_frag}};
    GLuint program = programs[material] = gl.CreateProgram();
    for (int i = 0; i < 2; i++) {
        GLuint shader = gl.CreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        gl.ShaderSource(shader, 1, &sources[material][i], NULL);
        gl.CompileShader(shader);
        gl.AttachShader(program, shader);
    }
    GLint linked = 0;
    char log[1024] = "";
    gl.LinkProgram(program);
    gl.GetProgramiv(program, GL_LINK_STATUS, &linked);
    gl.GetProgramInfoLog(program, sizeof log, NULL, log);
    return linked || gpu_failure("the driver refused a shader: %s", log);
}

static void create_targets(void) {
    gl.GenTextures(TARGETS, textures);
    gl.GenFramebuffers(TARGETS, framebuffers);
    for (int i = 0; i < TARGETS; i++) {
        gl.BindTexture(GL_TEXTURE_2D, textures[i]);
        gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, TARGET_SIZE, TARGET_SIZE, 0, GL_RGBA,
                      GL_UNSIGNED_BYTE, NULL);
        gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        gl.BindFramebuffer(GL_FRAMEBUFFER, framebuffers[i]);
        gl.FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, textures[i],
                                0);
    }
    gl.BlendEquation(GL_MAX);
}

static void create_vertices(void) {
    GLuint buffer;
    gl.GenBuffers(1, &buffer);
    gl.BindBuffer(GL_ARRAY_BUFFER, buffer);
    gl.GenVertexArrays(1, &no_vertices);
    gl.GenVertexArrays(1, &sphere_vertices);
    gl.BindVertexArray(sphere_vertices);
    gl.VertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, sizeof(struct draw), NULL);
    gl.VertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, sizeof(struct draw),
                           (const void *)offsetof(struct draw, color));
    for (GLuint i = 0; i < 2; i++) {
        gl.EnableVertexAttribArray(i);
        gl.VertexAttribDivisor(i, 1);
    }
}

static void close_gl(void) {
    gl.Finish();
    tracekit_gl_destroy(profiler);
    egl_context_close();
}

static bool open_gl(bool hang) {
    TRACEKIT_SCOPE("start OpenGL");
    if (hang)
        return gpu_failure("OpenGL has no hang markers; use --gpu-hang with --gpu vulkan");
    tracekit_gl_loader find = egl_context_open(false);
    if (!find)
        return false;
#define LOAD(name) gl.name = (__typeof__(gl.name))find("gl" #name);
    GL_FUNCTIONS(LOAD)
    create_targets();
    create_vertices();
    for (int material = 0; material < MATERIALS; material++) {
        if (!create_program(material)) {
            close_gl();
            return false;
        }
    }
    const tracekit_gl_options options = {
        .size = sizeof options, .get_proc_address = find, .name = "Graphics"};
    tracekit_error error;
    profiler = tracekit_gl_create(&options, &error);
    if (!profiler && TRACEKIT_ENABLED)
        gpu_failure("%s", error.message);
    return true;
}

const struct gpu_backend gl_backend = {open_gl, draw_frame, close_gl};
