// Put before each shader, after its version: what differs between Vulkan and OpenGL, and the
// shadow cascades' projection.
#define LOCATION(index) layout(location = index)
#ifdef VULKAN
#define VERTEX gl_VertexIndex
#define VARYING(index) layout(location = index)
#define BINDING layout(binding = 0)
layout(push_constant) uniform Constants { int cascade; };
#else
#define VERTEX gl_VertexID
#define VARYING(index)
#define BINDING
uniform int cascade;
#endif

float reach(int which) {
    return 12.0 * float(1 << which);
}

vec2 from_above(vec2 ground, int which) {
    return vec2(ground.x, 2.0 * ground.y) / reach(which) - vec2(0.0, 1.0);
}

float height(float y) {
    return y / 64.0 + 0.5;
}
