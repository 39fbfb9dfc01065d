// The height of the sphere's top; blending keeps the greatest.
VARYING(0) in vec2 corner;
VARYING(1) in vec4 sphere;
VARYING(2) in vec3 color;
LOCATION(0) out vec4 pixel;

void main() {
    if (dot(corner, corner) > 1.0)
        discard;
    pixel = vec4(height(sphere.y));
}
