#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) in vec4 flake;

void main() {
    float angle = flake.w + 2.094 * float(gl_VertexIndex);
    vec3 corner = vec3(cos(angle) * cos(flake.w), sin(angle), cos(angle) * sin(flake.w));
    gl_Position = view.camera * vec4(flake.xyz + 0.045 * corner, 1.0);
}
