VARYING(0) in vec2 corner;
LOCATION(0) out vec4 pixel;

void main() {
    pixel = vec4(mix(vec3(0.8, 0.85, 0.9), vec3(0.2, 0.4, 0.8), corner.y * 0.5 + 0.5), 1.0);
}
