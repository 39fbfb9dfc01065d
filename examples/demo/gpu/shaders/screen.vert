VARYING(0) out vec2 corner;

void main() {
    corner = vec2(VERTEX & 1, VERTEX >> 1) * 2.0 - 1.0;
    gl_Position = vec4(corner, 0.0, 1.0);
}
