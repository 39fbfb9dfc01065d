// A little glow, then a tone curve.
VARYING(0) in vec2 corner;
LOCATION(0) out vec4 pixel;
BINDING uniform sampler2D source;

void main() {
    vec2 place = corner * 0.5 + 0.5;
    vec3 light = texture(source, place).rgb;
    for (int i = 0; i < 4; i++)
        light += 0.1 * texture(source, place + 0.01 * (vec2(i & 1, i >> 1) - 0.5)).rgb;
    pixel = vec4(light / (light + 0.6), 1.0);
}
