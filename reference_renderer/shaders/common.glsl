layout(set = 0, binding = 0) uniform View {
    mat4 camera;
    mat4 inverse_camera;
    mat4 light;
    vec4 eye;
    vec4 to_sun;
} view;

const vec3 kSunlight = vec3(2.6, 2.1, 1.55);

vec3 sky(vec3 direction) {
    vec3 color = mix(vec3(1.15, 1.05, 0.95), vec3(0.10, 0.38, 0.95), sqrt(clamp(direction.y * 5.0, 0.0, 1.0)));
    return color + kSunlight * 0.4 * pow(max(dot(direction, view.to_sun.xyz), 0.0), 12.0);
}
