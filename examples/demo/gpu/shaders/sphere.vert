// A square around each sphere: as the camera sees it, or from above in one shadow cascade.
LOCATION(0) in vec4 ball;
LOCATION(1) in vec4 tint;
VARYING(0) out vec2 corner;
VARYING(1) out vec4 sphere;
VARYING(2) out vec3 color;

void main() {
    corner = vec2(VERTEX & 1, VERTEX >> 1) * 2.0 - 1.0;
    sphere = ball;
    color = tint.bgr;
    if (cascade < 0)
        gl_Position = vec4(ball.xy + corner * ball.w, 0.0, ball.z);
    else
        gl_Position = vec4(from_above(ball.xz + corner * ball.w, cascade), 0.0, 1.0);
}
