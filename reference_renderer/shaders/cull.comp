#version 450
#extension GL_GOOGLE_include_directive : require
#include "confetti.glsl"

const float kMargin = 0.5;

void main() {
    if (gl_GlobalInvocationID.x >= job.flake_count) return;
    vec4 flake = flakes[gl_GlobalInvocationID.x];
    vec4 clip = job.camera * vec4(flake.xyz, 1.0);
    if (max(abs(clip.x), abs(clip.y)) < clip.w + kMargin) draw.visible[atomicAdd(draw.instance_count, 1)] = flake;
}
