#version 450
#extension GL_GOOGLE_include_directive : require
#include "confetti.glsl"

// Spreads the indices evenly through the unit cube.
vec3 scatter(uint index) { return vec3(uvec3(3518319155u, 2882110345u, 2360945575u) * index >> 8) / 16777216.0; }

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= job.flake_count) return;
    vec3 seed = scatter(index);
    float angle = float(index) + job.time * 3.0;
    float height = 9.0 * fract(seed.y - job.time * 0.08);
    flakes[index] = vec4(24.0 * seed.x - 12.0 + 0.2 * sin(angle), height, 24.0 * seed.z - 12.0, angle);
}
