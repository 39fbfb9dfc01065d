VARYING(0) in vec2 corner;
VARYING(1) in vec4 sphere;
VARYING(2) in vec3 color;
LOCATION(0) out vec4 pixel;
BINDING uniform sampler2D source;

void main() {
    if (dot(corner, corner) > 1.0)
        discard;
    int which = sphere.z < reach(0) ? 0 : sphere.z < reach(1) ? 1 : 2;
    vec2 place = from_above(sphere.xz + vec2(corner.x * sphere.w, 0.0), which) * 0.25 + 0.25;
    float above = textureLod(source, place + vec2(which & 1, which >> 1) * 0.5, 0.0).r;
    float sun = above > height(sphere.y) + 0.02 ? 0.0 : max(corner.y, 0.0);
    pixel = vec4(color * (0.4 + 0.6 * sun), 1.0);
}
